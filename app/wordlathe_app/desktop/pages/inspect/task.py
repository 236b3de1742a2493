"""The background work of the page's views, with its progress and its errors shown in place."""

from collections.abc import Callable
from typing import Any

from wordlathe_app.desktop.bridge import Lane
from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models import Pace
from wordlathe_engine.progress import Cancel, Progress


class Task:
    """Starting another job drops the one before."""

    def __init__(self, page: DocumentPage, lane: Lane) -> None:
        self._page, self._lane, self._status = page, lane, page.workbench.status
        self._slot = JobSlot(page.workbench, page)
        self._pace = Pace()
        self._error = ""
        self.changed, self.stop = self._slot.changed, self._slot.stop
        self._slot.stopped.connect(lambda: self._status.emit("Stopped by you"))

    @property
    def is_running(self) -> bool:
        return self._slot.is_running

    def start(self, work: Callable[[Cancel], Any], on_result: Callable[[Any], object]) -> None:
        def finish(result: object) -> None:
            self._clear_status()
            if self._error and self._page.banner.message.text() == self._error:
                self._page.banner.hide()
            on_result(result)

        self._slot.start(self._lane, work, on_events=self._report, on_result=finish, on_error=self._fail)
        if self._lane == "model":
            self._status.emit("Waiting for the model…")

    def drop(self) -> None:
        if self.is_running:
            self._clear_status()
            self._slot.drop()

    def _report(self, events: list[Progress]) -> None:
        self._pace.update(events[-1])
        self._status.emit(f"{events[-1].stage}… {self._pace.describe()}")

    def _fail(self, error: WordlatheError) -> None:
        self._clear_status()
        self._error, workbench = str(error), self._page.workbench
        if self._lane == "model" and workbench.models.loaded is None:
            self._page.banner.show_error(
                error, "Choose a model", lambda: workbench.page_wanted.emit("models", "")
            )
        else:
            self._page.show_error(error)

    def _clear_status(self) -> None:
        if self._lane != "light":
            self._status.emit("")
