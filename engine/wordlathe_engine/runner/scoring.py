"""Errands that ask the model how likely tokens are. They run in the runner, and import NumPy only there."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from wordlathe_engine.runner.storage import as_array

if TYPE_CHECKING:
    from wordlathe_engine.runner.native import NativeModel

EXPECTED = 3
_BATCH_TOKENS = 384
_BATCH_BLANKS = 32
BLANK = "<extra_id_0>"
_Expected: TypeAlias = list[tuple[int, float]]
_Scored: TypeAlias = tuple[list[float], list[_Expected]]


class Row(NamedTuple):
    ids: list[int]
    first_scored: int


class Questions(NamedTuple):
    """About the token that would come after each of `prefixes`, which are named by their place."""

    prefixes: list[tuple[int, ...]]
    chances: list[tuple[int, list[int]]]
    """The log-probability that it is one of these tokens."""
    overlaps: list[tuple[int, int]]
    """How alike two distributions are: log Σ sqrt(P Q)."""


def score_rows(model: "NativeModel", rows: list[Row], source: list[int] | None) -> list[_Scored]:
    targets = [[model.target[token] for token in row.ids] for row in rows]
    sides = (
        [targets] if source is None else [[[model.source[token] for token in source]] * len(rows), targets]
    )
    # The default limit would cut the text without a word.
    results = model.native.score_batch(*sides, max_input_length=0)
    # A decoder has no score for its first token. A translator has one more, for an end token that it adds.
    skipped = int(source is None)
    return [
        (result.log_probs[row.first_scored - skipped : len(row.ids) - skipped], [])
        for row, result in zip(rows, results, strict=True)
    ]


def score_and_expect(model: "NativeModel", rows: list[Row], _: None) -> list[_Scored]:
    """A decoder's scores, and from the same pass its likeliest tokens at every position."""
    scored = []
    for row, table in zip(rows, _forward(model, [row.ids[:-1] for row in rows]), strict=True):
        lines = table[row.first_scored - 1 : len(row.ids) - 1]
        log_probs = lines[range(len(lines)), row.ids[row.first_scored :]].tolist()
        scored.append((log_probs, list(map(_likeliest, lines))))
    return scored


def expect_along(model: "NativeModel", row: Row, source: list[int]) -> list[_Expected]:
    """A translator's likeliest tokens at each position, when it is made to write the row."""
    # Not return_alternatives, whose scores after a prefix differ from the model's own on T5.
    (steps,) = _forced_logits(
        model, [[model.source[token] for token in source]], [model.target[token] for token in row.ids[:-1]]
    )
    return [_likeliest(_log_softmax(logits)) for logits in steps[row.first_scored :]]


def answer(model: "NativeModel", questions: Questions, fills_blanks: bool) -> tuple[list[float], list[float]]:
    """With `fills_blanks`, the model is a T5, and the next token is the first it writes in a final blank."""
    import numpy as np

    compared = {prefix for pair in questions.overlaps for prefix in pair}
    asked: dict[int, list[int]] = {}
    for number, (prefix, _) in enumerate(questions.chances):
        asked.setdefault(prefix, []).append(number)
    chances, roots = [0.0] * len(questions.chances), {}
    for prefix, log_probs in (_after_blank if fills_blanks else _after_prefix)(model, questions.prefixes):
        for number in asked.get(prefix, ()):
            chances[number] = float(np.logaddexp.reduce(log_probs[questions.chances[number][1]]))
        if prefix in compared:
            roots[prefix] = np.exp(log_probs / 2)
    return chances, [float(np.log(roots[one] @ roots[other] + 1e-30)) for one, other in questions.overlaps]


def _after_prefix(model: "NativeModel", prefixes: list[tuple[int, ...]]) -> Iterator[tuple[int, Any]]:
    """A prefix that begins a longer one is read from that one's pass."""
    carried: dict[tuple[int, ...], list[int]] = {}
    row: tuple[int, ...] = ()
    for number in sorted(range(len(prefixes)), key=prefixes.__getitem__, reverse=True):
        if row[: len(prefixes[number])] != prefixes[number]:
            row = prefixes[number]
        carried.setdefault(row, []).append(number)
    rows = sorted(carried, key=len, reverse=True)
    while rows:
        count = max(1, _BATCH_TOKENS // len(rows[0]))
        batch, rows = rows[:count], rows[count:]
        for row, table in zip(batch, _forward(model, [list(row) for row in batch]), strict=True):
            yield from ((number, table[len(prefixes[number]) - 1]) for number in carried[row])


def _after_blank(model: "NativeModel", prefixes: list[tuple[int, ...]]) -> Iterator[tuple[int, Any]]:
    order = sorted(range(len(prefixes)), key=lambda number: len(prefixes[number]))
    for start in range(0, len(order), _BATCH_BLANKS):
        batch = order[start : start + _BATCH_BLANKS]
        sources = [[*(model.source[token] for token in prefixes[number]), BLANK, "</s>"] for number in batch]
        for number, steps in zip(batch, _forced_logits(model, sources, [BLANK]), strict=True):
            yield number, _log_softmax(steps[-1])


def _forced_logits(model: "NativeModel", sources: list[list[str]], written: list[str]) -> list[list[Any]]:
    """For each source, the logits before each token of `written`, and after the last."""
    results = model.native.translate_batch(
        sources,
        [written] * len(sources),
        beam_size=1,
        min_decoding_length=0,
        max_decoding_length=len(written) + 1,
        max_input_length=0,
        return_end_token=True,
        return_logits_vocab=True,
    )
    return [result.logits[0] for result in results]


def _log_softmax(storage: Any) -> Any:
    import numpy as np

    logits = as_array(storage).ravel()
    logits = logits - logits.max()
    return logits - np.log(np.exp(logits).sum())


def _likeliest(log_probs: Any) -> _Expected:
    """Far quicker than a partial sort, but it spoils `log_probs`."""
    best = []
    for _ in range(EXPECTED):
        best.append((top := int(log_probs.argmax()), float(log_probs[top])))
        log_probs[top] = float("-inf")
    return best


def _forward(model: "NativeModel", rows: list[list[int]]) -> Any:
    """Log-probabilities by row, position and token."""
    return as_array(model.native.forward_batch(rows, return_log_probs=True))
