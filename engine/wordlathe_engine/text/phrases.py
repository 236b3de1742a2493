"""Finding listed phrases in a sequence of token ids, in one pass however long the list is.

A phrase is found where the text spells it with its usual tokens. Letter case counts.
"""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import ahocorasick_rs
import numpy as np
from numpy.typing import NDArray

from wordlathe_engine.errors import UsageError
from wordlathe_engine.text.letters import is_word_letter
from wordlathe_engine.text.tokenizer import Tokenizer

type Numbers = NDArray[np.int64]
MAX_PHRASES = 500_000
MAX_MATCHES = 2_000_000
_SURROGATES = range(0xD800, 0xE000)
_LONGEST_CHARACTER = 4  # In byte tokens.


class Match(NamedTuple):
    position: int
    length: int
    """Both in tokens."""
    entry: int
    """The phrase's place in the list."""


class SequenceMatcher:
    """Aho-Corasick over ids. Each id is written as one character, so the library counts in tokens."""

    def __init__(
        self, patterns: Iterable[tuple[int, Sequence[int]]], vocabulary_size: int, part_size: int = 0
    ) -> None:
        """`patterns` pairs an entry with one spelling of it. Entries may share a spelling.

        Building an automaton holds up every thread. With `part_size` there are several, and a pass for each.
        """
        self._letters = [
            chr(token + len(_SURROGATES) * (token >= _SURROGATES.start)) for token in range(vocabulary_size)
        ]
        self._entries = array("q")
        spelled = []
        for entry, ids in patterns:
            self._entries.append(entry)
            spelled.append(self._spell(ids))
        self._part_size = size = part_size or len(spelled) or 1
        how = ahocorasick_rs.Implementation.ContiguousNFA
        self._automata = [
            ahocorasick_rs.AhoCorasick(spelled[at : at + size], store_patterns=False, implementation=how)
            for at in range(0, len(spelled) or 1, size)
        ]

    def find(self, ids: Sequence[int]) -> Numbers:
        """A row of start, end and entry for every occurrence, nested and overlapping ones too."""
        text, parts = self._spell(ids), list[Numbers]()
        for at, automaton in enumerate(self._automata):
            found = automaton.find_matches_as_indexes(text, overlapping=True)
            if (count := len(found) + sum(map(len, parts))) > MAX_MATCHES:
                raise UsageError(
                    f"The phrases occur {count:,} times; the limit is {MAX_MATCHES:,}.",
                    "Use a shorter text or list.",
                )
            parts.append(np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 3))
            parts[-1][:, 0] += at * self._part_size
        patterns, starts, ends = np.concatenate(parts).T
        return np.column_stack([starts, ends, np.asarray(self._entries, np.int64)[patterns]])

    def _spell(self, ids: Sequence[int]) -> str:
        return "".join(map(self._letters.__getitem__, ids))


class PhraseMatcher:
    """Build it once for a list and a tokenizer, and use it on any number of texts."""

    def __init__(self, tokenizer: Tokenizer, phrases: Sequence[str], part_size: int = 0) -> None:
        if len(phrases) > MAX_PHRASES:
            raise UsageError(
                f"The list has {len(phrases):,} phrases; the limit is {MAX_PHRASES:,}.", "Split it."
            )
        self.phrases = list(phrases)
        self.unspellable: list[int] = []
        """Entries that the vocabulary has no tokens for. They are never found."""
        self._tokenizer = tokenizer
        self._matcher = SequenceMatcher(self._patterns(), len(tokenizer.pieces), part_size)

    def find(self, ids: Sequence[int], whole_words: bool = True) -> list[Match]:
        """Every occurrence, by position, longest first. `whole_words` keeps "cat" out of "catalogue"."""
        found = self._matcher.find(ids)
        if whole_words and len(found):
            found = found[~self._inside_words(ids, found[:, :2]).any(axis=1)]
        # Where a space is a token of its own, one occurrence is found both with and without it.
        found = found[np.argsort(-found[:, 0], kind="stable")]
        starts, ends, entries = found[
            np.unique(found[:, 1] * MAX_PHRASES + found[:, 2], return_index=True)[1]
        ].T
        order = np.lexsort((entries, -ends, starts))
        return list(
            map(Match, *(column[order].tolist() for column in (starts, ends - starts, entries)), strict=True)
        )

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

    def _inside_words(self, ids: Sequence[int], cuts: Numbers) -> NDArray[np.bool_]:
        """Whether each cut, which lies before that token, has letters on both sides."""
        tokens, places = np.unique(ids, return_inverse=True)
        # A token is decoded twice over, since the first loses its leading space.
        doubled = [self._tokenizer.decode([token, token]) for token in tokens.tolist()]
        edges = [(text[len(text) // 2 :][:1], text[-1:]) for text in doubled]
        opens, closes = np.array([[is_word_letter(edge) for edge in pair] for pair in edges])[places].T
        is_part = np.array(["\ufffd" in pair for pair in edges])[places]
        inside = np.pad(closes[:-1] & opens[1:], 1)
        for at in np.intersect1d(np.flatnonzero(is_part[:-1] | is_part[1:]) + 1, cuts).tolist():
            start = max(0, at - _LONGEST_CHARACTER)
            before = self._tokenizer.decode(ids[start:at])
            after = self._tokenizer.decode(ids[start : at + _LONGEST_CHARACTER])[len(before) :]
            inside[at] = is_word_letter(before[-1:]) and is_word_letter(after[:1])
        result: NDArray[np.bool_] = inside[cuts]
        return result
