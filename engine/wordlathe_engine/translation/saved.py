"""A worksheet as a document in history.

The source is one part and the corrections another. Translations go in parts of a few hundred rows, so that
saving during a long job writes only what is new.
"""

import base64
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec

from wordlathe_engine.documents.formats import FORMATS, parse
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history.records import Contents, Part
from wordlathe_engine.history.store import History
from wordlathe_engine.records import Count, DamagedRecord, convert
from wordlathe_engine.translation.batch import Translation
from wordlathe_engine.translation.manuscript import Manuscript
from wordlathe_engine.translation.saved_format_1 import migrate
from wordlathe_engine.translation.worksheet import Edit, Worksheet

KIND = "translate"
FORMAT = 2
_ROWS_IN_A_PART = 200
_SAME_DOCUMENT = 0.3
_NAME, _NEXT_STEP = "This saved translation", "Open the file again."


class SavedTranslation(msgspec.Struct):
    format: Count
    file: str
    file_format: str
    source: str = msgspec.field(name="from")
    target: str = msgspec.field(name="to")
    task: str = ""
    instruction: str = ""
    model: str = ""


class _Details(msgspec.Struct):
    base64: bytes = b""
    target: str = ""
    machine: dict[str, Translation] = {}
    remembered: list[tuple[str, str, str]] = []
    corrections: list[tuple[str, str, str, Count, str, str, bool]] = []
    edits: list[tuple[str, str, Count, str, str]] = []
    """Format 1's corrections."""


def source_part(manuscript: Manuscript) -> Part:
    source = manuscript.source
    if source.is_binary:
        details = {"base64": base64.b64encode(source.content).decode()}
        return Part("source", "\n".join(source.passages), details=details, id="source")
    return Part("source", source.content.decode(), id="source")


def edits_part(sheet: Worksheet) -> Part:
    corrections = [key + edit for key, edit in sheet.edits.items()]
    return Part("corrections", "", details={"corrections": corrections}, id="edits")


def row_parts(sheet: Worksheet, rows: Iterable[int]) -> list[Part]:
    parts, target = [], sheet.target
    for chunk in sorted({row // _ROWS_IN_A_PART for row in rows}):
        own = range(len(sheet.sentences))[chunk * _ROWS_IN_A_PART :][:_ROWS_IN_A_PART]
        machine = {sheet.sentences[row].text: vars(each) for row in own if (each := sheet.translation(row))}
        keys = dict.fromkeys(sheet.sentences[row][:2] for row in own)
        remembered = [(*key, found) for key in keys if (found := sheet.remembered.get((target, *key)))]
        details = {"target": target, "machine": machine, "remembered": remembered}
        text = "\n".join(filter(None, map(sheet.text, own)))
        parts.append(Part("translation", text, details=details, id=f"{target}-{chunk}"))
    return parts


@dataclass
class Changes:
    """What has yet to be saved. Its parts are made only then, since most changes are soon overtaken."""

    rows: set[int] = field(default_factory=set)
    has_edits: bool = False

    @classmethod
    def everything(cls, sheet: Worksheet) -> Changes:
        return cls(set(range(len(sheet.sentences))), has_edits=True)

    def drain(self, sheet: Worksheet) -> list[Part]:
        parts = row_parts(sheet, self.rows) + ([edits_part(sheet)] if self.has_edits else [])
        self.rows, self.has_edits = set(), False
        return parts


def row_of(part_id: str) -> int:
    """The first row that a part holds."""
    chunk = part_id.rpartition("-")[2]
    return int(chunk) * _ROWS_IN_A_PART if chunk.isdecimal() else 0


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


def read_state(contents: Contents) -> SavedTranslation:
    stated = contents.document.state.get("format")
    if isinstance(stated, int) and stated > FORMAT:
        raise DamagedRecord("This translation was saved by a newer release.", "Update Wordlathe.")
    return convert(contents.document.state, SavedTranslation, _NAME, _NEXT_STEP)


def restore(contents: Contents) -> Worksheet:
    saved = read_state(contents)
    parts = {part.id: (part, convert(part.details, _Details, _NAME, _NEXT_STEP)) for part in contents.parts}
    if "source" not in parts or saved.file_format not in FORMATS:
        raise DamagedRecord(f"{_NAME} has no source in a known format.", _NEXT_STEP)
    part, details = parts["source"]
    content = details.base64 if saved.file_format == "docx" else part.text.encode(errors="replace")
    source = parse(saved.file, saved.file_format, content)
    sheet = Worksheet(Manuscript.cut(source, saved.file_format, saved.source), saved.target)
    for _, details in parts.values():
        sheet.add_translations(details.machine, details.target)
        sheet.remember({(each[0], each[1]): each[2] for each in details.remembered}, details.target)
        sheet.edits |= {each[:4]: Edit(*each[4:]) for each in details.corrections}
    old_edits = {each[:3]: Edit(*each[3:]) for _, details in parts.values() for each in details.edits}
    if saved.format == 1 or old_edits:
        migrate(sheet, old_edits)
    return sheet


def with_earlier_work(history: History, manuscript: Manuscript, target: str) -> Worksheet | None:
    """The work on the last version of a file of this name, carried over to its sentences as they are now."""
    name, texts = manuscript.source.name, {each.text for each in manuscript.sentences}
    with suppress(WordlatheError):  # It is only a help: the file opens without it.
        for listing in [each for each in history.find(name) if (each.kind, each.title) == (KIND, name)][:3]:
            sheet = restore(history.read(listing.id, with_runs=False))
            shared = texts & {each.text for each in sheet.sentences}
            has_work = any(key[0] == target for key in (*sheet.machine, *sheet.edits))
            if has_work and len(shared) >= _SAME_DOCUMENT * min(len(texts), len(sheet.sentences)):
                sheet.target = target
                sheet.adopt(manuscript)
                sheet.remembered = {}  # The memory may have changed since.
                sheet.drop_the_absent()
                return sheet
    return None
