"""How likely the loaded model finds a text, token by token, and which of several wordings it prefers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wordlathe_engine.backends import likelihood as native
from wordlathe_engine.errors import Cancelled, PromptTooLong, UsageError
from wordlathe_engine.inspection.alignment import Tokens, align
from wordlathe_engine.inspection.scored_text import Score
from wordlathe_engine.inspection.windows import Window, plan_windows
from wordlathe_engine.progress import Cancel, Progress, Work
from wordlathe_engine.runner.pool import Pool
from wordlathe_engine.runner.protocol import RemoteCall
from wordlathe_engine.runner.remote_calls import run_remote_calls
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.text.letters import is_word_letter
from wordlathe_engine.text.limits import check_size, check_words
from wordlathe_engine.text.tokenizer import Tokenizer

SCORING_WINDOW = 1024
SMALLEST_WINDOW = 8
MAX_CANDIDATES = 1000
_BATCH_TOKENS = 512
_EXPLAINED_TOKENS = 128
_LONG_TASK_TOKENS = 3000


@dataclass(frozen=True)
class Scoring:
    context: str = ""
    """An encoder-decoder model's source. For a decoder, text that comes first and is not scored."""
    window: int | None = None
    """How many tokens the model reads at once. Memory grows with it."""
    stride: int | None = None
    """How many new tokens each later window scores. By default, three quarters of the window."""
    explain: bool = True
    """Whether to find what the model expected instead."""


@dataclass
class _Sequence:
    """One text as the model reads it."""

    score: Score
    lead: list[int]
    """Goes before every window."""
    body: list[int]
    shift: int
    """Add it to a position in `body` for the position in `score`."""
    windows: list[Window] = field(default_factory=list)

    def row(self, window: Window) -> native.ScoringRow:
        tokens = self.lead + self.body[window.start : window.end]
        return native.ScoringRow(tokens, len(self.lead) + window.first_scored - window.start)


def score_text(
    loaded: LoadedModel, pool: Pool, text: str, how: Scoring | None = None, cancel: Cancel | None = None
) -> Work[Score]:
    """When it is cancelled part of the way, the result has what was scored by then."""
    how, cancel = how or Scoring(), cancel or Cancel()
    source, sequence = _source_ids(loaded, how), _prepare(loaded, text, how, needs_start=False)
    score = sequence.score
    try:
        yield from _run(loaded, pool, source, [sequence], how, cancel)
        if how.explain and not loaded.is_decoder:
            yield from _explain_target(pool, source, sequence, cancel)
    except Cancelled:
        if not score.count:
            raise
        score.notices.append(f"Stopped after {score.count:,} of {len(score.tokens.ids):,} tokens.")
    return score


def rank(
    loaded: LoadedModel,
    pool: Pool,
    candidates: Sequence[str],
    how: Scoring | None = None,
    cancel: Cancel | None = None,
) -> Work[list[Score]]:
    """The candidates' scores, likeliest first. Their first words count too."""
    if not 2 <= len(candidates) <= MAX_CANDIDATES:
        raise UsageError(
            f"A ranking takes 2 to {MAX_CANDIDATES:,} wordings, not {len(candidates):,}.",
            "Put one on each line.",
        )
    how = replace(how or Scoring(), explain=False)
    source = _source_ids(loaded, how)
    sequences = [_prepare(loaded, candidate, how, needs_start=True) for candidate in candidates]
    yield from _run(loaded, pool, source, sequences, how, cancel or Cancel())
    return sorted((sequence.score for sequence in sequences), key=lambda score: -score.total)


def shares(ranking: Sequence[Score]) -> list[float]:
    """Each wording's probability, supposing that it is one of these."""
    weights = [math.exp(score.total - ranking[0].total) for score in ranking]
    return [weight / sum(weights) for weight in weights]


def text_start(tokenizer: Tokenizer) -> list[int]:
    """Something for a first word to follow. An end-of-text marker would throw some chat models off."""
    return tokenizer.opening or tokenizer.encode(".\n")


def _source_ids(loaded: LoadedModel, how: Scoring) -> list[int] | None:
    check_size(how.context)
    if loaded.is_decoder:
        return None
    tokenizer = loaded.text.source
    ids = tokenizer.frame(tokenizer.encode(how.context))
    length = len(ids) + loaded.text.implicit_source_tokens
    if not length:  # CTranslate2 would give every token a probability of 1.
        raise UsageError("This model scores a text as the output for a source.", "Give the source.")
    if length > loaded.context_length:
        raise PromptTooLong(
            f"The source is {len(ids):,} tokens long, and the context holds {loaded.context_length:,}.",
            "Score it a part at a time.",
            len(ids),
        )
    return ids


def _prepare(loaded: LoadedModel, text: str, how: Scoring, needs_start: bool) -> _Sequence:
    check_words(text)
    tokenizer = loaded.text.target
    before, tokens = _after(tokenizer, how.context if loaded.is_decoder else "", text)
    if not tokens.ids:
        raise UsageError("The text has nothing that this model can read.", "Type some words first.")
    if not loaded.is_decoder:
        lead, tokens = loaded.text.forced_start, tokens.framed([], loaded.text.end_ids[:1])
        body, shift = tokens.ids, 0
    else:
        lead = text_start(tokenizer) if needs_start and not before else tokenizer.opening
        body, shift = before + tokens.ids, -len(before)
        if lead and body[: len(lead)] == lead:  # The text wrote it itself.
            body, shift = body[len(lead) :], shift + len(lead)
        elif not (before or needs_start):
            tokens, shift = tokens.framed(lead, []), len(lead)
    first = max(-shift, 0, loaded.is_decoder and not lead)
    if first >= len(body):
        raise UsageError("One token cannot be scored, since nothing comes before it.", "Give a longer text.")

    window, stride = _window_and_stride(loaded, how)
    # A decoder need not read a window's last token. An encoder-decoder reads a start token first.
    capacity = window - len(lead) + (1 if loaded.is_decoder else -1)
    windows = list(plan_windows(len(body), int(first), capacity, stride))
    score = Score(loaded.model.name, loaded.compute_type, tokenizer, tokens, np.full(len(tokens.ids), np.nan))
    if len(body) > capacity:
        score.notices.append(
            f"Scored in windows of {window:,} tokens, {stride:,} apart: no token sees further back."
        )
    if not (loaded.is_decoder or how.context.strip()):
        score.notices.append("With no source, the text is scored as this model's output for an empty one.")
    for side, words in ((tokenizer, text), (loaded.text.source, how.context)):
        if lost := side.unreadable(words):
            score.notices.append(
                f"This model has no tokens for “{lost[0][:20]}”{' and more' * (len(lost) > 1)}. "
                "It reads and scores the unknown token there, so the figures do not measure those characters."
            )
    return _Sequence(score, lead, body, shift, windows)


def _after(tokenizer: Tokenizer, context: str, text: str) -> tuple[list[int], Tokens]:
    """The tokens of `context`, and those of `text` as it is cut when it follows that."""
    if not context.strip():
        return [], align(tokenizer, text)
    needs_space = not context[-1].isspace() and is_word_letter(text[0]) and context[-1] not in "([“‘"
    head = context + " " * needs_space
    whole = align(tokenizer, head + text)
    given = int(np.searchsorted(whole.ends, len(head.rstrip(" ")), "right"))
    starts, ends = (np.maximum(positions[given:] - len(head), 0) for positions in (whole.starts, whole.ends))
    return whole.ids[:given], Tokens(text, whole.ids[given:], starts, ends)


def _window_and_stride(loaded: LoadedModel, how: Scoring) -> tuple[int, int]:
    window = min(SCORING_WINDOW, loaded.context_length) if how.window is None else how.window
    if not SMALLEST_WINDOW <= window <= loaded.context_length:
        raise UsageError(
            f"The window must be from {SMALLEST_WINDOW} tokens to this model's context of "
            f"{loaded.context_length:,}, not {window:,}."
        )
    stride = window * 3 // 4 if how.stride is None else how.stride
    if not 1 <= stride <= window:
        raise UsageError(f"The stride must be from 1 to the window of {window:,} tokens, not {stride:,}.")
    return window, stride


def _run(
    loaded: LoadedModel,
    pool: Pool,
    source: list[int] | None,
    sequences: list[_Sequence],
    how: Scoring,
    cancel: Cancel,
) -> Work[None]:
    def size(window: Window) -> int:
        return window.end - window.start + len(source or ())

    batches: list[list[tuple[_Sequence, Window]]] = []
    parts = [(sequence, window) for sequence in sequences for window in sequence.windows]
    for part in sorted(parts, key=lambda part: -size(part[1])):
        if batches and (len(batches[-1]) + 1) * size(batches[-1][0][1]) <= _BATCH_TOKENS:
            batches[-1].append(part)
        else:
            batches.append([part])
    function = native.score_and_expect if how.explain and loaded.is_decoder else native.score_rows
    remote_calls = (
        RemoteCall(function, ([each.row(window) for each, window in batch], source)) for batch in batches
    )
    done, total = 0, sum(size(window) for _, window in parts)
    yield Progress("Scoring", 0, total if len(batches) > 1 else 0)
    for number, results in run_remote_calls(pool, remote_calls, cancel, total > _LONG_TASK_TOKENS):
        for (sequence, window), (log_probs, expected) in zip(batches[number], results, strict=True):
            first = window.first_scored + sequence.shift
            sequence.score.log_probs[first : first + len(log_probs)] = log_probs
            sequence.score.expected.update(enumerate(expected, first))
            done += size(window)
        yield Progress("Scoring", done, total)


def _explain_target(pool: Pool, source: list[int] | None, sequence: _Sequence, cancel: Cancel) -> Work[None]:
    """A translator gives its distributions a step at a time, so stop soon after the surprising words."""
    surprising = [word.least_likely for word in sequence.score.most_surprising()]
    windows = [
        window._replace(end=min(window.end, max(max(inside) + 1, window.start + _EXPLAINED_TOKENS)))
        for window in sequence.windows
        if (inside := [at for at in surprising if window.first_scored <= at < window.end])
    ]
    yield Progress("Finding what the model expected")
    remote_calls = (RemoteCall(native.expect_along, (sequence.row(window), source)) for window in windows)
    for number, expected in run_remote_calls(pool, remote_calls, cancel):
        sequence.score.expected.update(enumerate(expected, windows[number].first_scored))
