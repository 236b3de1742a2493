"""Byte-pair merges one step at a time: to show how a word is encoded, and to leave merges out at random.

SentencePiece merges the pair with the highest score, the leftmost on a tie. It never merges a user-defined
symbol, and splits unused pieces again at the end. The libraries do all real encoding, but for dropout with a
tokenizer.json, which its library lacks.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

LONGEST_WORD = 200
PairScore = Callable[[str, str], float | None]


@dataclass(frozen=True)
class MergeStep:
    symbols: list[str]
    """After the step."""
    explanation: str
    changed: range = range(0)
    """Which of `symbols` the step made."""


def merge_steps(symbols: Sequence[str], score: PairScore, dropout: float = 0) -> Iterator[MergeStep]:
    """Highest score first, leftmost on a tie. A pair that is dropped is not offered again."""

    def offer(left: str, right: str) -> float | None:
        return None if dropout and random.random() < dropout else score(left, right)

    symbols = list(symbols)
    offers = [offer(*pair) for pair in pairwise(symbols)]
    while ranked := [(offered, -at) for at, offered in enumerate(offers) if offered is not None]:
        best, at = max(ranked)
        at = -at
        left, right = symbols[at : at + 2]
        symbols = [*symbols[:at], left + right, *symbols[at + 2 :]]
        first = max(0, at - 1)
        offers[first : at + 2] = [offer(*pair) for pair in pairwise(symbols[first : at + 2])]
        is_tie = offers and sum(offered == best for offered, _ in ranked) > 1
        why = "the leftmost of those with the highest score" if is_tie else "the highest score"
        yield MergeStep(symbols, f"{left} + {right}: {why}, {best + 0:g}", range(at, at + 1))


def trace_sentencepiece(processor: Any, user_defined: Sequence[str], word: str) -> list[MergeStep]:
    """The steps by which a SentencePiece BPE model reaches the pieces that its library gives."""
    rest, symbols = processor.normalize(word), []
    while rest:
        symbols.append(
            max((known for known in user_defined if rest.startswith(known)), key=len, default=rest[0])
        )
        rest = rest[len(symbols[-1]) :]
    whole = set(user_defined).intersection(symbols)
    made_from: dict[str, tuple[str, str]] = {}

    def score(left: str, right: str) -> float | None:
        token = processor.piece_to_id(left + right)
        is_reserved = processor.is_unknown(token) or processor.is_control(token) or processor.is_byte(token)
        if is_reserved or whole.intersection((left, right)):
            return None
        if processor.is_unused(token):
            made_from[left + right] = left, right
        return float(processor.get_score(token))

    kept = f" User-defined symbols stay whole and never merge: {' '.join(sorted(whole))}" if whole else ""
    steps = [MergeStep(symbols, f"The normalized word, a character at a time.{kept}")]
    steps += merge_steps(symbols, score)
    symbols = steps[-1].symbols
    while (at := next((at for at, symbol in enumerate(symbols) if symbol in made_from), None)) is not None:
        unused, symbols = symbols[at], [*symbols[:at], *made_from[symbols[at]], *symbols[at + 1 :]]
        steps.append(
            MergeStep(symbols, f"{unused} is marked unused, so it is split again", range(at, at + 2))
        )
    if (last := _without_unknown(processor, symbols)).symbols != symbols:
        steps.append(last)
    return steps


def _without_unknown(processor: Any, symbols: list[str]) -> MergeStep:
    has_bytes = processor.is_byte(processor.piece_to_id("<0x80>"))
    pieces: list[str] = []
    for is_unknown, run in groupby(
        symbols, lambda symbol: processor.is_unknown(processor.piece_to_id(symbol))
    ):
        if not is_unknown:
            pieces += run
        else:
            lost = "".join(run)
            pieces += [f"<0x{byte:02X}>" for byte in lost.encode()] if has_bytes else [lost]
    outcome = "are spelled in bytes" if has_bytes else "become one unknown token for each run"
    return MergeStep(pieces, f"Characters outside the vocabulary {outcome}")
