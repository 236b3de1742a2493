"""Copying what can still be read of a damaged history file into a new one."""

import contextlib
import sqlite3
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from shutil import copyfile
from typing import Any

from wordlathe_engine.errors import UsageError
from wordlathe_engine.history import rows
from wordlathe_engine.history.database import DamagedHistory
from wordlathe_engine.history.records import Contents, Document, Part, title_from
from wordlathe_engine.history.store import History
from wordlathe_engine.records import DamagedRecord
from wordlathe_engine.tasks.run import Run

# Rows are sought one key after another. This many failures in a row mean that the rest is out of reach.
_MOST_MISSES = 20_000
_UNREADABLE = (DamagedRecord, zlib.error, TypeError)


@dataclass(frozen=True)
class Rescued:
    entries: int
    kept: Path

    def __str__(self) -> str:
        count = "1 entry was" if self.entries == 1 else f"{self.entries:,} entries were"
        return f"{count} rescued; texts on the damaged pages are missing. The old file is {self.kept}."


def rescue_history(history: History) -> Rescued:
    if not _is_damaged(history):
        raise UsageError(f"{history.path} is not damaged, so it is left as it is.")
    kept, entries = history.set_aside(), 0
    with tempfile.TemporaryDirectory(dir=kept.parent) as folder:
        copy = Path(folder) / kept.name  # Opening the file itself could move its log into it.
        for suffix in ("", "-wal"):
            with contextlib.suppress(FileNotFoundError):
                copyfile(f"{kept}{suffix}", f"{copy}{suffix}")
        with contextlib.closing(sqlite3.connect(copy)) as damaged:
            damaged.text_factory = lambda data: data.decode(errors="replace")
            damaged.execute("PRAGMA writable_schema = ON")  # Lets a file that was cut short be read.
            for contents in _salvage(damaged):
                history.save(contents)
                entries += 1
    return Rescued(entries, kept)


def _is_damaged(history: History) -> bool:
    try:
        history.verify()
    except DamagedHistory:
        return True
    return False


def _salvage(damaged: sqlite3.Connection) -> Iterator[Contents]:
    documents, parts = dict[int, Document](), defaultdict[int, list[Part]](list)
    records = defaultdict[int, dict[str, bytes]](dict)
    columns = rows.DOCUMENT_COLUMNS
    with contextlib.suppress(sqlite3.DatabaseError):
        if damaged.execute("PRAGMA user_version").fetchone() == (1,):  # It has no pins yet.
            columns = columns.replace("pinned", "0")
    for key, *row in _readable_rows(damaged, "documents", columns):
        with contextlib.suppress(*_UNREADABLE):
            documents[key] = rows.read_document(row)
    for _, key, *row in _readable_rows(damaged, "parts", f"document, {rows.PART_COLUMNS}"):
        with contextlib.suppress(*_UNREADABLE):
            parts[key].append(rows.read_part(row))
    for _, key, id, record in _readable_rows(damaged, "runs", "document, id, record"):
        records[key][id] = record
    for key in documents | parts:
        runs = dict[str, Run]()
        for id, record in records[key].items():
            with contextlib.suppress(*_UNREADABLE):
                runs[id] = rows.read_run(record)
        yield Contents(documents.get(key) or _stand_in(parts[key]), parts[key], runs)


def _stand_in(parts: list[Part]) -> Document:
    """For texts whose own entry is lost. A "run" shows and exports every part, whatever page made it."""
    return Document("run", title_from(next((part.text for part in parts if part.text.strip()), "")))


def _readable_rows(damaged: sqlite3.Connection, table: str, columns: str) -> Iterator[tuple[Any, ...]]:
    key, misses = 0, 0
    while misses < _MOST_MISSES:
        try:
            row = damaged.execute(
                f"SELECT key, {columns} FROM {table} WHERE key > ? ORDER BY key LIMIT 1", (key,)
            ).fetchone()
        except sqlite3.DatabaseError:
            key, misses = key + 1, misses + 1
            continue
        if row is None:
            return
        key, misses = max(row[0], key + 1), 0
        yield row
