"""A worksheet as a document in history.

The source is one part and the corrections another. Translations go in parts of a few hundred rows, so that
saving during a long job writes only what is new.
"""

import base64
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from wordlathe_engine.documents.formats import parse
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history.records import Contents, Part
from wordlathe_engine.translation.batch import Translation
from wordlathe_engine.translation.worksheet import Edit, Manuscript, Worksheet

KIND = "translate"
FORMAT = 1
_ROWS_IN_A_PART = 200


def source_part(manuscript: Manuscript) -> Part:
    source = manuscript.source
    if source.is_binary:
        details = {"base64": base64.b64encode(source.content).decode()}
        return Part("source", "\n".join(source.passages), details=details, id="source")
    return Part("source", source.content.decode(), id="source")


def edits_part(sheet: Worksheet) -> Part:
    edits = [[*key, *edit] for key, edit in sheet.edits.items()]
    return Part("corrections", "", details={"edits": edits}, id="edits")


def row_parts(sheet: Worksheet, rows: Iterable[int]) -> list[Part]:
    parts = []
    for chunk in sorted({row // _ROWS_IN_A_PART for row in rows}):
        own = range(len(sheet.sentences))[chunk * _ROWS_IN_A_PART :][:_ROWS_IN_A_PART]
        machine = {sheet.sentences[row].text: asdict(each) for row in own if (each := sheet.translation(row))}
        text = "\n".join(filter(None, map(sheet.text, own)))
        details = {"target": sheet.target, "machine": machine}
        parts.append(Part("translation", text, details=details, id=f"{sheet.target}-{chunk}"))
    return parts


def state(sheet: Worksheet, source_language: str) -> dict[str, Any]:
    chunks = range(0, len(sheet.sentences), _ROWS_IN_A_PART)
    return {
        "format": FORMAT,
        "file": sheet.manuscript.source.name,
        "file_format": sheet.manuscript.format,
        "from": source_language,
        "to": sheet.target,
        "shown": ["source", *(f"{sheet.target}-{chunk}" for chunk in range(len(chunks)))],
    }


def restore(contents: Contents) -> Worksheet:
    saved, parts = contents.document.state, {part.id: part for part in contents.parts}
    if saved.get("format") != FORMAT:
        raise WordlatheError("This translation was saved by a newer release.", "Update Wordlathe.")
    try:
        part, format = parts["source"], saved["file_format"]
        content = base64.b64decode(part.details["base64"]) if part.details else part.text.encode()
        sheet = Worksheet(
            Manuscript.cut(parse(saved["file"], format, content), format, saved["from"]), saved["to"]
        )
        for part in contents.parts:
            for sentence, each in part.details.get("machine", {}).items():
                translation = Translation(**each | {"others": tuple(each["others"])})
                sheet.machine[part.details["target"], sentence] = translation
            for target, sentence, nth, *edit in part.details.get("edits", ()):
                sheet.edits[target, sentence, nth] = Edit(*edit)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise WordlatheError(
            f"This saved translation is damaged ({error!r}).", "Open the file again."
        ) from None
    return sheet
