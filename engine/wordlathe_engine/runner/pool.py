"""The runners of one loaded model: a process for each replica on each device.

Replicas are processes, not CTranslate2's own threads, because its seed is global to a process: seeding one
request would disturb another that is still sampling.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from typing import TypeVar

from wordlathe_engine.errors import Cancelled
from wordlathe_engine.models.model import Model
from wordlathe_engine.models.sizes import available_memory
from wordlathe_engine.options import Values
from wordlathe_engine.progress import Cancel
from wordlathe_engine.runner.protocol import Load, Loaded
from wordlathe_engine.runner.runner import Runner

T = TypeVar("T")
Job = Callable[[Runner], Generator[T | None, None, None]]

_ALLOCATOR_CACHE_MB = "1024"
_LARGEST_CREW = 4
_WORKING_BYTES = 2 * 2**30  # The allocator's cache and attention state.
_MEMORY_SHARE = 0.7


class Pool:
    def __init__(self, model: Model, settings: Values) -> None:
        self._indices: list[int] = settings["device_index"]
        self._replicas: int = settings["inter_threads"]
        self._threads: int = settings["intra_threads"]
        threads = self._threads or max(1, physical_cores() // (self._replicas or 1))
        allocator = "CT2_CPU_ALLOCATOR_CACHE_MB"
        self._environment = {
            allocator: os.environ.get(allocator, _ALLOCATOR_CACHE_MB),
            "OPENBLAS_NUM_THREADS": "1",
        }
        load = Load(model, settings["device"], self._indices[0], settings["compute_type"], threads)
        self.main = Runner(load, self._environment, settings["prompt_cache_mb"] * 2**20)
        self.runners = [self.main]
        self.main.start()

    def wait_until_loaded(self, cancel: Cancel) -> Loaded:
        for _ in self.main.ready():
            if cancel.is_set():
                raise Cancelled
        loaded = self.main.loaded
        assert loaded
        # Restarts and replicas must land on what the user was told is in use.
        load = self.main.load = replace(
            self.main.load, device=loaded.device, compute_type=loaded.compute_type
        )
        indices = self._indices if loaded.device == "cuda" else self._indices[:1]
        for index in (indices * (self._replicas or 1))[1:]:
            self.runners.append(Runner(replace(load, device_index=index), self._environment, cache_bytes=0))
        return loaded

    def spread(self, jobs: Iterable[Job[T]], is_long: bool = False) -> Generator[T, None, None]:
        """Run the jobs, each on the first free runner, yielding what they yield as it comes.

        `is_long` says that they take long enough, several seconds, to repay starting more processes.
        """
        waiting = deque(jobs)
        crew = self._crew(len(waiting)) if is_long else []
        free = deque(crew or self.runners)
        running: dict[Runner, Generator[T | None, None, None]] = {}
        try:
            while waiting or running:
                while waiting and free:
                    runner = free.popleft()
                    running[runner] = waiting.popleft()(runner)
                for runner, job in list(running.items()):
                    for item in job:
                        if item is None:
                            break
                        yield item
                    else:
                        del running[runner]
                        free.appendleft(runner)
        finally:
            for job in running.values():
                job.close()
            for runner in crew:
                runner.close()

    def _crew(self, jobs: int) -> list[Runner]:
        """Runners for one task only, with the cores shared out. Decoding gains little from a second thread."""
        load = self.main.load
        if self._replicas or self._threads or load.device != "cpu":
            return []
        weights = (load.model.folder / "model.bin").stat().st_size
        each = weights * (1.3 if load.model.precision == "int8" else 2.6) + _WORKING_BYTES
        count = min(jobs, physical_cores(), _LARGEST_CREW, int(available_memory() * _MEMORY_SHARE / each))
        if count < 2:
            return []
        share = replace(load, threads=physical_cores() // count)
        return [Runner(share, self._environment, self.main.cache.budget_bytes // count) for _ in range(count)]

    def close(self) -> None:
        for runner in self.runners:
            runner.close()


def physical_cores() -> int:
    import psutil

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(psutil.cpu_count(logical=False) or allowed, allowed)
