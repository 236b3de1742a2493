"""Judging one set of CPU settings against another.

Timings drift with heat and with other programs, so the two take turns, and a challenger must win nearly every
round. That lets some small gains go, and in return a loser is all but never kept.
"""

import math
import time
from collections.abc import Callable, Sequence
from statistics import fmean, median
from typing import Literal

from wordlathe_engine.backends.likelihood import ScoringRow, score_rows
from wordlathe_engine.models.model import Model
from wordlathe_engine.options import LOAD_OPTIONS
from wordlathe_engine.progress import Cancel
from wordlathe_engine.runner.pool import Pool
from wordlathe_engine.runner.protocol import RemoteCall
from wordlathe_engine.runner.tuning import Tuning
from wordlathe_engine.sampling.request import TokenRequest
from wordlathe_engine.speed.timing import OutOfTime, time_request, wait_for

type Outcome = Literal[
    "faster",
    "no clear gain",
    "slower",
    "much slower",
    "changes the results",
    "does not run",
    "disturbed",
    "out of time",
]

ROUNDS = 8
LOSSES_FORGIVEN = 1
LEAST_GAIN = 1.05
GIVE_UP_AT = 2.5
# In nats a token. Two sound int8 runs differ by their rounding; one that overflows differs by far more.
MOST_DRIFT = 0.05


def time_in_turns(
    champion: Callable[[], float], challenger: Callable[[float], float]
) -> tuple[Outcome, float | None]:
    """The outcome and the speed-up. Each gives a round's seconds; the challenger is told when to give up."""
    ratios: list[float] = []
    held = 0.0
    for number in range(ROUNDS):
        goes_first = number % 2  # In turn, so that a steady drift favours neither.
        held = held if goes_first else champion()
        try:
            taken = challenger(GIVE_UP_AT * held)
        except OutOfTime:
            return "much slower", None
        held = champion() if goes_first else held
        ratios.append(held / taken)
        if sum(ratio <= 1 for ratio in ratios) > LOSSES_FORGIVEN:
            return "slower" if median(ratios) < 1 / LEAST_GAIN else "no clear gain", median(ratios)
    return "faster" if median(ratios) >= LEAST_GAIN else "no clear gain", median(ratios)


def agrees(reference: Sequence[float], log_probs: Sequence[float]) -> bool:
    """Half the mean squared difference estimates the KL divergence. NaN fails the comparison."""
    return fmean((a - b) ** 2 / 2 for a, b in zip(reference, log_probs, strict=True)) <= MOST_DRIFT


class TimedRunners:
    """Fresh runners with one set of settings, since CTranslate2 reads its variables once in a process."""

    def __init__(self, model: Model, compute_type: str, tuning: Tuning, cancel: Cancel) -> None:
        self.tuning = tuning
        self._model, self._cancel = model, cancel
        self._copies = tuning.replicas or 1
        self._settings = {option.name: option.default for option in LOAD_OPTIONS} | {
            "backend": tuning.library or "ctranslate2",
            "device": "cpu",
            "compute_type": compute_type,
            "inter_threads": self._copies,
        }
        self._pool: Pool | None = None

    def start(self, warm_up: TokenRequest, limit_s: float = math.inf) -> None:
        if self._pool:
            return
        deadline = time.perf_counter() + limit_s
        pool = self._pool = Pool(self._model, self._settings, self.tuning)
        wait_for(pool.main.ready(), self._cancel, limit_s)
        pool.wait_until_loaded(self._cancel)
        for runner in pool.runners:
            runner.start()
        for runner in pool.runners:
            wait_for(runner.ready(), self._cancel, deadline - time.perf_counter())
        self.seconds(warm_up, deadline - time.perf_counter())

    @property
    def pids(self) -> list[int]:
        return [runner.pid for runner in self._pool.runners if runner.pid] if self._pool else []

    def seconds(self, request: TokenRequest, limit_s: float = math.inf) -> float:
        """For one request, with every replica busy."""
        assert self._pool
        copies = self._copies
        return time_request(self._pool, request, self._cancel, copies, limit_s * copies).total_s / copies

    def log_probs(self, prompt: list[int], result: list[int]) -> list[float]:
        """A decoder has no `result`."""
        assert self._pool
        scored = ([ScoringRow(result, 0)], prompt) if result else ([ScoringRow(prompt, 1)], None)
        answer: list[tuple[list[float], object]] = wait_for(
            self._pool.main.ask(RemoteCall(score_rows, scored)), self._cancel
        )
        return answer[0][0]

    def close(self) -> None:
        if self._pool:
            self._pool.close()
        self._pool = None
