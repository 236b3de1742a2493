"""Translating many sentences: the first at once, and the rest in large, even batches on every core."""

from bisect import bisect_left
from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from math import ceil

from wordlathe_engine.computer import physical_cores
from wordlathe_engine.documents.markup import Syntax
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.options import Values
from wordlathe_engine.progress import Cancel, Progress
from wordlathe_engine.runner.pool import LARGEST_CREW, Pool
from wordlathe_engine.runner.runner import Runner
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.translation.batch import Batch, Translation
from wordlathe_engine.translation.conventions import Direction
from wordlathe_engine.translation.decoding import SentenceDecoder, recipe
from wordlathe_engine.translation.glossary import Glossary
from wordlathe_engine.translation.masking import Masker

# Sizes are in characters of source text, times the number of beams.
_BATCH_SIZE = 7_000
# Every batch ends in steps that few rows still need, so a job of a few seconds is best left whole.
_SHORT_JOB_BATCH_SIZE = 20_000
_LARGE_MODEL_BATCH_SIZE = 4_000
_LARGE_MODEL_BYTES = 300_000_000
_AT_ONCE = 400
_WORTH_MORE_PROCESSES = 30_000
_BATCHES_PER_STRETCH = 8
_ROW_COST = 25
# A batch takes as many steps as its longest sentence, and an empty step costs as much as this many rows.
_STEP_COST = 10
STAGE = "Translating"


@dataclass(frozen=True)
class Translated:
    translations: dict[str, Translation]
    """By source sentence."""
    progress: Progress
    notices: list[str]
    """About the options. Only the first batch has any."""
    recalled: dict[tuple[str, str], str] = field(default_factory=dict)
    """From the memory, by source sentence and context."""


def translate(
    loaded: LoadedModel,
    pool: Pool,
    sentences: Iterable[str],
    syntax: Syntax,
    direction: Direction,
    options: Values,
    cancel: Cancel,
    glossary: Glossary | None = None,
) -> Generator[Translated]:
    """Yields each batch as it is done. A cancelled job just ends early."""
    decoder, masker = (
        SentenceDecoder(loaded, direction, options, cancel),
        Masker(loaded.text.source, syntax, direction.target),
    )
    stamp, waiting = recipe(loaded, direction, options), list(dict.fromkeys(sentences))
    done, total = 0, sum(map(len, waiting))
    width = max(decoder.values["beam_size"], decoder.values["num_hypotheses"])

    def work(batch: list[str], runner: Runner) -> Generator[Translated | None]:
        nonlocal done
        results = yield from Batch(decoder, masker, runner, stamp, glossary).translate(batch)
        notices = [] if done else decoder.notices
        done += sum(map(len, batch))
        yield Translated(dict(zip(batch, results, strict=True)), Progress(STAGE, done, total), notices)

    is_large = loaded.model.weights_bytes > _LARGE_MODEL_BYTES
    is_long = total * width * (4 if is_large else 1) >= _WORTH_MORE_PROCESSES
    first, rest = (waiting, []) if total * width <= _AT_ONCE else (waiting[:1], waiting[1:])
    size = (
        _LARGE_MODEL_BATCH_SIZE if is_large else _BATCH_SIZE if is_long else _SHORT_JOB_BATCH_SIZE
    ) // width
    with suppress(Cancelled):
        if first:
            yield from pool.spread([partial(work, first)])
        if rest:
            batches = plan_batches(rest, size, min(physical_cores(), LARGEST_CREW) if is_long else 1)
            yield from pool.spread([partial(work, batch) for batch in batches], is_long)


def plan_batches(sentences: list[str], size: int, workers: int) -> list[list[str]]:
    """Batches of equal work and similar sentence lengths, a whole number of them for each worker.

    Sorting stays within a stretch of the document, so that a reader sees it fill in from the top.
    """
    count = ceil(sum(map(_work, sentences)) / size)
    stretches = ceil(count / _BATCHES_PER_STRETCH)
    shares = workers * ceil(count / (stretches * workers))
    return [
        batch
        for stretch in _deal(sentences, stretches, 0)
        for batch in _deal(sorted(stretch, key=len, reverse=True), shares, _STEP_COST)
    ]


def _work(sentence: str) -> int:
    return len(sentence) + _ROW_COST


def _deal(sentences: list[str], count: int, step_cost: int) -> list[list[str]]:
    """At most `count` consecutive shares, the largest as small as it can be."""

    def fill(limit: int) -> list[list[str]]:
        shares, room = list[list[str]](), 0
        for sentence in sentences:
            if room < _work(sentence):
                shares.append([])
                room = limit - step_cost * len(sentence)
            shares[-1].append(sentence)
            room -= _work(sentence)
        return shares

    limits = range((step_cost + 1) * sum(map(_work, sentences)))
    return fill(bisect_left(limits, True, key=lambda limit: len(fill(limit)) <= count))
