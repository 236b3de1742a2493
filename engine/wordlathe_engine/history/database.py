"""Opening the history file, and bringing its schema up to date."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history import integrity

APPLICATION_ID = 0x574C5448
BUSY_TIMEOUT_S = 20

# One entry a schema version. A released entry never changes: add another, with a test.
MIGRATIONS: dict[str, Sequence[str]] = {
    "documents, parts, runs and search": (
        """CREATE TABLE documents (
            key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, title TEXT NOT NULL,
            created REAL NOT NULL, updated REAL NOT NULL, state TEXT NOT NULL)""",
        "CREATE INDEX documents_by_time ON documents (updated)",
        """CREATE TABLE parts (
            key INTEGER PRIMARY KEY, document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
            id TEXT NOT NULL, parent TEXT, role TEXT NOT NULL, run TEXT, details TEXT NOT NULL,
            text TEXT NOT NULL, UNIQUE (document, id))""",
        """CREATE TABLE runs (
            key INTEGER PRIMARY KEY, document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
            id TEXT NOT NULL, record BLOB NOT NULL, UNIQUE (document, id))""",
        "CREATE INDEX runs_by_id ON runs (id)",
        # Trigrams find parts of words, and work for languages written without spaces.
        "CREATE VIRTUAL TABLE search USING fts5 (text, content=parts, content_rowid=key, tokenize=trigram)",
        """CREATE TRIGGER part_added AFTER INSERT ON parts BEGIN
            INSERT INTO search (rowid, text) VALUES (new.key, new.text); END""",
        """CREATE TRIGGER part_removed AFTER DELETE ON parts BEGIN
            INSERT INTO search (search, rowid, text) VALUES ('delete', old.key, old.text); END""",
        """CREATE TRIGGER part_changed AFTER UPDATE OF text ON parts WHEN old.text != new.text BEGIN
            INSERT INTO search (search, rowid, text) VALUES ('delete', old.key, old.text);
            INSERT INTO search (rowid, text) VALUES (new.key, new.text); END""",
    ),
    "pins, unfinished jobs and deleted ids": (
        "ALTER TABLE documents ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE documents ADD COLUMN job TEXT",
        "DROP INDEX documents_by_time",
        "CREATE INDEX documents_in_order ON documents (pinned, updated)",
        "CREATE INDEX documents_by_job ON documents (job) WHERE job IS NOT NULL",
        "CREATE TABLE deleted (id TEXT PRIMARY KEY) WITHOUT ROWID",
        # Imports could bring in any number as a time.
        """UPDATE documents SET created = max(0, min(created, 32e9)), updated = max(0, min(updated, 32e9))
            WHERE min(created, updated) < 0 OR max(created, updated) > 32e9""",
    ),
}


class DamagedHistory(WordlatheError):
    def __init__(self, path: Path, detail: object) -> None:
        self.path = path
        super().__init__(
            f"The history file {path} is damaged ({detail}), so nothing is being saved to it.",
            "`wordlathe history rescue` moves it aside and copies what can be read into a new history.",
        )


def connect(path: Path) -> sqlite3.Connection:
    """A file that is not ours, is damaged or is from a newer release is refused before any write."""
    if not path.exists():  # SQLite gives its side files the same permissions.
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    connection = sqlite3.connect(path, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False)
    try:
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA foreign_keys = ON")
        version = _version(connection, path)
        if fault := integrity.check_if_due(connection, path):
            raise DamagedHistory(path, fault)
        if version < len(MIGRATIONS):
            _migrate(connection, path)
        connection.execute("PRAGMA synchronous = NORMAL")
    except BaseException:
        connection.close()
        raise
    return connection


def connect_to_read(path: Path) -> sqlite3.Connection | None:
    """For a full or read-only disk, where SQLite cannot make its side files. None if that would miss data."""
    log = Path(f"{path}-wal")
    if not path.is_file() or (log.exists() and log.stat().st_size):
        return None
    connection = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True, isolation_level=None)
    with ExitStack() as on_failure:
        on_failure.callback(connection.close)
        if (version := _version(connection, path)) < len(MIGRATIONS):
            return _migrated_copy(connection, version)
        on_failure.pop_all()
    return connection


def _migrated_copy(connection: sqlite3.Connection, version: int) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None)
    connection.backup(copy)
    _apply_migrations(copy, version)
    copy.execute("PRAGMA query_only = ON")
    return copy


def _version(connection: sqlite3.Connection, path: Path) -> int:
    version, application, tables = connection.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema) "
        "FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise DamagedHistory(path, "it is another program's database")
    if version > len(MIGRATIONS):
        raise WordlatheError(
            f"The history file {path} is from a newer Wordlathe, so nothing is being saved to it.",
            "Update Wordlathe to use it.",
        )
    return int(version)


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    from filelock import FileLock

    # Changing the journal mode does not wait for other connections as other statements do.
    with FileLock(path.with_suffix(".lock"), mode=0o600):
        connection.execute("PRAGMA journal_mode = WAL")
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            _apply_migrations(connection, _version(connection, path))


def _apply_migrations(connection: sqlite3.Connection, version: int) -> None:
    for statements in list(MIGRATIONS.values())[version:]:
        for statement in statements:
            connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
