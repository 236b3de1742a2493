"""The runners of one loaded model: a process for each replica on each device.

Replicas are processes, not CTranslate2's own threads, because its seed is global to a process: seeding one
request would disturb another that is still sampling.
"""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace

from wordlathe_engine.backends.choice import why_not_step
from wordlathe_engine.backends.ctranslate2.cuda import UPDATE_DRIVER, has_driver, may_have_gpu
from wordlathe_engine.backends.ctranslate2.faults import GpuUnusable, NoGpu
from wordlathe_engine.backends.interface import BackendName, BackendUnusable, Load, Loaded
from wordlathe_engine.child import ChildDied
from wordlathe_engine.computer import physical_cores
from wordlathe_engine.errors import Cancelled, UsageError, WordlatheError
from wordlathe_engine.models.model import Model
from wordlathe_engine.models.sizes import available_memory, memory_budget
from wordlathe_engine.options import Values
from wordlathe_engine.progress import Cancel
from wordlathe_engine.runner.runner import Runner
from wordlathe_engine.runner.tuning import Tuning, tuning_for

type Job[T] = Callable[[Runner], Generator[T | None]]

LARGEST_CREW = 4
_WORKING_BYTES = 2 * 2**30  # The allocator's cache and attention state.
_MEMORY_SHARE = 0.7
_CACHE_SHARES = 6  # On a small computer, the context matters more than the cache.
_TURN_S = 0.01  # A runner that never pauses, as on a GPU, must not keep the others waiting.
# For a GPU newer than CTranslate2 the driver compiles every kernel at first use, which takes minutes.
_GPU_PATIENCE_S = 600


class Pool:
    def __init__(self, model: Model, settings: Values, tuning: Tuning | None = None) -> None:
        """`tuning` decides what `settings` leave to Auto. By default it is what was measured here."""
        self._model, self._settings = model, settings
        self._measured = tuning or tuning_for(model, settings["compute_type"])
        self._indices: list[int] = settings["device_index"]
        self._replicas: int = settings["inter_threads"]
        self._threads: int = settings["intra_threads"]
        self._untried = self._placements()
        self._try_next()

    @property
    def is_concurrent(self) -> bool:
        return self.main.backend.is_concurrent

    def wait_until_loaded(self, cancel: Cancel) -> Loaded:
        loaded = self._load_somewhere(cancel)
        is_auto, load = self.main.load.device == "auto", self.main.load
        # Restarts and replicas must land on what the user was told is in use.
        load = replace(load, device=loaded.device, compute_type=loaded.compute_type)
        if loaded.device == "cpu":
            self.main.settle(load)
            self.runners += [self._replica(load) for _ in range(1, self._replicas)]
            return loaded
        # Cached prompts live on the GPU, and using one copies it.
        share = loaded.gpu_bytes // (self._replicas or 1)
        cache_bytes = min(load.cache_bytes, loaded.free_gpu_bytes // (self._replicas or 1) // 3)
        self.main.settle(replace(load, cache_bytes=cache_bytes, memory_bytes=share * 9 // 10 - cache_bytes))
        return replace(loaded, note=" ".join(filter(None, [loaded.note, *self._fill_gpus(is_auto, cancel)])))

    def spread[T](self, jobs: Iterable[Job[T]], is_long: bool = False) -> Generator[T]:
        """Run the jobs, each on the first free runner, yielding what they yield as it comes.

        `is_long` says that they take long enough, several seconds, to repay starting more processes.
        """
        waiting = deque(jobs)
        crew = self._crew(len(waiting)) if is_long else []
        free = deque(crew or self.runners)
        running: dict[Runner, Generator[T | None]] = {}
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

    def _placements(self) -> list[tuple[BackendName, str]]:
        """The back ends and devices to try, in order."""
        backend, device = self._settings["backend"], self._settings["device"]
        obstacle = (
            why_not_step(self._model, self._settings["compute_type"]) if backend != "ctranslate2" else "-"
        )
        if backend == "step":
            if obstacle := "it runs only on the CPU" if device == "cuda" else obstacle:
                raise UsageError(f"The step back end cannot be used: {obstacle}.", "Set backend to auto.")
            return [("step", "cpu")]
        if device == "cuda":
            return [("ctranslate2", "cuda")]
        placements: list[tuple[BackendName, str]] = []
        if device == "auto" and may_have_gpu():
            placements.append(("ctranslate2", "auto"))
        if not obstacle and self._measured.library != "ctranslate2":
            placements.append(("step", "cpu"))
        return [*placements, ("ctranslate2", "cpu")]

    def _try_next(self) -> None:
        (backend, device), settings = self._untried.pop(0), self._settings
        self.tuning = self._measured if (self._measured.library or "ctranslate2") == backend else Tuning()
        shared_out = max(1, physical_cores() // (self._replicas or 1))
        threads = self._threads or (self._replicas <= 1 and self.tuning.threads) or shared_out
        memory = memory_budget() // (self._replicas or 1)
        cache = min(settings["prompt_cache_mb"] * 2**20, memory // _CACHE_SHARES)
        load = Load(
            self._model,
            backend,
            device,
            self._indices[0],
            settings["compute_type"],
            threads,
            cache,
            memory - cache,
        )
        self.main = Runner(load, self.tuning.environment())
        self.runners = [self.main]
        self.main.start()

    def _load_somewhere(self, cancel: Cancel) -> Loaded:
        note = ""
        while True:
            try:
                loaded = _load(self.main, cancel)
                return replace(loaded, note=note) if note else loaded
            except Cancelled:
                raise
            except WordlatheError as problem:
                if not (isinstance(problem, BackendUnusable) and self._untried):
                    raise WordlatheError(str(problem), note) if note else problem from None
                if not isinstance(problem, GpuUnusable):
                    note = f"{note} The step back end is not in use. {problem.cause}".strip()
                elif not isinstance(problem, NoGpu):
                    note = f"The GPU is not in use. {problem}"
            self.main.close()
            self._try_next()

    def _replica(self, load: Load, cache_bytes: int = 0) -> Runner:
        return Runner(replace(load, cache_bytes=cache_bytes), self.tuning.environment())

    def _fill_gpus(self, is_auto: bool, cancel: Cancel) -> list[str]:
        """Load the other replicas now and in turn: each needs its own warm-up, in the memory that is left."""
        problems: dict[int, str] = {}
        for index in (self._indices * (self._replicas or 1))[1:]:
            if index in problems:
                continue
            load = replace(self.main.load, device_index=index)
            runner = self._replica(replace(load, device="auto" if is_auto else "cuda"))
            self.runners.append(runner)
            try:
                _load(runner, cancel)
                runner.settle(replace(load, cache_bytes=0))
            except GpuUnusable as problem:
                if not is_auto:
                    raise
                self.runners.pop().close()
                problems[index] = f"A replica on GPU {index} is not in use. {problem}"
        return list(problems.values())

    def _crew(self, jobs: int) -> list[Runner]:
        """Runners for one task, with the cores shared out. CTranslate2 gains little from a second thread."""
        load = self.main.load
        if self._replicas or self._threads or load.device != "cpu" or self.is_concurrent:
            return []
        count = min(
            jobs, physical_cores(), self.tuning.replicas or LARGEST_CREW, room_for_replicas(load.model)
        )
        if count < 2:
            return []
        share = replace(load, threads=physical_cores() // count)
        return [self._replica(share, load.cache_bytes // count) for _ in range(count)]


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
        if load.backend == "step":
            raise BackendUnusable(death.cause, death.next_step) from None
        if load.device != "cpu" and has_driver():
            raise GpuUnusable(f"Starting CUDA crashed. {death.cause}", UPDATE_DRIVER) from None
        raise
    assert runner.loaded
    return runner.loaded
