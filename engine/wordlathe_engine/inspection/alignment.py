"""Mapping tokens back onto the text they came from, for any tokenizer.

The tokenizers library gives no offsets. So the tokens are spelled out as bytes and laid against the text.
Where a normalizer changed something, the tokenizer itself is asked what that stretch becomes.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from wordlathe_engine.text.spelling import UNKNOWN, piece_bytes
from wordlathe_engine.text.tokenizer import Tokenizer

type Positions = NDArray[np.int64]
_RUN = re.compile(r"\s+|\S+")
_LONGEST_CLUSTER = 8  # Characters that a normalizer may fold into one.


@dataclass(frozen=True)
class Tokens:
    """Token `i` came from `text[starts[i]:ends[i]]`.

    The byte tokens of one character all have its span. What the tokenizer added has an empty span, and what
    it dropped is in none.
    """

    text: str
    ids: list[int]
    starts: Positions
    ends: Positions

    def piece_of_text(self, first: int, end: int) -> str:
        return self.text[self.starts[first] : self.ends[end - 1]]

    def at(self, character: int) -> int:
        """The first token that holds this character, or else the nearest one."""
        last = int(np.searchsorted(self.ends, self.ends[-1]))
        return min(int(np.searchsorted(self.ends, character, "right")), last)

    def framed(self, opening: list[int], closing: list[int]) -> Tokens:
        def pad(positions: Positions) -> Positions:
            return np.pad(positions, (len(opening), len(closing)), constant_values=(0, len(self.text)))

        return Tokens(self.text, opening + self.ids + closing, pad(self.starts), pad(self.ends))

    def clusters(self) -> Positions:
        """The first token of each run of tokens that share characters, and then the number of tokens."""
        begins = np.flatnonzero(self.starts[1:] >= self.ends[:-1]) + 1
        return np.concatenate([[0], begins, [len(self.ids)]]) if self.ids else np.zeros(1, np.int64)


def align(tokenizer: Tokenizer, text: str, ids: Sequence[int] | None = None) -> Tokens:
    """`ids` is any segmentation of `text`, without the model's frame. By default it is the usual one."""
    ids = tokenizer.encode(text) if ids is None else list(ids)
    parts = list(map(piece_bytes(tokenizer).__getitem__, ids))
    spelled, raw = b"".join(parts), text.encode()
    if not spelled:
        return Tokens(text, ids, np.zeros(len(ids), np.int64), np.zeros(len(ids), np.int64))
    sizes = np.fromiter(map(len, parts), np.int64, len(parts))
    ends = np.cumsum(sizes)
    starts = ends - sizes
    if spelled != raw:
        starts, ends = _Walk(tokenizer, text, spelled).locate(starts, ends)
    # How many characters begin before each byte.
    begun = np.zeros(len(raw) + 2, np.int64)
    np.cumsum(np.frombuffer(raw + b" ", np.uint8) & 0xC0 != 0x80, out=begun[1:])
    return Tokens(text, ids, begun[starts + 1] - 1, begun[ends])


class _Walk:
    """Cuts the text and its spelling into stretches that correspond."""

    def __init__(self, tokenizer: Tokenizer, text: str, spelled: bytes) -> None:
        table = piece_bytes(tokenizer)
        self._image = cache(
            lambda part: b"".join(table[token] for token in tokenizer.encode(part)).strip(b" ")
        )
        self._spelled = spelled
        self._at = self._read = 0
        self._stretches: list[tuple[int, int, int, bool]] = []
        """Its start in the spelling, its start and end in the text, and whether the two are equal."""
        for run in _RUN.findall(text):
            if not self._take_unchanged(run):
                self._take_space(run) if run.isspace() else self._take_word(run)
        self._take(len(spelled) - self._at, "")

    def locate(self, starts: Positions, ends: Positions) -> tuple[Positions, Positions]:
        spelled_at, first, last, is_same = np.array(self._stretches, np.int64).T
        left = np.searchsorted(spelled_at, starts, "right") - 1
        right = np.searchsorted(spelled_at, np.maximum(ends - 1, starts), "right") - 1
        return (
            first[left] + is_same[left] * (starts - spelled_at[left]),
            np.where(is_same[right], first[right] + ends - spelled_at[right], last[right]),
        )

    def _take(self, size: int, part: str, is_same: bool = False) -> None:
        end = self._read + len(part.encode())
        if size:
            self._stretches.append((self._at, self._read, end, is_same))
        self._at, self._read = self._at + size, end

    def _take_unchanged(self, part: str) -> bool:
        if is_next := self._is_next(raw := part.encode()):
            self._take(len(raw), part, is_same=True)
        return is_next

    def _is_next(self, wanted: bytes) -> bool:
        return self._spelled.startswith(wanted, self._at)

    def _take_space(self, run: str) -> None:
        for character in run:
            if not self._take_unchanged(character):
                self._take(self._is_next(b" "), character)

    def _skip_added_spaces(self) -> None:
        while self._is_next(b" "):
            self._take(1, "")

    def _take_word(self, word: str) -> None:
        self._skip_added_spaces()
        if self._take_unchanged(word):
            return
        image = self._image(word)
        end = self._at + len(image) if self._is_next(image) else None
        done = 0
        while done < len(word) and (size := self._take_cluster(word, done, end)):
            done += size
        # What could not be followed letter by letter shares the rest of the word's tokens.
        self._take(max(0, end - self._at) if end else 0, word[done:])

    def _take_cluster(self, word: str, start: int, end: int | None) -> int:
        """How many characters were placed. `end` is where the word's spelling ends, if that is known."""
        # A letter and its accent may have become one character, and the next letter may look like this one.
        pair = word[start : start + 2]
        is_composed = len(normalize("NFC", pair)) < len(pair) and not self._is_next(pair.encode())
        if not is_composed and self._take_unchanged(word[start]):
            return 1
        if self._is_next(b" ") and end and self._at < end:
            self._skip_added_spaces()
            return self._take_cluster(word, start, end)
        for size in range(1 + is_composed, min(_LONGEST_CLUSTER, len(word) - start) + 1):
            cluster = word[start : start + size]
            image = self._image(cluster)
            if image == UNKNOWN and self._at and self._spelled[self._at - 1 : self._at] == UNKNOWN:
                self._take(0, cluster)  # A run of unknown characters is one token.
                self._stretches[-1] = (*self._stretches[-1][:2], self._read, False)
                return size
            if self._is_next(image):
                self._take(len(image), cluster)
                return size
        return 0
