"""Finding listed phrases in a sequence of token ids, in one pass however long the list is.

A phrase is found where the text spells it with its usual tokens. Letter case counts.
"""

import csv
import io
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import ahocorasick_rs

from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import read_text
from wordlathe_engine.text.tokenizer import Tokenizer

MAX_PHRASES = 500_000
MAX_LIST_BYTES = 20_000_000
MAX_MATCHES = 2_000_000
_SURROGATES = range(0xD800, 0xE000)
_UNSPACED_SCRIPTS = (
    "CJK",
    "HIRAGANA",
    "KATAKANA",
    "HALFWIDTH",
    "IDEOGRAPHIC",
    "THAI",
    "LAO",
    "KHMER",
    "MYANMAR",
)
_LONGEST_CHARACTER = 4  # In byte tokens.


class Match(NamedTuple):
    position: int
    length: int
    """Both in tokens."""
    entry: int
    """The phrase's place in the list."""


class SequenceMatcher:
    """Aho-Corasick over ids. Each id is written as one character, so the library counts in tokens."""

    def __init__(self, patterns: Iterable[tuple[int, Sequence[int]]], vocabulary_size: int) -> None:
        """`patterns` pairs an entry with one spelling of it. Entries may share a spelling."""
        self._letters = [
            chr(token + len(_SURROGATES) * (token >= _SURROGATES.start)) for token in range(vocabulary_size)
        ]
        self._entries: list[int] = []
        spelled = []
        for entry, ids in patterns:
            self._entries.append(entry)
            spelled.append(self._spell(ids))
        self._automaton = ahocorasick_rs.AhoCorasick(
            spelled, store_patterns=False, implementation=ahocorasick_rs.Implementation.ContiguousNFA
        )

    def find(self, ids: Sequence[int]) -> list[Match]:
        """Every occurrence, nested and overlapping ones too, in the order of their ends."""
        found = self._automaton.find_matches_as_indexes(self._spell(ids), overlapping=True)
        if len(found) > MAX_MATCHES:
            raise UsageError(
                f"The phrases occur {len(found):,} times; the limit is {MAX_MATCHES:,}.",
                "Use a shorter text or list.",
            )
        return [Match(start, end - start, self._entries[pattern]) for pattern, start, end in found]

    def _spell(self, ids: Sequence[int]) -> str:
        return "".join(map(self._letters.__getitem__, ids))


class PhraseMatcher:
    """Build it once for a list and a tokenizer, and use it on any number of texts."""

    def __init__(self, tokenizer: Tokenizer, phrases: Sequence[str]) -> None:
        if len(phrases) > MAX_PHRASES:
            raise UsageError(
                f"The list has {len(phrases):,} phrases; the limit is {MAX_PHRASES:,}.", "Split it."
            )
        self.phrases = list(phrases)
        self.unspellable: list[int] = []
        """Entries that the vocabulary has no tokens for. They are never found."""
        self._tokenizer = tokenizer
        self._label = cache(lambda token: tokenizer.decode([token, token]))
        self._matcher = SequenceMatcher(self._patterns(), len(tokenizer.pieces))

    def find(self, ids: Sequence[int], whole_words: bool = True) -> list[Match]:
        """Every occurrence, by position, longest first. `whole_words` keeps "cat" out of "catalogue"."""
        # Where a space is a token of its own, one occurrence is found both with and without it.
        matches = {(match.position + match.length, match.entry): match for match in self._matcher.find(ids)}
        inside_word = cache(lambda at: whole_words and self._is_inside_word(ids, at))
        kept = [
            match
            for (end, _), match in matches.items()
            if not (inside_word(match.position) or inside_word(end))
        ]
        return sorted(kept, key=lambda match: (match.position, -match.length, match.entry))

    def describe_unspellable(self) -> str:
        if not self.unspellable:
            return ""
        more = f" and {len(self.unspellable) - 1:,} more" if len(self.unspellable) > 1 else ""
        return f"This tokenizer cannot spell “{self.phrases[self.unspellable[0]][:40]}”{more}."

    def _patterns(self) -> Iterable[tuple[int, Sequence[int]]]:
        """As `Tokenizer.spellings`, with two encodings a phrase instead of nine."""
        encode, unknown = self._tokenizer.encode, self._tokenizer.unknown_id
        # SentencePiece puts a space before any text, so the joined form is reached through an anchor.
        adds_space = len(encode("a")) and encode("a") == encode(" a")[-len(encode("a")) :]
        anchor = "(" if adds_space else ""
        anchor_ids = encode(anchor)
        for entry, phrase in enumerate(self.phrases):
            bare = phrase.strip()
            spaced, joined = encode(bare if adds_space else f" {bare}"), encode(anchor + bare)
            if not bare or not spaced or unknown in spaced:
                self.unspellable.append(entry)
                continue
            yield entry, spaced
            if joined[: len(anchor_ids)] == anchor_ids and (joined := joined[len(anchor_ids) :]):
                yield entry, joined

    def _is_inside_word(self, ids: Sequence[int], at: int) -> bool:
        if not 0 < at < len(ids):
            return False
        # A token is decoded twice over, since the first loses its leading space.
        before, after = self._label(ids[at - 1]), self._label(ids[at])
        after = after[len(after) // 2 :]
        if "\ufffd" in before + after:
            start = max(0, at - _LONGEST_CHARACTER)
            before = self._tokenizer.decode(ids[start:at])
            after = self._tokenizer.decode(ids[start : at + _LONGEST_CHARACTER])[len(before) :]
        return is_word_letter(before[-1:]) and is_word_letter(after[:1])


@cache
def is_word_letter(character: str) -> bool:
    """Whether it belongs to a word in a script that puts spaces between words."""
    return (
        bool(character)
        and unicodedata.category(character)[0] in "LMN"
        and not unicodedata.name(character, "").startswith((*_UNSPACED_SCRIPTS, "VARIATION"))
    )


def parse_phrases(text: str) -> list[str]:
    """A phrase a line, without blank lines and repeats."""
    return list(dict.fromkeys(filter(None, (" ".join(line.split()) for line in text.splitlines()))))


def read_phrases(path: Path) -> list[str]:
    """A text file with a phrase a line, or the first column of a .csv or .tsv file."""
    text = read_text(path, MAX_LIST_BYTES)
    if path.suffix.lower() not in (".csv", ".tsv"):
        return parse_phrases(text)
    try:
        delimiter = csv.Sniffer().sniff(text[:20_000], ",;\t").delimiter
    except csv.Error:
        delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
    try:
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise UsageError(
            f"{path} cannot be read as a table: {error}.", "Save it with a phrase a line."
        ) from None
    return parse_phrases("\n".join(row[0].replace("\n", " ") for row in rows if row))
