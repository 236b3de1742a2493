"""A history entry as JSON that holds everything, and importing that."""

import json
from dataclasses import asdict, dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from wordlathe_engine import records
from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import read_bytes
from wordlathe_engine.history.records import Contents, Document, Part, new_id, storable
from wordlathe_engine.history.store import History
from wordlathe_engine.tasks.run import Run

FORMAT = 1
MAX_IMPORT_BYTES = 500_000_000


@dataclass(frozen=True)
class _Heading:
    wordlathe_history: int


@dataclass(frozen=True)
class _Body:
    parts: list[Part]
    runs: dict[str, dict[str, Any]]


def to_record(contents: Contents) -> dict[str, Any]:
    return {
        "wordlathe_history": FORMAT,
        **asdict(contents.document),
        "parts": [asdict(part) for part in contents.parts],
        "runs": {id: run.to_record() for id, run in contents.runs.items()},
    }


def to_json(contents: Contents) -> str:
    # A lone surrogate, from a file's name, is written as JSON's own escape.
    return (
        json.dumps(to_record(contents), ensure_ascii=False).encode(errors="backslashreplace").decode() + "\n"
    )


def import_file(history: History, path: Path) -> Document:
    """Never replaces what is there: a document that exists already comes in as a copy."""
    try:
        contents = _decode(read_bytes(path, MAX_IMPORT_BYTES), str(path))
    except records.DamagedRecord as error:
        raise UsageError(
            error.cause, "Choose a whole file that Wordlathe exported as JSON, saved as UTF-8."
        ) from None
    if history.has(contents.document.id):
        contents = replace(contents, document=replace(contents.document, id=new_id()))
    history.restore(contents)
    return contents.document


def _decode(data: bytes, name: str) -> Contents:
    record = records.decode(data, dict[str, Any], name)
    if (version := records.convert(record, _Heading, name).wordlathe_history) != FORMAT:
        raise UsageError(
            f"This export has format {version}; this release reads {FORMAT}.", "Update Wordlathe."
        )
    document, body = records.convert(record, Document, name), records.convert(record, _Body, name)
    _require_tree(body.parts, name)
    labels = [
        document.id,
        document.kind,
        *body.runs,
        *(f"{p.id}{p.parent}{p.role}{p.run}" for p in body.parts),
    ]
    if not document.id or any(label != storable(label) for label in labels):
        raise records.DamagedRecord(f"In {name}, an id is empty or is not valid Unicode.")
    return Contents(document, body.parts, {id: Run.from_json(run) for id, run in body.runs.items()})


def _require_tree(parts: list[Part], name: str) -> None:
    """A missing parent is allowed, since a rescued entry can lack one."""
    parents: dict[str | None, list[str | None]] = {part.id: [part.parent] for part in parts}
    if len(parents) < len(parts):
        raise records.DamagedRecord(f"In {name}, two messages have the same id.")
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        raise records.DamagedRecord(f"In {name}, the message {error.args[1][0]} follows itself.") from None
