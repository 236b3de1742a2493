"""The place where a page or a view keeps its running job."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.bridge import Job, Lane, ignore
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.progress import Cancel


class JobSlot(QObject):
    """It holds one job at a time, and is empty again by the time that it tells of the job's end."""

    changed = Signal()
    """A job has started or is gone, for whatever reason. It comes last, so buttons can follow it alone."""
    failed = Signal(object)
    """The error of a job that has no `on_error`. Never `Cancelled`."""
    stopped = Signal()
    """The job was cancelled before it had a result."""

    def __init__(self, workbench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._workbench = workbench
        self._held = held = list[Job]()
        # Once its owner is gone, such as a dialog that has closed, the callbacks would meet deleted widgets.
        self.destroyed.connect(lambda: _drop_all(held))

    @property
    def is_running(self) -> bool:
        return self._job is not None

    @property
    def is_stopping(self) -> bool:
        return self._job is not None and self._job.cancel.is_set()

    @property
    def _job(self) -> Job | None:
        return self._held[0] if self._held else None

    def start(
        self,
        lane: Lane,
        task: Callable[[Cancel], Any],
        *,
        on_events: Callable[[list[Any]], object] = ignore,
        on_result: Callable[[Any], object] = ignore,
        on_error: Callable[[WordlatheError], object] | None = None,
    ) -> Job:
        """Drops the job before it. In the "model" lane, it waits for a model that is on its way."""

        def end(tell: Callable[..., object], *outcome: object) -> None:
            self._held.clear()
            tell(*outcome)
            self.changed.emit()

        def fail(error: WordlatheError) -> None:
            if isinstance(error, Cancelled):
                end(self.stopped.emit)
            else:
                end(on_error or self.failed.emit, error)

        if self._job:
            self._job.drop()
        job = Job(lane, task, on_events, lambda result: end(on_result, result), fail)
        self._held[:] = [job]
        (self._workbench.models.run if lane == "model" else self._workbench.bridge.start)(job)
        self.changed.emit()
        return job

    def stop(self) -> None:
        """End it in good order: what it has yet to say, such as the text so far, still arrives."""
        if job := self._job:
            self._workbench.models.stop(job)
            if not job.has_started and job.on_error:  # It is queued behind other work, which may take long.
                job.drop()
                job.on_error(Cancelled())

    def drop(self, *, let_finish: bool = False) -> None:
        """Cancel it and hear no more of it. `let_finish` is for work that costs more to stop than to end."""
        if job := self._job:
            self._held.clear()
            job.dropped = True
            if not (let_finish and job.has_started):
                job.cancel.set()
            self.changed.emit()


def _drop_all(jobs: list[Job]) -> None:
    for job in jobs:
        job.drop()
