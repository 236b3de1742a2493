"""Saving a command's work to history as it happens."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from wordlathe_app.cli.output import notify
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history import Contents, Document, History, Part
from wordlathe_engine.records import DamagedRecord
from wordlathe_engine.tasks import Run


class Recorder:
    """One command's entry. A history that cannot be written is reported once, and never costs the result."""

    def __init__(
        self, history: History | None, document: Document, job: str = "", restart: bool = False
    ) -> None:
        """`job` describes the work, so that a command that was cut short can carry on in the same entry."""
        self._history, self._job = history, job
        self._is_marked = False
        self.document = document
        self.earlier: Contents | None = None
        """What the same job saved before it was cut short."""
        if job:
            self._use(self._abandon if restart else self._resume)

    @property
    def id(self) -> str | None:
        return self.document.id if self._history else None

    def save(
        self,
        parts: Iterable[Part] = (),
        runs: Mapping[str, Run] | None = None,
        state: dict[str, Any] | None = None,
    ) -> None:
        state = self.document.state if state is None else state
        self.document = replace(self.document, state=state, updated=time.time())
        self._use(lambda history: history.save(Contents(self.document, list(parts), dict(runs or {}))))
        if self._job and not self._is_marked:
            self._mark(self._job)

    def finish(self) -> None:
        """The same job will now start afresh."""
        if self._is_marked:
            self._mark(None)

    def _resume(self, history: History) -> None:
        if id := history.unfinished(self.document.kind, self._job):
            try:
                self.earlier = history.read(id)
            except DamagedRecord as error:
                notify(f"{error.cause} Starting afresh.")
                history.set_job(id, None)
            else:
                self.document, self._is_marked = self.earlier.document, True

    def _abandon(self, history: History) -> None:
        while id := history.unfinished(self.document.kind, self._job):
            history.set_job(id, None)

    def _mark(self, job: str | None) -> None:
        self._is_marked = True
        self._use(lambda history: history.set_job(self.document.id, job))

    def _use(self, action: Callable[[History], object]) -> None:
        try:
            if self._history:
                action(self._history)
        except WordlatheError as error:
            self._history = None
            notify(str(error))
