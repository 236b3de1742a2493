"""The Compare page: from its form to a sweep, and from history back to both."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QDragEnterEvent, QDropEvent

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.compare import examples
from wordlathe_app.desktop.pages.compare.draft import CASES_AS_RUN, Draft, cases_part, draft_from
from wordlathe_app.desktop.pages.compare.form import Form
from wordlathe_app.desktop.pages.compare.preview import Preview
from wordlathe_app.desktop.pages.compare.results import CompareResults
from wordlathe_app.desktop.pages.compare.running import Running
from wordlathe_app.desktop.pages.compare.search_dialog import ask_about_search
from wordlathe_app.desktop.pages.compare.toolbar import CompareToolbar
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.widgets.basics import XS, L, M, button, column, scrolling, shortcut
from wordlathe_app.desktop.widgets.dialogs import dialog
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.comparison import (
    DEFAULT_BUDGET_S,
    Axis,
    CaseTable,
    Cell,
    ResultTable,
    Setting,
    Sweep,
    as_search,
    stored,
    suggestions,
)
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history import Contents, Part
from wordlathe_engine.options import Preset
from wordlathe_engine.tasks import LoadedModel
from wordlathe_engine.text import Message


class ComparePage(DocumentPage):
    kind = "compare"
    runs_batches = True

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._reading, self._planning = JobSlot(workbench, self), JobSlot(workbench, self)
        self._wanted_cell: Cell | None = None
        self._keeps_form = self._is_plan_outdated = False
        links = (
            button("Try four temperatures", self._try_temperatures, "link"),
            button("Try sorting tickets", self._try_tickets, "link"),
        )
        self.form = form = Form(workbench, *links)
        self.results = CompareResults(self, scrolling(form))
        self._running = Running(self, self.results)
        self.toolbar = bar = CompareToolbar(self.results.buttons)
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
        self._running.job.changed.connect(self._show_state)
        workbench.preset_chosen.connect(self._follow_preset)
        self._show_table(None)
        self._plan_ahead()

    @property
    def table(self) -> ResultTable | None:
        return self.results.table

    @property
    def is_running(self) -> bool:
        return self._running.job.is_running

    def run(self) -> None:
        self._with_sweep(lambda _, sweep: self._begin(sweep))

    def find_best(self) -> None:
        def ask(loaded: LoadedModel, sweep: Sweep) -> None:
            ask_about_search(self, sweep, suggestions(sweep, loaded), self._begin_search)

        self._with_sweep(ask, DEFAULT_BUDGET_S)

    def stop(self) -> None:
        self._running.stop()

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
        self._running.drop()
        self._reading.drop()
        if self._keeps_form:
            return
        self._wanted_cell = None
        self._restore(None, Draft(), None)
        if contents.document.state:
            self._reading.start(
                "light", lambda _: _decode(contents), on_result=self._finish_reading, on_error=self._refuse
            )

    def is_ready(self) -> bool:
        return not self._reading.is_running

    def reveal(self, part_id: str, words: list[str]) -> None:
        self._wanted_cell = stored.cell_of(part_id)
        if self._wanted_cell and self.is_ready():
            self.results.reveal(self._wanted_cell)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted([url.isLocalFile() for url in event.mimeData().urls()] == [True])

    def dropEvent(self, event: QDropEvent) -> None:
        self.results.show_setup()
        self.form.open_file(Path(event.mimeData().urls()[0].toLocalFile()))

    def _restore(self, table: ResultTable | None, draft: Draft, cases: CaseTable | None) -> None:
        self.form.restore(draft, cases)
        self._show_table(table)

    def _finish_reading(self, read: tuple[ResultTable | None, Draft, CaseTable | None]) -> None:
        self._restore(*read)
        self.autosave.discard_changes()
        table, options = self.table, self.workbench.options
        if self._wanted_cell:
            self.results.reveal(self._wanted_cell)
        if table and not table.is_complete:
            self._running.offer_to_carry_on(table)
        elif table and not options.amounts_to(ran_with := table.sweep.generation_options):
            said = "This ran with other options than the panel has now."
            self.banner.show_notice(said, "Put them in the panel", lambda: options.adopt(ran_with))

    def _refuse(self, error: WordlatheError) -> None:
        """The entry stays as it is, and the page starts another."""
        self.autosave.discard_changes()
        self.open()
        self.banner.show_error(error)

    def _with_sweep(self, then: Callable[[LoadedModel, Sweep], object], budget_s: float = 0) -> None:
        """It waits for a model that is on its way."""
        models = self.workbench.models
        if self.is_running or not self.is_ready() or not self._running.has_model():
            return
        self.form.cases.sheet.finish_editing()
        plan, loaded = self.form.planner(budget_s), None if models.wanted else models.loaded

        def make(_: object) -> tuple[LoadedModel, Sweep]:
            model = loaded or models.engine.ready()[0]
            return model, plan(model)

        self.banner.hide()
        self._running.job.start("light" if loaded else "model", make, on_result=lambda made: then(*made))

    def _preview(self) -> None:
        def show(loaded: LoadedModel, sweep: Sweep) -> None:
            dialog(self, "The exact prompt", Preview(self.workbench, loaded, sweep)).resize(760, 500)

        self._with_sweep(show)

    def _plan_ahead(self) -> None:
        """One plan at a time: a large table takes a while, and a job that is dropped would run on."""
        self._is_plan_outdated = self._planning.is_running
        if self._is_plan_outdated:
            return

        def show(sweep: Sweep | None, error: WordlatheError | None = None) -> None:
            if self._is_plan_outdated:
                self._plan_ahead()
                return
            self.form.show_planned(sweep)
            self.toolbar.show_size(sweep, None if self.form.is_blank else error)

        plan = self.form.planner()
        self._planning.start(
            "light", lambda _: plan(None), on_result=show, on_error=lambda error: show(None, error)
        )

    def _begin_search(self, sweep: Sweep, axes: list[Axis]) -> None:
        self._running.job.start("light", lambda _: as_search(sweep, axes), on_result=self._begin)

    def _begin(self, sweep: Sweep) -> None:
        self._running.job.start(
            "light", lambda _: stored.case_parts(sweep), on_result=partial(self._start, sweep)
        )

    def _start(self, sweep: Sweep, cases: list[Part]) -> None:
        earlier, id = self.table, self.document.id
        if earlier:  # It stays in history as it ran, and the form moves on.
            self._keeps_form = True
            self.touch(CASES_AS_RUN)
            self.open()
            self._keeps_form = False
        self._show_table(ResultTable(sweep))
        self.touch(cases_part(self.form.cases.table), *cases)
        self.save()
        self._running.start_after(sweep, earlier, id) if earlier else self._running.start()

    def _show_table(self, table: ResultTable | None) -> None:
        cases = self.form.cases.table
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


def _decode(contents: Contents) -> tuple[ResultTable | None, Draft, CaseTable | None]:
    table = stored.table_from(contents)
    if table:
        _ = table.sweep.labels  # Worked out here, off the main thread, and then kept.
    return table, *draft_from(contents, table.sweep if table else None)
