"""Fixed amounts of work, and the time they take from the caller's side of the pipe."""

import itertools
import math
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass

from wordlathe_engine.backends.interface import Step
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.models.convert.quality import passage
from wordlathe_engine.models.model import Model
from wordlathe_engine.progress import Cancel
from wordlathe_engine.runner.pool import Pool
from wordlathe_engine.runner.runner import Runner
from wordlathe_engine.sampling.request import Decoding, TokenRequest
from wordlathe_engine.text.profile import TextProfile

_SAMPLING_TOPK = 4


class OutOfTime(Exception):
    """The work was abandoned at its deadline."""


@dataclass(frozen=True)
class Timing:
    total_s: float
    first_token_s: float
    tokens: int


class Workload:
    """Prompts of real prose, with results of an exact length, so that every run does the same work."""

    def __init__(self, model: Model, text: TextProfile) -> None:
        self._model, self._text = model, text
        self._ids = text.source.encode(passage())
        self.longest = model.context_length // 2 if model.context_length else len(self._ids)

    def prompt(self, tokens: int) -> list[int]:
        source = self._text.source
        bare = min(tokens, self.longest) - len(source.opening) - len(source.closing)
        return [*source.opening, *itertools.islice(itertools.cycle(self._ids), max(1, bare)), *source.closing]

    def request(self, read: int, write: int, samples: int = 1) -> TokenRequest:
        write, ends = min(write, self.longest), tuple(self._text.end_ids)
        decoding = Decoding(
            sampling_topk=_SAMPLING_TOPK if samples > 1 else 1, num_hypotheses=samples, end_ids=ends
        )
        return TokenRequest(self.prompt(read), decoding, max_length=write, min_length=write)


def time_request(
    pool: Pool, request: TokenRequest, cancel: Cancel, copies: int = 1, limit_s: float = math.inf
) -> Timing:
    """Run `copies` of the request side by side on runners that are ready."""
    arrivals: list[float] = []
    started = time.perf_counter()

    def job(runner: Runner) -> Generator[None]:
        with closing(runner.replies(runner.send(runner.backend.call([request])))) as messages:
            for message in messages:
                _check(cancel, started + limit_s)
                if isinstance(message, Step):
                    arrivals.append(time.perf_counter() - started)
                else:
                    yield None

    for _ in pool.spread([job] * copies):
        pass
    total = time.perf_counter() - started
    return Timing(total, min(arrivals, default=total), len(arrivals))


def wait_for[T](
    work: Generator[None, None, T] | Iterator[None], cancel: Cancel, limit_s: float = math.inf
) -> T:
    deadline = time.perf_counter() + limit_s
    while True:
        _check(cancel, deadline)
        try:
            next(work)
        except StopIteration as end:
            result: T = end.value
            return result


def _check(cancel: Cancel, deadline: float) -> None:
    if cancel.is_set():
        raise Cancelled
    if time.perf_counter() > deadline:
        raise OutOfTime
