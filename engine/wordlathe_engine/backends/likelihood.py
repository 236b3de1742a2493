"""Remote calls that ask a model how likely tokens are. They import NumPy only in the runner."""

from collections.abc import Generator, Iterator
from typing import Any, NamedTuple, Protocol

from wordlathe_engine.backends.interface import NativeModel, TokenWindow

EXPECTED = 3
_BATCH_BLANKS = 32
BLANK = "<extra_id_0>"
type _Expected = list[tuple[int, float]]
type _Scored = tuple[list[float], list[_Expected]]


class Translator(NativeModel, Protocol):
    def forced_logits(self, sources: list[list[int]], written: list[int]) -> list[list[Any]]: ...


class ScoringRow(NamedTuple):
    ids: list[int]
    first_scored: int

    @property
    def places(self) -> range:
        """Those that a scored token follows."""
        return range(self.first_scored - 1, len(self.ids) - 1)


class Questions(NamedTuple):
    """About the token that would come after each of `prefixes`, which are named by their place."""

    prefixes: list[tuple[int, ...]]
    chances: list[tuple[int, list[int]]]
    """The log-probability that it is one of these tokens."""
    overlaps: list[tuple[int, int]]
    """How alike two distributions are: log Σ sqrt(P Q)."""


def score_rows(
    model: NativeModel, rows: list[ScoringRow], source: list[int] | None
) -> Generator[None, None, list[_Scored]]:
    scores = yield from model.score([TokenWindow(row.ids, row.places) for row in rows], source)
    return [(log_probs, []) for log_probs in scores]


def score_and_expect(
    model: NativeModel, rows: list[ScoringRow], _: None
) -> Generator[None, None, list[_Scored]]:
    """A decoder's scores, and from the same pass its likeliest tokens at every position."""
    scored: list[_Scored] = [([], []) for _ in rows]
    for number, lines in model.read([TokenWindow(row.ids[:-1], row.places) for row in rows]):
        (log_probs, expected), row = scored[number], rows[number]
        for line in lines:
            log_probs.append(float(line[row.ids[row.first_scored + len(log_probs)]]))
            expected.append(_likeliest(line))
        yield
    return scored


def expect_along(model: Translator, row: ScoringRow, source: list[int]) -> list[_Expected]:
    """A translator's likeliest tokens at each position, when it is made to write the row."""
    from wordlathe_engine.sampling.rules import log_total

    # Not return_alternatives, whose scores after a prefix differ from the model's own on T5.
    (steps,) = model.forced_logits([source], row.ids[:-1])
    return [_likeliest(logits - log_total(logits)) for logits in steps[row.first_scored :]]


def answer(
    model: Translator, questions: Questions, blank: list[int]
) -> Generator[None, None, tuple[list[float], list[float]]]:
    """For a T5, `blank` is a final blank and the end, and the next token is the first it writes there."""
    import numpy as np

    compared = {prefix for pair in questions.overlaps for prefix in pair}
    asked: dict[int, list[int]] = {}
    for number, (prefix, _) in enumerate(questions.chances):
        asked.setdefault(prefix, []).append(number)
    chances, roots = [0.0] * len(questions.chances), {}
    prefixes = questions.prefixes
    for prefix, log_probs in (
        _after_blank(model, prefixes, blank) if blank else _after_prefix(model, prefixes)
    ):
        for number in asked.get(prefix, ()):
            chances[number] = float(np.logaddexp.reduce(log_probs[questions.chances[number][1]]))
        if prefix in compared:
            roots[prefix] = np.exp(log_probs / 2)
        yield
    return chances, [float(np.log(roots[one] @ roots[other] + 1e-30)) for one, other in questions.overlaps]


def _after_prefix(model: NativeModel, prefixes: list[tuple[int, ...]]) -> Iterator[tuple[int, Any]]:
    """A prefix that begins a longer one is read from that one's pass."""
    carried: dict[tuple[int, ...], list[int]] = {}
    row: tuple[int, ...] = ()
    for number in sorted(range(len(prefixes)), key=prefixes.__getitem__, reverse=True):
        if row[: len(prefixes[number])] != prefixes[number]:
            row = prefixes[number]
        carried.setdefault(row, []).append(number)
    rows = sorted(carried, key=len, reverse=True)
    passages = [
        TokenWindow(list(row), [len(prefixes[number]) - 1 for number in carried[row][::-1]]) for row in rows
    ]
    for at, lines in model.read(passages):
        yield from ((carried[rows[at]].pop(), line) for line in lines)


def _after_blank(
    model: Translator, prefixes: list[tuple[int, ...]], blank: list[int]
) -> Iterator[tuple[int, Any]]:
    from wordlathe_engine.sampling.rules import log_total

    order = sorted(range(len(prefixes)), key=lambda number: len(prefixes[number]))
    for start in range(0, len(order), _BATCH_BLANKS):
        batch = order[start : start + _BATCH_BLANKS]
        sources = [[*prefixes[number], *blank] for number in batch]
        for number, steps in zip(batch, model.forced_logits(sources, blank[:1]), strict=True):
            yield number, steps[-1] - log_total(steps[-1])


def _likeliest(log_probs: Any) -> _Expected:
    """Far quicker than a partial sort, but it spoils `log_probs`."""
    best = []
    for _ in range(EXPECTED):
        best.append((top := int(log_probs.argmax()), float(log_probs[top])))
        log_probs[top] = float("-inf")
    return best
