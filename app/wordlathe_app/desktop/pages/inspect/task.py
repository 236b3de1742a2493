"""The background work of the page's views, with its progress and its errors shown in place."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.bridge import Job, Lane
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.models.pace import Pace
from wordlathe_engine.progress import Cancel, Progress


class Task(QObject):
    """A place for one job. Starting another drops the one before."""

    changed = Signal()

    def __init__(self, page: DocumentPage, lane: Lane) -> None:
        super().__init__(page)
        self._page, self._lane = page, lane
        self._job: Job | None = None
        self._pace = Pace()
        self._error = ""

    @property
    def is_running(self) -> bool:
        return self._job is not None

    def start(self, work: Callable[[Cancel], Any], on_result: Callable[[Any], object]) -> None:
        def finish(result: object) -> None:
            self._end()
            if self._error and self._page.banner.message.text() == self._error:
                self._page.banner.hide()
            on_result(result)

        self.drop()
        workbench, job = self._page.workbench, Job(self._lane, work, self._report, finish, self._fail)
        self._job = workbench.models.run(job) if self._lane == "model" else workbench.bridge.start(job)
        if self._lane == "model":
            workbench.status.emit("Waiting for the model…")
        self.changed.emit()

    def stop(self) -> None:
        if job := self._job:
            self._page.workbench.models.stop(job)
            if not job.has_started:  # It is queued behind other work, which may take long.
                job.drop()
                self._fail(Cancelled())

    def drop(self) -> None:
        if self._job:
            self._job.drop()
            self._end()

    def _report(self, events: list[Progress]) -> None:
        self._pace.update(events[-1])
        self._page.workbench.status.emit(f"{events[-1].stage}… {self._pace.describe()}")

    def _fail(self, error: WordlatheError) -> None:
        self._end()
        workbench = self._page.workbench
        if isinstance(error, Cancelled):
            workbench.status.emit("Stopped by you")
            return
        self._error = str(error)
        if self._lane == "model" and workbench.models.loaded is None:
            self._page.banner.show_error(
                error, "Choose a model", lambda: workbench.page_wanted.emit("models", "")
            )
        else:
            self._page.show_error(error)

    def _end(self) -> None:
        self._job = None
        if self._lane != "light":
            self._page.workbench.status.emit("")
        self.changed.emit()
