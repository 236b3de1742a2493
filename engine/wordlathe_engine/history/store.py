"""Reading and writing history. Several processes may do so at once."""

import contextlib
import hashlib
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Self

from wordlathe_engine import paths
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history import integrity, rows, search
from wordlathe_engine.history.database import BUSY_TIMEOUT_S, DamagedHistory, connect, connect_to_read
from wordlathe_engine.history.records import Contents, Listing, storable
from wordlathe_engine.records import DamagedRecord
from wordlathe_engine.tasks.run import Run

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_RETRY_S = 0.01


class DeletedEntry(WordlatheError):
    def __init__(self) -> None:
        super().__init__("This entry has been deleted from history, so no more of it is saved.")


class NotWiped(WordlatheError):
    """The change itself was made."""


class History:
    """Use it from one thread at a time. The file is opened on first use."""

    def __init__(self) -> None:
        self.path = paths.home() / "history.sqlite3"
        self._connection: sqlite3.Connection | None = None
        self._damage: DamagedHistory | None = None
        self._file_id = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def save(self, contents: Contents) -> None:
        """Add the document, or update it and the given parts and runs. The rest, a title and a pin stay."""
        with self._transaction() as database:
            if database.execute("SELECT 1 FROM deleted WHERE id = ?", (contents.document.id,)).fetchone():
                raise DeletedEntry
            rows.write(database, contents)
        if contents.removed:
            self._wipe()

    def restore(self, contents: Contents) -> None:
        """`save`, even if the document was deleted."""
        with self._transaction() as database:
            database.execute("DELETE FROM deleted WHERE id = ?", (contents.document.id,))
            rows.write(database, contents)

    def find(self, query: str = "", limit: int = 200, *, pinned_first: bool = False) -> list[Listing]:
        """Newest first. A negative `limit` is none."""
        with self._open() as database:
            return search.find(database, query, limit, pinned_first)

    def read(self, id: str, with_runs: bool = True) -> Contents:
        with self._transaction("DEFERRED") as database:
            return _read(database, id, with_runs)

    def read_run(self, id: str) -> Run:
        """A run by its own id, or the newest run of the document with that id."""
        with self._open() as database:
            row = database.execute(
                "SELECT record FROM runs WHERE id = ?1 "
                "OR document = (SELECT key FROM documents WHERE id = ?1) ORDER BY key DESC LIMIT 1",
                (storable(id),),
            ).fetchone()
            if row is None:
                raise _unknown(id, "run")
            return rows.read_run(row[0])

    def has(self, id: str) -> bool:
        with self._open() as database:
            return bool(database.execute("SELECT 1 FROM documents WHERE id = ?", (storable(id),)).fetchone())

    def deleted_among(self, ids: Iterable[str]) -> list[str]:
        with self._open() as database:
            return [
                id for id in ids if database.execute("SELECT 1 FROM deleted WHERE id=?", (id,)).fetchone()
            ]

    def unfinished(self, kind: str, job: str) -> str | None:
        """The id of the newest document that `set_job` has marked so."""
        with self._open() as database:
            row = database.execute(
                "SELECT id FROM documents WHERE job = ? AND kind = ? ORDER BY updated DESC",
                (_digest(job), kind),
            ).fetchone()
            return str(row[0]) if row else None

    def set_job(self, id: str, job: str | None) -> None:
        """Mark the document as the unfinished work that `job` describes, or with None as finished."""
        self._set(id, "job", job and _digest(job))

    def rename(self, id: str, title: str) -> None:
        self._set(id, "title", storable(title))

    def pin(self, id: str, pinned: bool) -> None:
        self._set(id, "pinned", pinned)

    def delete(self, id: str) -> Contents | None:
        """Erase a document from the disk, and return it for `restore`, unless it was damaged."""
        with self._transaction() as database:
            try:
                contents = _read(database, id, with_runs=True)
            except DamagedRecord, zlib.error:
                contents = None
            database.execute("DELETE FROM documents WHERE id = ?", (id,))
            database.execute("INSERT OR IGNORE INTO deleted VALUES (?)", (id,))
        self._wipe()
        return contents

    def verify(self) -> None:
        """Raise `DamagedHistory` for any fault, also one inside a run or the search index. It is slow."""
        with self._open() as database:
            if fault := integrity.first_fault(database):
                raise DamagedHistory(self.path, fault)
            with closing(database.execute("SELECT record FROM runs")) as runs:
                for (record,) in runs:
                    zlib.decompress(record)
            database.execute("INSERT INTO search (search) VALUES ('integrity-check')")

    def set_aside(self) -> Path:
        """Rename a damaged file, so that a new history can start beside it."""
        self.close()
        kept = self.path.with_name(f"history-damaged-{time.strftime('%Y%m%d-%H%M%S')}.sqlite3")
        while kept.exists():
            kept = kept.with_stem(f"{kept.stem}+")
        for suffix in ("-wal", "-shm", ""):
            if (file := Path(f"{self.path}{suffix}")).exists():
                file.rename(f"{kept}{suffix}")
        return kept

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            if not self._damage and self._file_id == self._present_file_id():
                integrity.note_own_changes(self.path)
        self._connection = self._damage = None

    def _set(self, id: str, column: str, value: object) -> None:
        with self._transaction() as database:
            change = f"UPDATE documents SET {column} = ? WHERE id = ?"
            if not database.execute(change, (value, storable(id))).rowcount:
                raise _unknown(id)

    def _wipe(self) -> None:
        """Clear the copies that deleted rows leave: in the search index, in pages' spare room, in the log."""
        with self._open() as database:
            database.execute("INSERT INTO search (search) VALUES ('optimize')")
            try:
                database.execute("VACUUM")  # secure_delete misses what moving a row to another page left.
                _empty_log(database)
            except sqlite3.OperationalError as error:
                raise NotWiped(
                    f"It is deleted, but traces of its text may be left in {self.path}: {error}.",
                    "The next delete clears them, if the disk has room and no other program reads that file.",
                ) from error

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        if self._file_id != self._present_file_id():  # Another process has rescued it, or a backup is back.
            self.close()
        if self._damage:
            raise self._damage
        try:
            with self._connected() as connection:
                yield connection
        except DamagedHistory as damage:
            self._damage = damage
            raise
        except (sqlite3.Error, OSError, zlib.error) as error:
            if isinstance(error, zlib.error) or getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                self._damage = DamagedHistory(self.path, error)
                raise self._damage from error
            raise WordlatheError(
                f"History cannot be used in {self.path}: {error}.",
                "Check that the folder is writable and has room.",
            ) from error

    def _connected(self) -> AbstractContextManager[sqlite3.Connection]:
        if self._connection is None:
            try:
                paths.ensure_home()
                self._connection = connect(self.path)
            except sqlite3.OperationalError:
                if reader := connect_to_read(self.path):
                    return closing(reader)  # The next use tries again to write.
                raise
            finally:
                self._file_id = self._present_file_id()
        return nullcontext(self._connection)

    def _present_file_id(self) -> int:
        with contextlib.suppress(OSError):
            return self.path.stat().st_ino
        return 0

    @contextmanager
    def _transaction(self, mode: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        with self._open() as database, database:
            database.execute(f"BEGIN {mode}")
            yield database


def _read(database: sqlite3.Connection, id: str, with_runs: bool) -> Contents:
    row = database.execute(
        f"SELECT key, {rows.DOCUMENT_COLUMNS} FROM documents WHERE id = ?", (storable(id),)
    ).fetchone()
    if row is None:
        raise _unknown(id)
    key = row[0]
    # Fetched whole: a cursor that an error leaves open would keep its snapshot, and block every checkpoint.
    parts = database.execute(
        f"SELECT {rows.PART_COLUMNS} FROM parts WHERE document = ? ORDER BY key", (key,)
    ).fetchall()
    runs = database.execute(
        "SELECT id, record FROM runs WHERE document = ? AND ? ORDER BY key", (key, with_runs)
    ).fetchall()
    return Contents(
        rows.read_document(row[1:]),
        [rows.read_part(part) for part in parts],
        {id: rows.read_run(record) for id, record in runs},
    )


def _empty_log(database: sqlite3.Connection) -> None:
    deadline = time.monotonic() + BUSY_TIMEOUT_S
    # While another process is at a checkpoint, SQLite does not wait: it says "busy" in the result.
    while database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        if time.monotonic() > deadline:
            raise sqlite3.OperationalError("the file is in use")
        time.sleep(_RETRY_S)


def _digest(job: str) -> str:
    return hashlib.sha256(job.encode(errors="surrogatepass")).hexdigest()


def _unknown(id: str, what: str = "entry") -> WordlatheError:
    return WordlatheError(
        f"History has no {what} with the id {id!r}.", "`wordlathe history list` shows the ids."
    )
