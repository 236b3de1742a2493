"""Running the page's sweep or search: its cells are shown and saved as they come."""

import time
from collections.abc import Generator, Mapping

from PySide6.QtCore import QObject

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.compare.results import CompareResults
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_engine.comparison import (
    Cell,
    CellEnded,
    CellText,
    Loading,
    ResultTable,
    SearchEvent,
    SearchState,
    Sweep,
    reusable_runs,
    run_search,
    run_sweep,
    stored,
)
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.history import History
from wordlathe_engine.models import Pace
from wordlathe_engine.progress import Cancel, Progress
from wordlathe_engine.tasks import Run

_MOST_NOTICES = 3  # Reading a cell shows all of its own.


class Running(QObject):
    def __init__(self, page: DocumentPage, results: CompareResults) -> None:
        super().__init__(page)
        self._page, self._results, self._workbench = page, results, page.workbench
        self._pace, self._is_loading = Pace(), False
        self.job = JobSlot(page.workbench, self)
        self.job.failed.connect(page.show_error)
        self.job.stopped.connect(self._end)

    def has_model(self) -> bool:
        """Says so if there is none, and none on its way."""
        if not self._workbench.models.upcoming:
            self._page.show_error(UsageError("No model is loaded yet."))
        return bool(self._workbench.models.upcoming)

    def start_after(self, sweep: Sweep, earlier: ResultTable, earlier_id: str) -> None:
        """Without running again what the sweep before it has."""

        def read(_: object) -> dict[Cell, Run]:
            with History() as history:
                return reusable_runs(sweep, earlier, history.read(earlier_id).runs)

        self.job.start("disk", read, on_result=self.start, on_error=lambda _: self.start())

    def start(self, known: Mapping[Cell, Run] | None = None) -> None:
        """The cells that are missing, as the sweep was made, whatever the form and the panel say now."""
        if self._results.table is None or self.job.is_running or not self.has_model():
            return
        table, engine = self._results.table.copy(), self._workbench.models.engine

        def task(cancel: Cancel) -> Generator[SearchEvent]:
            if table.search:
                return run_search(engine, table, cancel, known)
            return run_sweep(engine, table.sweep, cancel, table.remaining(), known)

        self.job.start("model", task, on_events=self._take, on_result=self._end, on_error=self._end)
        self._pace, self._results.leaderboard.began = Pace(), time.monotonic()
        self._take([])

    def stop(self) -> None:
        if self.job.is_running:
            self.drop()
            self._end()

    def drop(self) -> None:
        self.job.drop()
        self._results.leaderboard.began = None

    def offer_to_carry_on(self, table: ResultTable) -> None:
        done = f"{len(table.results):,}" + f" of {table.sweep.size:,}" * (not table.search)
        self._page.banner.show_notice(f"This was stopped after {done} cells.", "Carry on", self.start)

    def _take(self, events: list[SearchEvent]) -> None:
        page, table, cells = self._page, self._results.table, self._results.grid.cells
        assert table and cells
        for event in events:
            if isinstance(event, CellText):
                cells.streaming[event.cell] = cells.streaming.get(event.cell, "") + event.text
            elif isinstance(event, CellEnded):
                cells.streaming.pop(event.cell, None)
                table.add(event, page.record(event.run) if event.run else None)
                page.touch(stored.cell_part(table, event.cell))
            elif isinstance(event, SearchState):
                table.search = event
                cells.streaming.clear()
                page.touch()
        self._results.follow()
        if events and isinstance(last := events[-1], Loading):
            page.banner.show_progress(last.model, last.progress, self.stop)
            self._is_loading = True
            return
        if self._is_loading or not events:
            self._is_loading = False
            page.banner.hide()
        done, size = len(table.results), table.sweep.size
        self._pace.update(Progress("", done, size))
        self._workbench.status.emit(
            f"{table.search.stage or 'Searching'} · {done:,} cells run"
            if table.search
            else f"{done:,} of {size:,} cells · {self._pace.describe()}"
        )

    def _end(self, error: WordlatheError | None = None) -> None:
        page, table, cells = self._page, self._results.table, self._results.grid.cells
        page.banner.hide()
        self._results.leaderboard.began = None
        if table and cells:
            cells.streaming.clear()
            self._results.refresh()
            done = len(table.results)
            self._workbench.status.emit(
                f"{done:,} cells done" if table.is_complete else f"Stopped; {done:,} cells kept"
            )
            if error:
                page.banner.show_error(error, "Carry on", self.start)
            elif not table.is_complete:
                self.offer_to_carry_on(table)
            elif text := page.worth_showing(table.notices()[:_MOST_NOTICES]):
                page.banner.show_notice(text)
        page.leave()
