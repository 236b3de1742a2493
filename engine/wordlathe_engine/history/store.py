"""Reading and writing history. Several processes may do so at once."""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Self

from wordlathe_engine import paths
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history import search
from wordlathe_engine.history.database import DamagedHistory, connect, connect_to_read
from wordlathe_engine.history.records import Contents, Document, Listing, Part
from wordlathe_engine.tasks.run import Run

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class History:
    """Use it from one thread at a time. The file is opened on first use."""

    def __init__(self) -> None:
        self.path = paths.home() / "history.sqlite3"
        self._connection: sqlite3.Connection | None = None
        self._damage: DamagedHistory | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def save(self, contents: Contents) -> None:
        """Add the document, or update it and the given parts and runs. Other parts, and a title, stay."""
        document = contents.document
        with self._transaction() as database:
            (key,) = database.execute(
                "INSERT INTO documents (id, kind, title, created, updated, state) VALUES (?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET updated = excluded.updated, state = excluded.state, "
                "title = iif(title = '', excluded.title, title) RETURNING key",
                (
                    document.id,
                    document.kind,
                    document.title,
                    document.created,
                    document.updated,
                    json.dumps(document.state),
                ),
            ).fetchone()
            database.executemany(
                "INSERT INTO parts (document, id, parent, role, run, details, text) "
                "VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (document, id) DO UPDATE "
                "SET run = excluded.run, details = excluded.details, text = excluded.text",
                [(key, p.id, p.parent, p.role, p.run, json.dumps(p.details), p.text) for p in contents.parts],
            )
            database.executemany(
                "INSERT OR IGNORE INTO runs (document, id, record) VALUES (?, ?, ?)",
                # Compressed, since each turn of a chat repeats the whole prompt.
                [(key, id, zlib.compress(run.serialised().encode(), 1)) for id, run in contents.runs.items()],
            )

    def find(self, query: str = "", limit: int = 200, offset: int = 0) -> list[Listing]:
        with self._open() as database:
            return search.find(database, query, limit, offset)

    def read(self, id: str, with_runs: bool = True) -> Contents:
        with self._transaction("DEFERRED") as database:
            row = database.execute(
                "SELECT key, kind, title, state, created, updated FROM documents WHERE id = ?", (id,)
            ).fetchone()
            if row is None:
                raise _unknown(id)
            key, kind, title, state, created, updated = row
            parts = database.execute(
                "SELECT role, text, parent, run, details, id FROM parts WHERE document=? ORDER BY key",
                (key,),
            )
            runs = database.execute(
                "SELECT id, record FROM runs WHERE document = ? AND ? ORDER BY key", (key, with_runs)
            )
            return Contents(
                Document(kind, title, json.loads(state), id, created, updated),
                [
                    Part(role, text, parent, run, json.loads(details), id)
                    for role, text, parent, run, details, id in parts
                ],
                {id: _unpack(record) for id, record in runs},
            )

    def read_run(self, id: str) -> Run:
        """A run by its own id, or the newest run of the document with that id."""
        with self._open() as database:
            row = database.execute(
                "SELECT record FROM runs WHERE id = ?1 "
                "OR document = (SELECT key FROM documents WHERE id = ?1) ORDER BY key DESC LIMIT 1",
                (id,),
            ).fetchone()
            if row is None:
                raise _unknown(id, "run")
            return _unpack(row[0])

    def has(self, id: str) -> bool:
        with self._open() as database:
            return bool(database.execute("SELECT 1 FROM documents WHERE id = ?", (id,)).fetchone())

    def rename(self, id: str, title: str) -> None:
        with self._transaction() as database:
            if not database.execute("UPDATE documents SET title = ? WHERE id = ?", (title, id)).rowcount:
                raise _unknown(id)

    def delete(self, id: str) -> Contents:
        """Erase a document from the file and its index. Saving what is returned undoes it."""
        contents = self.read(id)
        with self._transaction() as database:
            database.execute("DELETE FROM documents WHERE id = ?", (id,))
            # The index only marks text as deleted until its segments are merged.
            database.execute("INSERT INTO search (search) VALUES ('optimize')")
        with self._open() as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return contents

    def set_aside(self) -> Path:
        """Rename a damaged file, so that a new history can start beside it."""
        self.close()
        kept = self.path.with_name(f"history-damaged-{time.strftime('%Y%m%d-%H%M%S')}.sqlite3")
        for suffix in ("-wal", "-shm", ""):
            if (file := Path(f"{self.path}{suffix}")).exists():
                file.rename(f"{kept}{suffix}")
        self._damage = None
        return kept

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        if self._damage:
            raise self._damage
        try:
            with self._connected() as connection:
                yield connection
        except (sqlite3.Error, OSError, zlib.error) as error:
            if isinstance(error, zlib.error) or getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                self._damage = DamagedHistory(self.path, error)
                raise self._damage from error
            raise WordlatheError(
                f"History cannot be used in {self.path}: {error}.",
                "Check that the folder is writable and has room.",
            ) from error

    def _connected(self) -> AbstractContextManager[sqlite3.Connection]:
        try:
            if self._connection is None:
                paths.ensure_home()
                self._connection = connect(self.path)
        except sqlite3.OperationalError:
            if reader := connect_to_read(self.path):
                return closing(reader)  # The next use tries again to write.
            raise
        return nullcontext(self._connection)

    @contextmanager
    def _transaction(self, mode: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        with self._open() as database, database:
            database.execute(f"BEGIN {mode}")
            yield database


def _unpack(record: bytes) -> Run:
    return Run.from_json(json.loads(zlib.decompress(record)))


def _unknown(id: str, what: str = "entry") -> WordlatheError:
    return WordlatheError(
        f"History has no {what} with the id {id!r}.", "`wordlathe history list` shows the ids."
    )
