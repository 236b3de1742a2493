"""Cutting documents into passages, and ranking those by a question with SQLite's full-text search."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing

from wordlathe_engine.attachments.attachment import Attachment, Excerpt

PASSAGE_CHARACTERS = 1000
_MOST_WORDS = 200
_LEAST_SHARE = 0.6  # Of the best score. Weaker passages cost seconds to read, and mislead a small model.
_BREAKS = ("\n\n", ".\n", "\n", ". ", "。", " ")
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: a word has no spaces around it, or has endings attached.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~]+")
# Questions are full of these and documents are not, so BM25 would take them for the most telling words.
_ASKING = re.compile(
    "a|about|an|and|any|are|as|at|be|can|could|did|do|does|explain|for|from|give|has|have|how|i|in|is|it|its|"
    "many|me|much|my|of|on|or|please|s|say|says|should|so|tell|that|the|there|these|this|to|was|we|were|what|"
    "when|where|which|who|why|will|with|would|you|your|attached|document|pdf|summari[sz]e|summary|"
    "answer|brief|briefly|just|one|only|sentences?|words"
)


def cut(attachment: Attachment) -> Iterator[Excerpt]:
    """In order, at the strongest break near each one's end, and never across pages."""
    for number, page in attachment.pages():
        start, line = 0, 1
        while start < len(page):
            end = _end_of_passage(page, start)
            if text := page[start:end].strip():
                first = line + page.count("\n", start, page.index(text[0], start))
                place = number if attachment.unit == "page" else first
                yield Excerpt(attachment.name, text, f"{attachment.unit} {place}")
            start, line = end, line + page.count("\n", start, end)


def rank(passages: Sequence[Excerpt], question: str, limit: int) -> list[int]:
    """The positions of the passages that share words with the question, best first (BM25)."""
    if not (terms := _terms(question)):
        return []
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute(
            "CREATE VIRTUAL TABLE passages USING fts5"
            "(text, content='', tokenize='porter unicode61 remove_diacritics 2')"
        )
        index.executemany(
            "INSERT INTO passages (rowid, text) VALUES (?, ?)",
            ((at, _spaced(passage.text)) for at, passage in enumerate(passages)),
        )
        found = index.execute(
            "SELECT rowid, -rank FROM passages WHERE passages MATCH ? ORDER BY rank LIMIT ?",
            (" OR ".join(f'"{term}"' for term in terms), limit),  # Quoted, so that none is search syntax.
        ).fetchall()
        return [at for at, score in found if score >= _LEAST_SHARE * found[0][1]]


def _terms(question: str) -> list[str]:
    words = _WORD.findall(_spaced(question.replace("\0", " ")).lower())
    if len(words) > _MOST_WORDS:  # In a long message, what is asked stands at its start or its end.
        words = words[: _MOST_WORDS // 2] + words[-_MOST_WORDS // 2 :]
    return list(dict.fromkeys(word for word in words if not _ASKING.fullmatch(word)))


def _end_of_passage(text: str, start: int) -> int:
    end = start + PASSAGE_CHARACTERS
    if end >= len(text):
        return len(text)
    found = ((text.rfind(mark, start + PASSAGE_CHARACTERS // 2, end), mark) for mark in _BREAKS)
    return next((at + len(mark) for at, mark in found if at >= 0), end)


def _spaced(text: str) -> str:
    """Scripts without spaces are searched by overlapping pairs of characters."""

    def pairs(run: re.Match[str]) -> str:
        return f" {' '.join(run[0][at : at + 2] for at in range(max(1, len(run[0]) - 1)))} "

    return _UNSPACED.sub(pairs, text)
