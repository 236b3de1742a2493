"""The translation memory: what the user has confirmed or imported, for each pair of languages."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from difflib import SequenceMatcher
from typing import NamedTuple

from wordlathe_engine import paths
from wordlathe_engine.errors import WordlatheError

FILE_NAME = "translation-memory.sqlite3"
_VERSION = 1
_SCHEMA = """CREATE TABLE IF NOT EXISTS entries (
    target_language TEXT NOT NULL, source_language TEXT NOT NULL, source TEXT NOT NULL, context TEXT NOT NULL,
    target TEXT NOT NULL, updated REAL NOT NULL, folded TEXT NOT NULL,
    UNIQUE (target_language, source, context, source_language))"""
# A model that needs no source language leaves it empty, which then stands for any.
_OF_THE_PAIR = "target_language = :to AND (source_language IN (:from, '') OR :from = '')"
# The plus keeps SQLite off the index, through which reading every entry is several times slower.
_SCANNING = f"+{_OF_THE_PAIR}"
_COLUMNS = "source, target, context, updated"
_BUSY_TIMEOUT_S = 20
_SIMILAR = 0.6
_MOST_COMPARED = 60
# Models differ in whether they name the usual script.
_USUAL_SCRIPTS = {"zh-Hans": "zh", "zh-CN": "zh", "zh-TW": "zh-Hant", "sr-Cyrl": "sr"}


class MemoryEntry(NamedTuple):
    source: str
    target: str
    context: str = ""
    updated: float = 0.0


class Memory:
    """Each call opens the file for itself, so any thread or process may use it."""

    def __init__(self, source: str, target: str) -> None:
        self.source, self.target = source, target
        self._pair = {"from": _USUAL_SCRIPTS.get(source, source), "to": _USUAL_SCRIPTS.get(target, target)}

    def add(self, entries: Iterable[MemoryEntry]) -> int:
        """Gives how many were taken. An entry never replaces a newer one for the same sentence."""
        now = time.time()
        rows = (
            self._pair | each._asdict() | {"updated": min(each.updated or now, now), "folded": _folded(each)}
            for each in entries
        )
        with _connected(creating=True) as database:
            return database.executemany(
                "INSERT INTO entries VALUES (:to, :from, :source, :context, :target, :updated, :folded) "
                "ON CONFLICT DO UPDATE SET target = :target, updated = :updated, folded = :folded "
                "WHERE updated <= :updated",
                rows,
            ).rowcount

    def recall(self, sentences: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """The translations of those sentences and contexts that it has."""
        query = (
            f"SELECT target FROM entries WHERE {_OF_THE_PAIR} AND source = :source AND context = :context "
            "ORDER BY updated DESC"
        )
        with _connected() as database:
            return {
                (source, context): found[0]
                for source, context in sentences
                if (
                    found := database.execute(
                        query, self._pair | {"source": source, "context": context}
                    ).fetchone()
                )
            }

    def find(self, text: str = "", limit: int = -1) -> list[MemoryEntry]:
        """Those that hold `text` on either side, in any letter case, the last added first."""
        query = (
            f"SELECT {_COLUMNS} FROM entries WHERE {_SCANNING} AND instr(folded, :text) ORDER BY rowid DESC"
        )
        with _connected() as database:
            rows = database.execute(
                f"{query} LIMIT :limit", self._pair | {"text": text.casefold(), "limit": limit}
            )
            return [MemoryEntry(*row) for row in rows]

    def similar(self, sentence: str, limit: int = 3) -> list[tuple[float, MemoryEntry]]:
        """The nearest sources, with how alike each is. Only those that share its long words are compared."""
        words = sorted({word.strip(".,;:!?") for word in sentence.casefold().split()}, key=len)[-4:]
        shared = " + ".join(f"(instr(folded, :word{at}) > 0)" for at in range(len(words))) or "0"
        query = (
            f"SELECT {_COLUMNS} FROM entries WHERE {_SCANNING} "
            "AND length(source) BETWEEN :size * 0.6 AND :size * 1.6 "
            f"AND {shared} >= {(len(words) + 1) // 2} ORDER BY {shared} DESC, abs(length(source) - :size) "
            f"LIMIT {_MOST_COMPARED}"
        )
        values = self._pair | {"size": len(sentence)} | {f"word{at}": word for at, word in enumerate(words)}
        with _connected() as database:
            entries = [MemoryEntry(*row) for row in database.execute(query, values)]
        scored = [
            (SequenceMatcher(None, sentence[:500], each.source[:500], False).ratio(), each)
            for each in entries
        ]
        return sorted((each for each in scored if each[0] >= _SIMILAR), reverse=True)[:limit]

    def count(self) -> int:
        with _connected() as database:
            return int(
                database.execute(f"SELECT count(*) FROM entries WHERE {_OF_THE_PAIR}", self._pair).fetchone()[
                    0
                ]
            )

    def delete(self, entries: Iterable[MemoryEntry]) -> int:
        with _connected() as database:
            return database.executemany(
                f"DELETE FROM entries WHERE {_OF_THE_PAIR} "
                "AND source = :source AND context = :context AND target = :target",
                (self._pair | each._asdict() for each in entries),
            ).rowcount


def pairs() -> list[tuple[str, str, int]]:
    """Each source and target language, with its number of entries."""
    with _connected() as database:
        return database.execute(
            "SELECT source_language, target_language, count(*) FROM entries GROUP BY 1, 2"
        ).fetchall()


def _folded(entry: MemoryEntry) -> str:
    return f"{entry.source}\n{entry.target}".casefold()


@contextmanager
def _connected(creating: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction. There is no write-ahead log, in which deleted text would linger."""
    path = paths.home() / FILE_NAME
    try:
        if creating and not path.exists():
            paths.ensure_home()
            path.touch(0o600)
        with (
            closing(
                sqlite3.connect(path if path.exists() else ":memory:", timeout=_BUSY_TIMEOUT_S)
            ) as database,
            database,
        ):
            database.execute("PRAGMA secure_delete = ON")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > _VERSION:
                raise WordlatheError(f"{path} is from a newer Wordlathe.", "Update Wordlathe to use it.")
            if not version:
                database.executescript(f"{_SCHEMA}; PRAGMA user_version = {_VERSION}")
            yield database
    except (sqlite3.Error, OSError, UnicodeError) as error:
        raise WordlatheError(
            f"The translation memory in {path} cannot be used: {error}.",
            "Check that the folder has room, or move the file aside to start a new one.",
        ) from error
