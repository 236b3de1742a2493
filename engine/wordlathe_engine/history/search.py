"""Finding documents that contain every word of a query."""

import sqlite3

from wordlathe_engine.errors import UsageError
from wordlathe_engine.history.records import Listing

MAX_WORDS = 32
_TRIGRAM = 3
_MATCHING = "SELECT document FROM search JOIN parts ON parts.key = search.rowid WHERE search MATCH ?"
_EXCERPT_BEFORE, _EXCERPT_LENGTH = 20, 100


def find(connection: sqlite3.Connection, query: str, limit: int, offset: int) -> list[Listing]:
    """Newest first. The query is plain words, never search syntax."""
    words = list(dict.fromkeys(query.replace("\0", " ").split()))
    if len(words) > MAX_WORDS:
        raise UsageError(f"A search takes up to {MAX_WORDS} words.")
    conditions, parameters = ["1"], []
    for word in words:
        if len(word) >= _TRIGRAM:
            in_text = f"d.key IN ({_MATCHING})"
            parameters += [_pattern(word), '"' + word.replace('"', '""') + '"']
        else:
            # LIKE is several times faster, and right for letters and digits that are ASCII or have no case.
            is_simple = word.isalnum() and (word.isascii() or word.lower() == word.upper())
            operator, pattern = ("LIKE", f"%{word}%") if is_simple else ("GLOB", _pattern(word))
            in_text = f"EXISTS (SELECT 1 FROM parts WHERE document = d.key AND text {operator} ?)"
            parameters += [_pattern(word), pattern]
        conditions.append(f"(d.title GLOB ? OR {in_text})")
    rows = connection.execute(
        f"SELECT key, id, kind, title, updated FROM documents d WHERE {' AND '.join(conditions)} "
        "ORDER BY updated DESC LIMIT ? OFFSET ?",
        (*parameters, limit, offset),
    ).fetchall()
    return [
        Listing(id, kind, title, updated, _excerpt(connection, key, words[0]) if words else "")
        for key, id, kind, title, updated in rows
    ]


def _pattern(word: str) -> str:
    """GLOB with both cases of each letter, since LIKE ignores case only in ASCII."""

    def one(char: str) -> str:
        cases = {case for case in (char, char.lower(), char.upper()) if len(case) == 1}
        return f"[{''.join(cases)}]" if len(cases) > 1 or char in "*?[" else char

    return f"*{''.join(map(one, word))}*"


def _excerpt(connection: sqlite3.Connection, document: int, word: str) -> str:
    row = connection.execute(
        "SELECT text FROM parts WHERE document = ? AND text GLOB ? LIMIT 1", (document, _pattern(word))
    ).fetchone()
    if row is None:
        return ""
    start = max(0, row[0].lower().find(word.lower()) - _EXCERPT_BEFORE)
    return ("…" if start else "") + " ".join(row[0][start : start + _EXCERPT_LENGTH].split())
