"""History as files: JSON that holds everything and can be imported, and Markdown for reading."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import read_text
from wordlathe_engine.history.conversation import Conversation
from wordlathe_engine.history.records import Contents, Document, Part, new_id
from wordlathe_engine.history.store import History
from wordlathe_engine.tasks.run import Run

FORMAT = 1
MAX_IMPORT_BYTES = 500_000_000
_SPEAKERS = {"user": "You", "assistant": "Model"}


def to_record(contents: Contents) -> dict[str, Any]:
    return {
        "wordlathe_history": FORMAT,
        **asdict(contents.document),
        "parts": [asdict(part) for part in contents.parts],
        "runs": {id: run.to_json() for id, run in contents.runs.items()},
    }


def to_json(contents: Contents) -> str:
    return json.dumps(to_record(contents), ensure_ascii=False) + "\n"


def to_markdown(contents: Contents) -> str:
    """For a chat, the branch that is shown. Texts are written as they are."""
    document, parts = contents.document, contents.parts
    sections = [f"# {document.title or 'Untitled'}"]
    if document.kind == "chat":
        parts = Conversation(parts, document.state.get("leaf")).path()
    elif "shown" in document.state:  # Its page keeps other versions too.
        parts = [part for part in parts if part.id in document.state["shown"]]
    if system := document.state.get("system"):
        sections += ["## System prompt", system]
    for part in parts:
        heading = (
            [f"## {part.details.get('label') or _SPEAKERS.get(part.role, part.role.capitalize())}"]
            if len(parts) > 1
            else []
        )
        sections += [*heading, part.text] if part.text else []
    return "\n\n".join(sections) + "\n"


def import_file(history: History, path: Path) -> Document:
    """Never replaces what is there: a document that exists already comes in as a copy."""
    text = read_text(path, MAX_IMPORT_BYTES)
    try:
        contents = _from_record(json.loads(text))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        detail = f"it lacks the key {error}" if isinstance(error, KeyError) else error
        raise UsageError(
            f"{path} is not a Wordlathe export: {detail}.", "Choose a file exported as JSON."
        ) from None
    if history.has(contents.document.id):
        contents = replace(contents, document=replace(contents.document, id=new_id()))
    history.save(contents)
    return contents.document


def _from_record(record: dict[str, Any]) -> Contents:
    if (version := record.pop("wordlathe_history")) != FORMAT:
        raise UsageError(
            f"This export has format {version!r}; this release reads {FORMAT}.", "Update Wordlathe."
        )
    json.dumps(record, ensure_ascii=False).encode()  # Refuses lone surrogates, which SQLite cannot store.
    parts = [Part(**part) for part in record.pop("parts")]
    runs = {id: Run.from_json(run) for id, run in record.pop("runs").items()}
    document = Document(**record)
    _expect(document, id=str, kind=str, title=str, state=dict, created=int | float, updated=int | float)
    earlier: set[str | None] = {None}
    for part in parts:
        _expect(part, id=str, role=str, text=str, details=dict, run=str | None)
        if part.parent not in earlier or part.id in earlier:
            raise ValueError(f"the message {part.id} is repeated, or follows one that is not before it")
        earlier.add(part.id)
    return Contents(document, parts, runs)


def _expect(record: object, **types: Any) -> None:
    for name, expected in types.items():
        if not isinstance(getattr(record, name), expected):
            raise TypeError(f"{name} has the wrong type")
