"""Running a sweep."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QStackedWidget

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.pages.compare.form import Form
from wordlathe_app.desktop.pages.compare.results import Results
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.widgets.basics import L, M, button, column, restyle, scrolling, shortcut
from wordlathe_app.desktop.widgets.empty_state import EmptyState
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.comparison.running import CellEnded, CellText, SweepEvent, run_sweep
from wordlathe_engine.comparison.sweep import Sweep, presets_named_by
from wordlathe_engine.comparison.table import Table
from wordlathe_engine.errors import Cancelled, UsageError, WordlatheError
from wordlathe_engine.history.records import Contents, title_from
from wordlathe_engine.models.pace import Pace
from wordlathe_engine.progress import Progress
from wordlathe_engine.text.limits import check_prompt

_MOST_NOTICES = 3  # Reading a cell shows all of its own.
_LEAST_RESULTS_HEIGHT = 240
_EXAMPLE = "The best thing about living by the sea is"


class ComparePage(DocumentPage):
    kind = "compare"
    runs_batches = True

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.table: Table | None = None
        self._job: Job | None = None
        self._pace = Pace()
        self.form = form = Form(workbench)
        self.results = Results(self)
        self._middle = QStackedWidget()
        explanation = (
            "Type a prompt or drop a file of them, choose what to vary, and run. "
            "Whatever is not varied comes from the options panel."
        )
        example = button("Try four temperatures", self._try_example)
        self._middle.addWidget(scrolling(EmptyState("See which setting is better", explanation, example)))
        self._middle.addWidget(self.results)
        self._middle.setMinimumHeight(_LEAST_RESULTS_HEIGHT)
        self.setLayout(column(form, self.banner, self._middle, margins=(L, M, L, M), grow=self._middle))
        self.setFocusProxy(form)
        self.setAcceptDrops(True)
        form.run.clicked.connect(self.run)
        form.stop.clicked.connect(self.stop)
        form.failed.connect(self.show_error)
        form.changed.connect(self.touch)
        form.changed.connect(self._show_state)
        self.results.baseline_changed.connect(self.touch)
        shortcut("Ctrl+Return", self, self.run)
        self._show_state()

    @property
    def is_running(self) -> bool:
        return self._job is not None

    def run(self) -> None:
        loaded = self.workbench.models.loaded
        if self._job:
            return
        try:
            if loaded is None:
                raise UsageError("No model is loaded yet.")
            sweep = self.form.sweep(loaded.model.name)
            check_prompt(sweep.cases[0].prompt)
        except UsageError as error:
            self.show_error(error)
            return
        task = Job(
            "light",
            lambda _: replace(sweep, presets=presets_named_by(sweep.axes)),
            on_result=self._begin,
            on_error=self._end,
        )
        self._job = self.workbench.bridge.start(task)
        self._show_state()

    def stop(self) -> None:
        if self._job:
            self._job.drop()
            self._end(Cancelled())

    def take_text(self, text: str) -> None:
        self.open()
        self.form.prompt.setPlainText(text)

    def is_blank(self) -> bool:
        return self.table is None and self.form.prompt.document().isEmpty()

    def describe(self) -> tuple[str, dict[str, Any]]:
        title = title_from(self.table.sweep.cases[0].prompt) if self.table else ""
        return title, {"draft": self.form.draft(), **(self.table.state() if self.table else {})}

    def show_contents(self, contents: Contents) -> None:
        if self._job:
            self._job.drop()
        state, self._job = contents.document.state, None
        self._show_table(Table.from_history(state, contents.parts) if "sweep" in state else None)
        self.form.restore(state.get("draft", {}), self.table.sweep if self.table else None)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted([url.isLocalFile() for url in event.mimeData().urls()] == [True])

    def dropEvent(self, event: QDropEvent) -> None:
        self.form.open_file(Path(event.mimeData().urls()[0].toLocalFile()))

    def _begin(self, sweep: Sweep) -> None:
        if self.table:  # The earlier sweep stays in history as it was.
            draft = self.form.draft()
            self.open()
            self.form.restore(draft, sweep)
        table, engine = Table(sweep), self.workbench.models.engine
        self._show_table(table)
        self.touch(*table.case_parts())
        self.save()
        job = Job("model", lambda cancel: run_sweep(engine, sweep, cancel), self._take, self._end, self._end)
        self._job = self.workbench.models.run(job)
        self._take([])
        self._show_state()

    def _take(self, events: list[SweepEvent]) -> None:
        table, cells = self.table, self.results.grid.cells
        assert table and cells
        for event in events:
            if isinstance(event, CellText):
                cells.streaming[event.cell] = cells.streaming.get(event.cell, "") + event.text
            elif isinstance(event, CellEnded):
                cells.streaming.pop(event.cell, None)
                self.touch(table.add(event, self.record(event.run) if event.run else None))
        self.results.refresh()
        if events and isinstance(events[-1], Progress):
            self.banner.show_progress("Another model", events[-1], self.stop)
        else:
            self.banner.hide()
            self._pace.update(Progress("", len(table.results), table.sweep.size))
            self.workbench.status.emit(
                f"{len(table.results):,} of {table.sweep.size:,} cells · {self._pace.describe()}"
            )

    def _end(self, error: WordlatheError | None) -> None:
        self._job = None
        self.banner.hide()
        if error and not isinstance(error, Cancelled):
            self.show_error(error)
        if self.table and (cells := self.results.grid.cells):
            cells.streaming.clear()
            self.results.refresh()
            notices = dict.fromkeys(each for result in self.table.results.values() for each in result.notices)
            if not error and (text := self.worth_showing(list(notices)[:_MOST_NOTICES])):
                self.banner.show_notice(text)
            done, size = len(self.table.results), self.table.sweep.size
            self.workbench.status.emit(
                f"{size:,} cells done" if done == size else f"Stopped; {done:,} of {size:,} cells kept"
            )
        self.leave()
        self._show_state()

    def _show_table(self, table: Table | None) -> None:
        self.table = table
        self._middle.setCurrentIndex(table is not None)
        if table:
            self.results.show_table(table)

    def _try_example(self) -> None:
        self.form.restore({"prompt": _EXAMPLE})
        self.run()

    def _show_state(self) -> None:
        form = self.form
        form.run.setVisible(not self.is_running)
        form.stop.setVisible(self.is_running)
        try:
            size = form.sweep("").size
            note, role = f"{size:,} cell{'s' * (size > 1)}", "small"
        except UsageError as error:
            note, role = error.cause, "danger"
        form.size_note.setText(note)
        restyle(form.size_note, "role", role)
