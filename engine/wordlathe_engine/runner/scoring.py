"""Errands that ask the model how likely tokens are. They run in the runner, and import NumPy only there."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from wordlathe_engine.runner.native import NativeModel

EXPECTED = 3
_BATCH_TOKENS = 384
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
    import numpy as np

    scored = []
    for row, table in zip(rows, _forward(model, [row.ids[:-1] for row in rows]), strict=True):
        log_probs, expected = [], []
        for token, line in zip(row.ids[row.first_scored :], table[row.first_scored - 1 :], strict=False):
            log_probs.append(float(line[token]))
            best = []
            for _rank in range(EXPECTED):  # Far quicker than a partial sort.
                best.append((top := int(line.argmax()), float(line[top])))
                line[top] = -np.inf
            expected.append(best)
        scored.append((log_probs, expected))
    return scored


def expect_next(model: "NativeModel", source: list[int], written: list[int]) -> _Expected:
    """A translator's likeliest tokens after `written`."""
    (result,) = model.native.translate_batch(
        [[model.source[token] for token in source]],
        [[model.target[token] for token in written]],
        beam_size=1,
        num_hypotheses=EXPECTED,
        return_alternatives=True,
        return_scores=True,
        return_end_token=True,
        length_penalty=0,
        min_decoding_length=0,
        max_decoding_length=len(written) + 1,
        max_input_length=0,
    )
    pairs = zip(result.hypotheses, result.scores, strict=True)
    return [(model.target.index(pieces[-1]), score) for pieces, score in pairs]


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
    import numpy as np

    order = sorted(range(len(prefixes)), key=lambda number: len(prefixes[number]))
    for start in range(0, len(order), 32):
        batch = order[start : start + 32]
        results = model.native.translate_batch(
            [[*(model.source[token] for token in prefixes[number]), BLANK, "</s>"] for number in batch],
            [[BLANK]] * len(batch),
            beam_size=1,
            min_decoding_length=0,
            max_decoding_length=2,
            max_input_length=0,
            return_end_token=True,
            return_logits_vocab=True,
        )
        for number, result in zip(batch, results, strict=True):
            logits = _as_array(result.logits[0][-1]).ravel()
            logits = logits - logits.max()
            yield number, logits - np.log(np.exp(logits).sum())


def _forward(model: "NativeModel", rows: list[list[int]]) -> Any:
    """Log-probabilities by row, position and token."""
    return _as_array(model.native.forward_batch(rows, return_log_probs=True))


def _as_array(storage: Any) -> Any:
    import ctranslate2
    import numpy as np

    if storage.device != "cpu" or storage.dtype != ctranslate2.DataType.float32:
        storage = storage.to(ctranslate2.DataType.float32).to_device(ctranslate2.Device.cpu)
    return np.asarray(storage)
