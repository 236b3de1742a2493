"""The runners of one loaded model: a process for each replica on each device.

Replicas are processes, not CTranslate2's own threads, because its seed is global to a process: seeding one
request would disturb another that is still sampling.
"""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from typing import TypeVar

from wordlathe_engine.child import ChildDied
from wordlathe_engine.computer import physical_cores
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.models.model import Model
from wordlathe_engine.models.ready_made import count_parameters
from wordlathe_engine.models.sizes import available_memory
from wordlathe_engine.options import Values
from wordlathe_engine.progress import Cancel, finish
from wordlathe_engine.runner.cuda import UPDATE_DRIVER, free_gpu_bytes, has_driver
from wordlathe_engine.runner.faults import GpuUnusable
from wordlathe_engine.runner.protocol import Errand, Load, Loaded
from wordlathe_engine.runner.runner import Runner
from wordlathe_engine.runner.tuning import Tuning, tuning_for

T = TypeVar("T")
Job = Callable[[Runner], Generator[T | None, None, None]]

LARGEST_CREW = 4
_WORKING_BYTES = 2 * 2**30  # The allocator's cache and attention state.
_MEMORY_SHARE = 0.7
_TURN_S = 0.01  # A runner that never pauses, as on a GPU, must not keep the others waiting.
# For a GPU newer than CTranslate2 the driver compiles every kernel at first use, which takes minutes.
_GPU_PATIENCE_S = 600


class Pool:
    is_concurrent = False

    def __init__(self, model: Model, settings: Values, tuning: Tuning | None = None) -> None:
        """`tuning` decides what `settings` leave to Auto. By default it is what was measured here."""
        self.tuning = tuning or tuning_for(model, settings["compute_type"])
        self._indices: list[int] = settings["device_index"]
        self._replicas: int = settings["inter_threads"]
        self._threads: int = settings["intra_threads"]
        shared_out = max(1, physical_cores() // (self._replicas or 1))
        threads = self._threads or (self._replicas <= 1 and self.tuning.threads) or shared_out
        self._environment = self.tuning.environment()
        load = Load(model, settings["device"], self._indices[0], settings["compute_type"], threads)
        self.main = Runner(load, self._environment, settings["prompt_cache_mb"] * 2**20)
        self.runners = [self.main]
        self.main.start()

    def wait_until_loaded(self, cancel: Cancel) -> Loaded:
        is_auto = self.main.load.device == "auto"
        try:
            loaded = _load(self.main, cancel)
        except GpuUnusable as problem:
            if not is_auto:
                raise
            loaded = self._fall_back(problem, cancel)
        # Restarts and replicas must land on what the user was told is in use.
        load = self.main.load = replace(
            self.main.load, device=loaded.device, compute_type=loaded.compute_type
        )
        if loaded.device == "cpu":
            self.runners += [Runner(load, self._environment, 0) for _ in range(1, self._replicas)]
            return loaded
        notes = [loaded.note, *self._fill_gpus(is_auto, cancel)]
        free = finish(self.main.ask(Errand(free_gpu_bytes, (load.device_index,))))
        # Cached prompts live on the GPU, and using one copies it.
        self.main.cache.budget_bytes = min(self.main.cache.budget_bytes, free // 3)
        return replace(loaded, note=" ".join(filter(None, notes)))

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
                    turn_ends = time.monotonic() + _TURN_S
                    for item in job:
                        if item is not None:
                            yield item
                        if item is None or time.monotonic() > turn_ends:
                            break
                    else:
                        del running[runner]
                        free.appendleft(runner)
        finally:
            for job in running.values():
                job.close()
            for runner in crew:
                runner.close()

    def close(self) -> None:
        for runner in self.runners:
            runner.close()

    def _fall_back(self, problem: GpuUnusable, cancel: Cancel) -> Loaded:
        self.main.close()
        self.main.load = replace(self.main.load, device="cpu")
        note = f"The GPU is not in use. {problem}"
        try:
            return replace(_load(self.main, cancel), note=note)
        except Cancelled:
            raise
        except WordlatheError as error:
            raise WordlatheError(str(error), note) from error

    def _fill_gpus(self, is_auto: bool, cancel: Cancel) -> list[str]:
        """Load the other replicas now and in turn: each needs its own warm-up, in the memory that is left."""
        problems: dict[int, str] = {}
        for index in (self._indices * (self._replicas or 1))[1:]:
            if index in problems:
                continue
            load = replace(self.main.load, device_index=index)
            runner = Runner(replace(load, device="auto" if is_auto else "cuda"), self._environment, 0)
            self.runners.append(runner)
            try:
                _load(runner, cancel)
                runner.load = load
            except GpuUnusable as problem:
                if not is_auto:
                    raise
                self.runners.pop().close()
                problems[index] = f"A replica on GPU {index} is not in use. {problem}"
        return list(problems.values())

    def _crew(self, jobs: int) -> list[Runner]:
        """Runners for one task, with the cores shared out. Decoding gains little from a second thread."""
        load = self.main.load
        if self._replicas or self._threads or load.device != "cpu":
            return []
        count = min(
            jobs, physical_cores(), self.tuning.replicas or LARGEST_CREW, room_for_replicas(load.model)
        )
        if count < 2:
            return []
        share = replace(load, threads=physical_cores() // count)
        return [Runner(share, self._environment, self.main.cache.budget_bytes // count) for _ in range(count)]


def room_for_replicas(model: Model) -> int:
    """How many more copies fit in the main memory that is free now."""
    each = model.weights_bytes * (1.3 if model.precision == "int8" else 2.6) + _WORKING_BYTES
    return int(available_memory() * _MEMORY_SHARE / each)


def _load(runner: Runner, cancel: Cancel) -> Loaded:
    """Wait for the model, and put a crash or a hang down to its files, to the GPU or to neither."""
    load, deadline = runner.load, time.monotonic() + _GPU_PATIENCE_S
    try:
        for _ in runner.ready():
            if cancel.is_set():
                raise Cancelled
            if time.monotonic() > deadline:
                if load.device != "cpu" and has_driver():
                    raise GpuUnusable("The GPU stopped answering while the model was loading.", UPDATE_DRIVER)
                deadline = float("inf")
    except ChildDied as death:
        count_parameters(load.model.folder)
        if load.device != "cpu" and has_driver():
            raise GpuUnusable(f"Starting CUDA crashed. {death.cause}", UPDATE_DRIVER) from None
        raise
    assert runner.loaded
    return runner.loaded
