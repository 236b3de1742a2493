"""Sharing one engine between threads, such as the window's and the server's."""

import threading
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass
from typing import Any

from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.options import Values
from wordlathe_engine.progress import Cancel, finish
from wordlathe_engine.tasks.events import Event
from wordlathe_engine.tasks.request import Request

_POLL_S = 0.02


@dataclass(eq=False)
class _Job:
    owner: Hashable
    cancel: Cancel
    model: str | None
    settings: Values | None
    is_shared: bool = False
    """Its model is loaded, and takes other jobs at the same time."""


class Scheduler:
    """Jobs start in the order that they came, each on its caller's thread.

    Jobs for the loaded model run together where its back end can batch them. Any other job waits until it has
    the engine to itself, so no model is swapped in the middle of a job.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._jobs: list[_Job] = []
        self._changed = threading.Condition()

    def run(
        self,
        task: Callable[[], Any],
        *,
        owner: Hashable,
        cancel: Cancel,
        model: str | None = None,
        settings: Values | None = None,
    ) -> Generator[Any, None, Any]:
        """Wait, then call `task`. If it returns a generator, yield from that.

        An installed `model` is loaded first, and the task must leave it loaded; without `settings`, any
        will do. With no `model`, the task has the engine to itself.
        """
        job = _Job(owner, cancel, model, settings)
        with self._changed:
            self._jobs.append(job)
        try:
            self._wait(job)
            if model is not None and not job.is_shared:
                if not self._is_loaded(job):
                    finish(self.engine.load(model, settings, cancel=cancel, fetch=False))
                with self._changed:
                    job.is_shared = self.engine.ready()[1].is_concurrent
                    self._changed.notify_all()
            outcome = task()
            return (yield from outcome) if isinstance(outcome, Generator) else outcome
        finally:
            with self._changed:
                self._jobs.remove(job)
                self._changed.notify_all()

    def generate(
        self, model: str, request: Request, *, owner: Hashable, cancel: Cancel, settings: Values | None = None
    ) -> Generator[Event]:
        """Raises `Cancelled` if it is cancelled while it waits."""
        return self.run(
            lambda: self.engine.generate(request, cancel=cancel),
            owner=owner,
            cancel=cancel,
            model=model,
            settings=settings,
        )

    def cancel(self, owner: Hashable) -> None:
        with self._changed:
            for job in self._jobs:
                if job.owner == owner:
                    job.cancel.set()

    def count(self, owner: Hashable) -> int:
        """Its jobs that are waiting or running."""
        with self._changed:
            return sum(job.owner == owner for job in self._jobs)

    def _wait(self, job: _Job) -> None:
        with self._changed:
            while not job.cancel.is_set():
                ahead = self._jobs[: self._jobs.index(job)]
                joins = bool(ahead) and all(other.is_shared for other in ahead) and self._is_loaded(job)
                if joins or not ahead:
                    job.is_shared = joins
                    self._changed.notify_all()
                    return
                self._changed.wait(_POLL_S)
        raise Cancelled

    def _is_loaded(self, job: _Job) -> bool:
        if job.model is None or (loaded := self.engine.loaded) is None:
            return False
        return self.engine.has_loaded(job.model, loaded.settings if job.settings is None else job.settings)
