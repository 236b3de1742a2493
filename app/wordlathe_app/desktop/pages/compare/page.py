"""Running a sweep, or a search for the best settings."""

import time
from collections.abc import Callable, Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtGui import QDragEnterEvent, QDropEvent

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.compare import examples
from wordlathe_app.desktop.pages.compare.draft import CASES_AS_RUN, Draft, cases_part, draft_from
from wordlathe_app.desktop.pages.compare.form import Form
from wordlathe_app.desktop.pages.compare.preview import Preview
from wordlathe_app.desktop.pages.compare.results import Results
from wordlathe_app.desktop.pages.compare.search_dialog import ask_about_search
from wordlathe_app.desktop.pages.compare.toolbar import Toolbar
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.widgets.basics import XS, L, M, button, column, scrolling, shortcut
from wordlathe_app.desktop.widgets.dialogs import dialog
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.comparison import stored
from wordlathe_engine.comparison.axes import Axis
from wordlathe_engine.comparison.reuse import reusable_runs
from wordlathe_engine.comparison.running import CellEnded, CellText, Loading, run_sweep
from wordlathe_engine.comparison.search import SearchEvent, run_search
from wordlathe_engine.comparison.search_space import DEFAULT_BUDGET_S, as_search, suggestions
from wordlathe_engine.comparison.sweep import Cell, Setting, Sweep
from wordlathe_engine.comparison.table import SearchState, Table
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.history.records import Contents
from wordlathe_engine.history.store import History
from wordlathe_engine.models.pace import Pace
from wordlathe_engine.options.presets import Preset
from wordlathe_engine.progress import Cancel, Progress
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.run import Run
from wordlathe_engine.text.message import Message

_MOST_NOTICES = 3  # Reading a cell shows all of its own.


class ComparePage(DocumentPage):
    kind = "compare"
    runs_batches = True

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.table: Table | None = None
        self._job, self._planning = JobSlot(workbench, self), JobSlot(workbench, self)
        self._pace = Pace()
        self._keeps_form = False
        links = (
            button("Try four temperatures", self._try_temperatures, "link"),
            button("Try sorting tickets", self._try_tickets, "link"),
        )
        self.form = form = Form(workbench, *links)
        self.results = Results(self, scrolling(form))
        self.toolbar = bar = Toolbar(self.results.buttons)
        self.setLayout(column(self.banner, self.results, bar, margins=(L, XS, L, M), grow=self.results))
        self.setAcceptDrops(True)
        bar.run.clicked.connect(self.run)
        bar.stop.clicked.connect(self.stop)
        bar.search.clicked.connect(self.find_best)
        shortcut("Ctrl+Return", self, self.run)
        form.preview.clicked.connect(self._preview)
        form.failed.connect(self.show_error)
        form.changed.connect(self.touch)
        form.changed.connect(self._plan_ahead)
        form.cases.cases_changed.connect(lambda: self.touch(cases_part(form.cases.table)))
        form.cases.arrived.connect(self.results.show_setup)
        self.results.baseline_changed.connect(self.touch)
        self.results.adopted.connect(self._adopt_prompt)
        self.results.tabs.currentChanged.connect(self._show_state)
        self._job.changed.connect(self._show_state)
        self._job.failed.connect(self.show_error)
        self._job.stopped.connect(self._end)
        workbench.preset_chosen.connect(self._follow_preset)
        self._show_table(None)
        self._plan_ahead()

    @property
    def is_running(self) -> bool:
        return self._job.is_running

    def run(self) -> None:
        self._with_sweep(lambda _, sweep: self._begin(sweep))

    def find_best(self) -> None:
        def ask(loaded: LoadedModel, sweep: Sweep) -> None:
            ask_about_search(self, sweep, suggestions(sweep, loaded), self._begin_search)

        self._with_sweep(ask, DEFAULT_BUDGET_S)

    def carry_on(self, known: Mapping[Cell, Run] | None = None) -> None:
        """With what the sweep began with, whatever the form and the panel say now."""
        engine = self.workbench.models.engine
        if self.table is None or self.is_running or not self._has_model():
            return
        table = self.table.copy()

        def task(cancel: Cancel) -> Generator[SearchEvent, None, None]:
            if table.search:
                return run_search(engine, table, cancel, known)
            return run_sweep(engine, table.sweep, cancel, table.remaining(), known)

        self._job.start("model", task, on_events=self._take, on_result=self._end, on_error=self._end)
        self._pace, self.results.leaderboard.began = Pace(), time.monotonic()
        self._take([])

    def stop(self) -> None:
        if self.is_running:
            self._job.drop()
            self._end()

    def take_text(self, text: str) -> None:
        self.take_prompt(text)

    def take_prompt(self, prompt: str | Sequence[Message]) -> None:
        self.open()
        if isinstance(prompt, str):
            self.form.restore(Draft([prompt]), None)
            return
        systems = [turn.content for turn in prompt if turn.role == "system"]
        self.form.restore(Draft([prompt[-1].content], ["\n\n".join(systems)], chat=True), None)
        if len(prompt) > len(systems) + 1:
            self.banner.show_notice("Compare sends one message, so the chat's earlier turns are left out.")

    def is_blank(self) -> bool:
        return self.table is None and self.form.is_blank

    def describe(self) -> tuple[str, dict[str, Any]]:
        draft = {"draft": vars(self.form.draft())} if not self._keeps_form else {}
        return (
            (stored.title_of(self.table.sweep), draft | stored.state_of(self.table))
            if self.table
            else ("", draft)
        )

    def show_contents(self, contents: Contents) -> None:
        self._job.drop()
        self.results.leaderboard.began = None
        if self._keeps_form:
            return
        table = stored.table_from(contents)
        self.form.restore(*draft_from(contents, table.sweep if table else None))
        self._show_table(table)
        if table and not table.is_complete:
            self._offer_to_carry_on(table)
        elif table and not self.workbench.options.amounts_to(options := table.sweep.generation_options):
            self.banner.show_notice(
                "This ran with other options than the panel has now.",
                "Put them in the panel",
                lambda: self.workbench.options.adopt(options),
            )

    def reveal(self, part_id: str, words: list[str]) -> None:
        if cell := stored.cell_of(part_id):
            self.results.reveal(cell)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted([url.isLocalFile() for url in event.mimeData().urls()] == [True])

    def dropEvent(self, event: QDropEvent) -> None:
        self.results.show_setup()
        self.form.open_file(Path(event.mimeData().urls()[0].toLocalFile()))

    def _has_model(self) -> bool:
        if not self.workbench.models.upcoming:
            self.show_error(UsageError("No model is loaded yet."))
        return bool(self.workbench.models.upcoming)

    def _with_sweep(self, then: Callable[[LoadedModel, Sweep], object], budget_s: float = 0) -> None:
        """It waits for a model that is on its way."""
        models = self.workbench.models
        if self.is_running or not self._has_model():
            return
        self.form.cases.sheet.finish_editing()
        plan, loaded = self.form.planner(budget_s), None if models.wanted else models.loaded

        def make(_: object) -> tuple[LoadedModel, Sweep]:
            model = loaded or models.engine.ready()[0]
            return model, plan(model)

        self.banner.hide()
        self._job.start("light" if loaded else "model", make, on_result=lambda made: then(*made))

    def _preview(self) -> None:
        def show(loaded: LoadedModel, sweep: Sweep) -> None:
            dialog(self, "The exact prompt", Preview(self.workbench, loaded, sweep)).resize(760, 500)

        self._with_sweep(show)

    def _plan_ahead(self) -> None:
        def show(sweep: Sweep | None, error: WordlatheError | None = None) -> None:
            self.form.show_planned(sweep)
            self.toolbar.show_size(sweep, None if self.form.is_blank else error)

        plan = self.form.planner()
        self._planning.start(
            "light", lambda _: plan(None), on_result=show, on_error=lambda error: show(None, error)
        )

    def _begin_search(self, sweep: Sweep, axes: list[Axis]) -> None:
        self._job.start("light", lambda _: as_search(sweep, axes), on_result=self._begin)

    def _begin(self, sweep: Sweep) -> None:
        earlier, id = self.table, self.document.id
        if earlier:  # It stays in history as it ran, and the form moves on.
            self._keeps_form = True
            self.touch(CASES_AS_RUN)
            self.open()
            self._keeps_form = False
        self._show_table(Table(sweep))
        self.touch(cases_part(self.form.cases.table), *stored.case_parts(sweep))
        self.save()
        if earlier is None:
            self.carry_on()
            return

        def read(_: object) -> dict[Cell, Run]:
            with History() as history:
                return reusable_runs(sweep, earlier, history.read(id).runs)

        self._job.start("disk", read, on_result=self.carry_on, on_error=lambda _: self.carry_on())

    def _take(self, events: list[SearchEvent]) -> None:
        table, cells = self.table, self.results.grid.cells
        assert table and cells
        for event in events:
            if isinstance(event, CellText):
                cells.streaming[event.cell] = cells.streaming.get(event.cell, "") + event.text
            elif isinstance(event, CellEnded):
                cells.streaming.pop(event.cell, None)
                table.add(event, self.record(event.run) if event.run else None)
                self.touch(stored.cell_part(table, event.cell))
            elif isinstance(event, SearchState):
                table.search = event
                cells.streaming.clear()
                self.touch()
        self.results.follow()
        if events and isinstance(last := events[-1], Loading):
            self.banner.show_progress(last.model, last.progress, self.stop)
            return
        self.banner.hide()
        done, size = len(table.results), table.sweep.size
        self._pace.update(Progress("", done, size))
        self.workbench.status.emit(
            f"{table.search.stage or 'Searching'} · {done:,} cells run"
            if table.search
            else f"{done:,} of {size:,} cells · {self._pace.describe()}"
        )

    def _end(self, error: WordlatheError | None = None) -> None:
        table, cells = self.table, self.results.grid.cells
        self.banner.hide()
        self.results.leaderboard.began = None
        if table and cells:
            cells.streaming.clear()
            self.results.refresh()
            done = len(table.results)
            self.workbench.status.emit(
                f"{done:,} cells done" if table.is_complete else f"Stopped; {done:,} cells kept"
            )
            if not table.is_complete:
                self._offer_to_carry_on(table, error)
            elif text := self.worth_showing(table.notices()[:_MOST_NOTICES]):
                self.banner.show_notice(text)
        self.leave()

    def _offer_to_carry_on(self, table: Table, error: WordlatheError | None = None) -> None:
        if error:
            self.banner.show_error(error, "Carry on", self.carry_on)
            return
        done = f"{len(table.results):,}" + f" of {table.sweep.size:,}" * (not table.search)
        self.banner.show_notice(f"This was stopped after {done} cells.", "Carry on", self.carry_on)

    def _show_table(self, table: Table | None) -> None:
        self.table, cases = table, self.form.cases.table
        self.results.show_table(table, cases.name if cases else "")
        self._show_state()

    def _adopt_prompt(self, setting: Setting) -> None:
        self.form.use_prompt(setting.system, setting.template, setting.chat)

    def _follow_preset(self, preset: Preset) -> None:
        if self.isVisible() and (preset.system or preset.template or preset.chat):
            self.form.use_prompt(preset.system, preset.template, preset.chat)

    def _try_temperatures(self) -> None:
        self._try(examples.TEMPERATURES)
        self.run()

    def _try_tickets(self) -> None:
        self._try(examples.TICKETS)
        self.form.open_file(examples.TICKETS_FILE)

    def _try(self, example: Draft) -> None:
        self.open()  # Whatever was typed stays in history.
        self.form.restore(example, None)

    def _show_state(self) -> None:
        is_on_setup = self.results.is_on_setup
        self.setFocusProxy(self.form if is_on_setup else self.results.tabs)
        self.toolbar.show_state(running=self.is_running, on_setup=is_on_setup)
