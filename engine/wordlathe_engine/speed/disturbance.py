"""Noticing other programs. Steady work elsewhere is no noise that averages out: it favours fewer threads."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence

from wordlathe_engine import computer

_LEAST_CORES, _SHARE_OF_CORES = 0.3, 0.1
_CLOCK_SLACK_S = 0.1  # The system counts processor time in ticks.
_NOT_WORK = ("idle", "iowait", "guest", "guest_nice", "interrupt", "dpc")  # Or counted twice.


class Disturbance:
    def __init__(self) -> None:
        self._watched_s = self._foreign_s = 0.0

    @contextlib.contextmanager
    def watching(self, pids: Sequence[int]) -> Iterator[None]:
        """Work that is not this process's or that of `pids` counts as foreign."""
        started, before = time.perf_counter(), _foreign_seconds(pids)
        yield
        self._foreign_s += _foreign_seconds(pids) - before
        self._watched_s += time.perf_counter() - started

    def is_serious(self) -> bool:
        cores = max(_LEAST_CORES, _SHARE_OF_CORES * computer.logical_cores())
        return self._foreign_s > cores * self._watched_s + _CLOCK_SLACK_S


def _foreign_seconds(pids: Sequence[int]) -> float:
    import psutil

    cores = psutil.cpu_times(percpu=True)
    if hasattr(os, "sched_getaffinity"):
        cores = [core for number, core in enumerate(cores) if number in os.sched_getaffinity(0)]
    busy = sum(spent for core in cores for kind, spent in core._asdict().items() if kind not in _NOT_WORK)
    own = [psutil.Process(pid).cpu_times() for pid in (os.getpid(), *pids)]
    return float(busy - sum(each.user + each.system for each in own))
