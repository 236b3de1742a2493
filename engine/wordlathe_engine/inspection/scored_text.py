"""A scored text, and the figures and words that are read from it."""

import heapq
import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordlathe_engine.inspection.alignment import Tokens
from wordlathe_engine.text.letters import is_word_letter
from wordlathe_engine.text.spelling import piece_bytes, readable
from wordlathe_engine.text.tokenizer import Tokenizer

SURPRISES = 10
type Expected = list[tuple[int, float]]
"""The likeliest tokens at one position, with their log-probabilities."""


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    bits: float
    least_likely: int
    """The position of its least likely token."""


@dataclass(frozen=True)
class Score:
    model: str
    compute_type: str
    tokenizer: Tokenizer
    tokens: Tokens
    log_probs: NDArray[np.float64]
    """One for each token. NaN where nothing precedes it, or where Stop came first."""
    expected: dict[int, Expected] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @property
    def count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.log_probs)))

    @property
    def total(self) -> float:
        return float(np.nansum(self.log_probs))

    @property
    def perplexity(self) -> float:
        return math.exp(min(-self.total / self.count, 700))

    @property
    def bits_per_byte(self) -> float:
        """Over the UTF-8 bytes that were scored, so it compares models with different tokenizers."""
        spelled, tokens = piece_bytes(self.tokenizer), self.tokens
        unscored = np.flatnonzero(np.isnan(self.log_probs) & (tokens.ends > tokens.starts)).tolist()
        left_out = sum(
            min(len(spelled[tokens.ids[at]]), len(tokens.piece_of_text(at, at + 1).encode()))
            for at in unscored
        )
        return -self.total / math.log(2) / max(1, len(tokens.text.encode()) - left_out)

    def summary(self) -> str:
        figures = f"Perplexity {self.perplexity:,.2f} · {self.bits_per_byte:.3f} bits per byte"
        return f"{figures} · {self.count:,} tokens scored"

    def most_surprising(self, count: int = SURPRISES) -> list[Word]:
        """Whole words, by the surprise of all their tokens together."""
        text, starts, ends = self.tokens.text, self.tokens.starts, self.tokens.ends
        bounds = [
            at
            for at in self.tokens.clusters().tolist()
            if not (0 < at < len(starts) and starts[at] < ends[at] and _splits_word(text, int(starts[at])))
        ]
        totals = np.add.reduceat(self.log_probs, bounds[:-1]).tolist()
        found = (
            (total, first, end)
            for total, (first, end) in zip(totals, pairwise(bounds), strict=True)
            if not math.isnan(total) and self.tokens.piece_of_text(first, end).strip()
        )
        return [self._word(*word) for word in heapq.nsmallest(count, found)]

    def instead(self, at: int, word_start: int | None = None) -> list[tuple[str, float]]:
        """What the model expected at token `at`, and how likely, after the word's letters so far."""
        stem = self.tokens.text[word_start : self.tokens.starts[at]] if word_start is not None else ""
        return [
            (stem + readable(self.tokenizer, token), math.exp(log_prob))
            for token, log_prob in self.expected.get(at, ())
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "compute_type": self.compute_type,
            "text": self.tokens.text,
            "ids": self.tokens.ids,
            "spans": np.column_stack([self.tokens.starts, self.tokens.ends]).tolist(),
            "log_probs": [None if math.isnan(value) else value for value in self.log_probs.tolist()],
            "log_prob": self.total,
            "perplexity": self.perplexity,
            "bits_per_byte": self.bits_per_byte,
            "most_surprising": [
                {
                    "word": word.text,
                    "span": [word.start, word.end],
                    "bits": word.bits,
                    "expected": [
                        {"text": text, "probability": probability}
                        for text, probability in self.instead(word.least_likely, word.start)
                    ],
                }
                for word in self.most_surprising()
            ],
            "notices": self.notices,
        }

    def _word(self, total: float, first: int, end: int) -> Word:
        spaced = self.tokens.piece_of_text(first, end)
        start = int(self.tokens.starts[first]) + len(spaced) - len(spaced.lstrip())
        least_likely = first + int(self.log_probs[first:end].argmin())
        if self.tokens.starts[least_likely] < self.tokens.ends[max(first, least_likely - 1)]:
            least_likely = first  # The rest of a character would mean nothing to a reader.
        return Word(spaced.strip(), start, start + len(spaced.strip()), -total / math.log(2), least_likely)


def _splits_word(text: str, at: int) -> bool:
    """A space that is a token of its own goes with the word after it."""
    return (
        at > 0 and (text[at - 1] == " " or is_word_letter(text[at - 1])) and is_word_letter(text[at : at + 1])
    )
