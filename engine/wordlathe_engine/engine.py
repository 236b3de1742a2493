"""The engine's front door: one loaded model, and the tasks that run on it."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Self

from wordlathe_engine.backends.choice import foreseen_backend
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.models.library import Library
from wordlathe_engine.models.model import Model, Precision
from wordlathe_engine.models.text_files import read_profile
from wordlathe_engine.options import LOAD_OPTIONS, Situation, Values, review, validate
from wordlathe_engine.options.table import INT8_TYPES
from wordlathe_engine.progress import LOADING, Cancel, Work, finish
from wordlathe_engine.runner.pool import Pool
from wordlathe_engine.tasks import generate as generation
from wordlathe_engine.tasks.events import Event, Failed, Finished
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.lookahead import known_start
from wordlathe_engine.tasks.request import Request
from wordlathe_engine.tasks.run import Run
from wordlathe_engine.text.message import Message

_SHORTEST_CONTEXT = 512  # For a model that is too large to leave other programs their share.


class Engine:
    """Use it from one thread at a time, and close it. Any thread may stop a task by setting its `cancel`."""

    def __init__(self, library: Library | None = None) -> None:
        self.library = library or Library()
        self.loaded: LoadedModel | None = None
        self.pool: Pool | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def load(
        self,
        reference: str,
        settings: Values | None = None,
        *,
        cancel: Cancel | None = None,
        fetch: bool = True,
    ) -> Work[LoadedModel]:
        """Fetch and convert a model if need be, and load it. Does nothing if it is loaded already."""
        cancel = cancel or Cancel()
        settings = _with_defaults(settings or {})
        model = yield from self.install(reference, settings, cancel=cancel, fetch=fetch)
        if self.loaded and (self.loaded.model, self.loaded.settings) == (model, settings):
            return self.loaded
        yield LOADING
        loaded = self._start(model, settings, cancel)
        # Only now is it certain which back end runs it, and int8 may be judged otherwise there.
        if settings["compute_type"] == "auto" and loaded.backend != foreseen_backend(settings):
            judged = yield from self.library.prepare(
                model.name, cancel=cancel, fetch=False, backend=loaded.backend
            )
            return loaded if judged == model else self._start(judged, settings, cancel)
        return loaded

    def install(self, reference: str, settings: Values, *, cancel: Cancel, fetch: bool) -> Work[Model]:
        """The part of `load` that leaves the loaded model alone. Any thread may call it."""
        settings = _with_defaults(settings)
        precision, backend = precision_for(settings["compute_type"]), foreseen_backend(settings)
        return self.library.prepare(reference, precision, cancel=cancel, fetch=fetch, backend=backend)

    def has_loaded(self, name: str, settings: Values) -> bool:
        loaded = self.loaded
        return loaded is not None and (loaded.model.name, loaded.settings) == (name, _with_defaults(settings))

    def generate(self, request: Request, *, cancel: Cancel | None = None) -> Generator[Event]:
        """Yields `Started`, then `Text` as it is written, then `Finished`, also when it is cancelled."""
        return self.generate_batch([request.prompt], request, cancel=cancel)

    def generate_batch(
        self, prompts: Sequence[str | Sequence[Message]], like: Request, *, cancel: Cancel | None = None
    ) -> Generator[Event]:
        """Run several prompts with the options of `like`. They finish in any order: see `index`."""
        requests = [replace(like, prompt=prompt) for prompt in prompts]
        return generation.generate(*self.ready(), requests, cancel or Cancel())

    def generate_many(
        self, requests: Sequence[Request], *, cancel: Cancel | None = None
    ) -> Generator[Event | Failed]:
        """Requests with their own options and seeds. One that cannot run yields `Failed`, and no more."""
        return generation.generate_many(*self.ready(), requests, cancel or Cancel())

    def run(self, request: Request) -> Run:
        """`generate`, for when only the result matters."""
        (run,) = (event.run for event in self.generate(request) if isinstance(event, Finished))
        return run

    def replay(self, run: Run, *, cancel: Cancel | None = None) -> Generator[Event]:
        """Repeat a run on the loaded model, which must be the one that made it, and on the run's back end."""
        loaded, pool = self.ready()
        if (loaded.model.name, loaded.model.revision) != (run.model, run.revision):
            raise WordlatheError(
                f"This run was made by {run.model} at revision {run.revision}, and the loaded model is "
                f"{loaded.model.name} at revision {loaded.model.revision}.",
                "Load that model first.",
            )
        if run.backend != loaded.backend:
            return self._replay_elsewhere(run, {**loaded.settings, "backend": run.backend}, cancel)
        return generation.replay(loaded, pool, run, cancel or Cancel())

    def cache_use(self) -> tuple[int, int]:
        """The bytes that remembered prompts take, and may take. Any thread may ask."""
        backend = pool.main.backend if (pool := self.pool) else None
        return (backend.cached_bytes, backend.load.cache_bytes) if backend else (0, 0)

    def prepare(self, request: Request) -> None:
        """Begin reading, in the background, the part of a coming request that is known already.

        Returns at once. For a chat, pass the turns so far, without the user's next message.
        """
        loaded, pool = self.ready()
        pool.main.prepare(known_start(loaded, request))

    def close(self) -> None:
        """Unload the model and free all of its memory. The engine can load another afterwards."""
        if self.pool:
            self.pool.close()
        self.loaded = self.pool = None

    def ready(self) -> tuple[LoadedModel, Pool]:
        """What a task runs on."""
        if not (self.loaded and self.pool):
            raise UsageError("No model is loaded.", "Choose a model first.")
        return self.loaded, self.pool

    def _replay_elsewhere(self, run: Run, settings: Values, cancel: Cancel | None) -> Generator[Event]:
        with Engine(self.library) as other:
            finish(other.load(run.model, settings, cancel=cancel, fetch=False))
            yield from other.replay(run, cancel=cancel)

    def _start(self, model: Model, settings: Values, cancel: Cancel) -> LoadedModel:
        self.close()
        pool = self.pool = Pool(model, settings)
        try:
            text = read_profile(model)  # While the runner loads the weights.
            actual = pool.wait_until_loaded(cancel)
        except BaseException:
            self.close()
            raise
        backend = pool.main.backend
        self.loaded = LoadedModel(
            model=model,
            text=text,
            settings=settings,
            device=actual.device,
            compute_type=actual.compute_type,
            threads=pool.main.load.threads,
            has_vmap=(model.folder / "vmap.txt").exists(),
            notes=[*filter(None, (model.note, actual.note)), *review(settings, Situation()).notices()],
            backend=backend.name,
            tokens_in_memory=max(_SHORTEST_CONTEXT, backend.longest_fit(backend.load.memory_bytes)),
        )
        return self.loaded


def _with_defaults(settings: Values) -> Values:
    chosen, defaults = validate(settings), {option.name: option.default for option in LOAD_OPTIONS}
    if misplaced := sorted(chosen.keys() - defaults.keys()):
        raise UsageError(f"{misplaced[0]} is not a load option.", "Pass it with the request.")
    return defaults | chosen


def precision_for(compute_type: str) -> Precision | None:
    """Which stored weights a compute type runs on. None leaves it to the library."""
    return None if compute_type == "auto" else "int8" if compute_type in INT8_TYPES else "source"
