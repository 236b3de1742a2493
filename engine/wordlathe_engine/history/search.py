"""Finding documents that contain every word of a query."""

import re
import sqlite3

from wordlathe_engine.errors import UsageError
from wordlathe_engine.history.records import Listing, storable

MAX_WORDS, MAX_CHARACTERS = 32, 1000
_TRIGRAM = 3
_MATCHING = "SELECT document FROM search JOIN parts ON parts.key = search.rowid WHERE search MATCH ?"
# The sidebar shows about 25 characters, so the match has to come early.
_EXCERPT_BEFORE, _EXCERPT_LENGTH = 10, 100


def words_of(query: str) -> list[str]:
    return list(dict.fromkeys(storable(query).replace("\0", " ").split()))


def matcher(words: list[str]) -> re.Pattern[str]:
    """Finds any of the words in a text, as a search does."""
    return re.compile("|".join(map(re.escape, sorted(words, key=len, reverse=True))), re.IGNORECASE)


def find(connection: sqlite3.Connection, query: str, limit: int, pinned_first: bool) -> list[Listing]:
    """The query is plain words, never search syntax."""
    words = words_of(query)
    if len(words) > MAX_WORDS or sum(map(len, words)) > MAX_CHARACTERS:
        raise UsageError(f"A search takes up to {MAX_WORDS} words and {MAX_CHARACTERS:,} characters.")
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
        f"SELECT key, id, kind, title, updated, pinned FROM documents d WHERE {' AND '.join(conditions)} "
        f"ORDER BY {'pinned DESC, ' * pinned_first}updated DESC LIMIT ?",
        (*parameters, limit if 0 <= limit < 2**63 else -1),
    ).fetchall()
    return [
        Listing(id, kind, title, updated, bool(pinned), *_place(connection, key, words))
        for key, id, kind, title, updated, pinned in rows
    ]


def _pattern(word: str) -> str:
    """GLOB with both cases of each letter, since LIKE ignores case only in ASCII."""

    def one(char: str) -> str:
        cases = {case for case in (char, char.lower(), char.upper()) if len(case) == 1}
        return f"[{''.join(cases)}]" if len(cases) > 1 or char in "*?[" else char

    return f"*{''.join(map(one, word))}*"


def _place(connection: sqlite3.Connection, document: int, words: list[str]) -> tuple[str, str]:
    """An excerpt, and its part's id: the first with all the words, or else with the longest that any has."""
    longest_first = sorted(words, key=len, reverse=True)
    for sought in ([longest_first] if len(words) > 1 else []) + [[word] for word in longest_first]:
        row = connection.execute(
            f"SELECT id, text FROM parts WHERE key = (SELECT min(key) FROM parts WHERE document = ? "
            f"{'AND text GLOB ? ' * len(sought)})",
            (document, *map(_pattern, sought)),
        ).fetchone()
        if row and (match := matcher(sought[:1]).search(row[1])):
            return _excerpt(row[1], match.start()), row[0]
    return "", ""


def _excerpt(text: str, at: int) -> str:
    start = max(0, at - _EXCERPT_BEFORE)
    if start and (space := re.search(r"\s", text[start - 1 : at])):
        start += space.start()
    return ("…" if start else "") + " ".join(text[start : start + _EXCERPT_LENGTH].split())
