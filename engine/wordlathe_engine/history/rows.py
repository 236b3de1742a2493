"""Records as rows of the tables, and back."""

import json
import sqlite3
import zlib
from collections.abc import Sequence
from typing import Any

from wordlathe_engine import records
from wordlathe_engine.history.records import Contents, Document, Part, storable
from wordlathe_engine.tasks.run import Run

DOCUMENT_COLUMNS = "id, kind, title, created, updated, pinned, state"
PART_COLUMNS = "id, parent, role, run, text, details"
_NAME = "This history entry"
_NEXT_STEP = "Delete it, or import a whole export of it."


def read_document(row: Sequence[Any]) -> Document:
    *plain, pinned, state = row
    fields = dict(zip(DOCUMENT_COLUMNS.split(", "), (*plain, bool(pinned), _object(state)), strict=True))
    return records.convert(fields, Document, _NAME, _NEXT_STEP)


def read_part(row: Sequence[Any]) -> Part:
    *plain, details = row
    fields = dict(zip(PART_COLUMNS.split(", "), (*plain, _object(details)), strict=True))
    return records.convert(fields, Part, _NAME, _NEXT_STEP)


def read_run(record: bytes) -> Run:
    return Run.from_json(_object(zlib.decompress(record)))


def write(database: sqlite3.Connection, contents: Contents) -> None:
    document = contents.document
    (key,) = database.execute(
        f"INSERT INTO documents ({DOCUMENT_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (id) DO UPDATE SET updated = excluded.updated, state = excluded.state, "
        "title = iif(title = '', excluded.title, title) RETURNING key",
        (
            document.id,
            document.kind,
            storable(document.title),
            document.created,
            document.updated,
            document.pinned,
            json.dumps(document.state),
        ),
    ).fetchone()
    database.executemany(
        "DELETE FROM parts WHERE document = ? AND id = ?", ((key, id) for id in contents.removed)
    )
    database.executemany(
        f"INSERT INTO parts (document, {PART_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (document, id) DO UPDATE SET parent = excluded.parent, run = excluded.run, "
        "text = excluded.text, details = excluded.details",
        (
            (key, p.id, p.parent, p.role, p.run, storable(p.text), json.dumps(p.details))
            for p in contents.parts
        ),
    )
    database.executemany(
        "INSERT OR IGNORE INTO runs (document, id, record) VALUES (?, ?, ?)",
        # Compressed, since each turn of a chat repeats the whole prompt.
        ((key, id, zlib.compress(run.serialised().encode(), 1)) for id, run in contents.runs.items()),
    )
    if contents.removed:  # Runs quote the text that was removed.
        database.execute(
            "DELETE FROM runs WHERE document = ?1 "
            "AND id NOT IN (SELECT run FROM parts WHERE document = ?1 AND run IS NOT NULL)",
            (key,),
        )


def _object(text: str | bytes) -> dict[str, Any]:
    return records.decode(text, dict[str, Any], _NAME, _NEXT_STEP)
