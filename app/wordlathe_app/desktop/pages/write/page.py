"""Running the model on the Write page's text."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from wordlathe_app.desktop.continuations import ContinuingGeneration
from wordlathe_app.desktop.generation import describe
from wordlathe_app.desktop.pages.lens_page import LensPage
from wordlathe_app.desktop.pages.run_actions import fill_run_menu
from wordlathe_app.desktop.pages.write.files import TextFiles
from wordlathe_app.desktop.pages.write.live import Live
from wordlathe_app.desktop.pages.write.passage import Passage, Version, WritePlan
from wordlathe_app.desktop.pages.write.sheet import Sheet
from wordlathe_app.desktop.pages.write.toolbar import WriteToolbar
from wordlathe_app.desktop.widgets.basics import L, M, column, shortcut
from wordlathe_app.desktop.widgets.text_edit import as_stored
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.history import Contents, Part, title_from
from wordlathe_engine.models import short_name
from wordlathe_engine.records import convert
from wordlathe_engine.tasks import Continuation, Request, Run, Started
from wordlathe_engine.text import shared_length

_TEXT_PART = "text"
_READ_AFTER_MS = 1500


@dataclass(frozen=True)
class _State:
    passage: str | None = None
    shown: list[str] = field(default_factory=list)
    edited: str | None = None


class WritePage(LensPage):
    kind = "write"

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench, _READ_AFTER_MS)
        self.sheet = sheet = Sheet()
        self.editor = sheet.editor
        self.files = TextFiles(self, self._own_text, self.editor.become)
        self.toolbar = bar = WriteToolbar(self.lens.toggle)
        self.generation = generation = ContinuingGeneration(workbench, self)
        self.live = Live(generation, self._run_live)
        self._plan = WritePlan()
        self._live_version: Version | None = None
        self._seed: int | None = None
        self._is_only_shown = False
        """A run from elsewhere, such as the server, enters history only once the user works on it."""
        self.setLayout(
            column(
                self.files, self.banner, sheet, self.lens, bar, spacing=M, margins=(L, M, L, M), grow=sheet
            )
        )
        self.setFocusProxy(sheet)

        bar.go.clicked.connect(self.go)
        bar.extend.clicked.connect(self.carry_on)
        bar.regenerate.clicked.connect(self.regenerate)
        bar.stop.clicked.connect(self.stop)
        bar.open.clicked.connect(self.files.choose)
        bar.save.clicked.connect(self.files.save)
        bar.undo.clicked.connect(self.editor.undo)
        bar.redo.clicked.connect(self.editor.redo)
        bar.stepper.stepped.connect(lambda index: self._use(sheet.passage.versions[index]))
        bar.menu.aboutToShow.connect(self._fill_menu)
        shortcut("Ctrl+Return", self, self.go)
        shortcut("Ctrl+O", self, self.files.choose)
        shortcut("Ctrl+S", self, self.files.save)
        self.editor.refused.connect(self.show_error)
        sheet.typed.connect(self._follow_typing)
        sheet.examples.chosen.connect(self._try_example)
        sheet.results.used.connect(self._use)
        sheet.token_selected.connect(self._inspect)
        generation.started.connect(self._begin)
        generation.text.connect(self._append)
        generation.finished.connect(self._finish)
        self.follow(generation)
        workbench.models.changed.connect(self.show_state)
        workbench.options.edited.connect(self._follow_options)
        self.show_state()

    def go(self) -> None:
        self.carry_on() if self._continues_inline() else self._run(WritePlan(self.editor.text()))

    def carry_on(self) -> None:
        if current := self._current():
            self._run(WritePlan(self.sheet.passage.prompt, current.continuation, into=current))
        else:
            self._run(WritePlan(self.editor.text()))

    def regenerate(self) -> None:
        if origin := self._last_origin():
            self._run(self.sheet.plan_from(origin))

    def branch(self, continuation: Continuation, is_whole: bool) -> None:
        plan = self.sheet.plan_from(continuation)
        if is_whole:
            self.touch(*self.sheet.enter(plan, self._continues_inline()))
            self.sheet.passage.versions.append(version := Version(continuation, continuation))
            self.touch(self.sheet.passage.part(version))
            self._use(version)
        else:
            self._run(plan)

    def stop(self) -> None:
        self.live.is_due = False
        super().stop()

    def take_text(self, text: str) -> None:
        self.open()
        self.editor.append_text(text)

    def take_run(self, run: Run, result: int) -> None:
        self.open()
        models, version = (
            self.workbench.models,
            Version(Continuation().extended(run, result), run=self.record(run)),
        )
        kind = next((each.kind for each in models.installed if each.name == run.model), "decoder")
        passage = Passage(
            as_stored(run.prompt), kind == "decoder", [version], model=run.model, prompt_ids=run.prompt_ids
        )
        self.sheet.reset(passage.editor_text(version.continuation), passage, [version])
        self.touch(passage.prompt_part(), passage.part(version))
        self._is_only_shown = True
        self.lens.toggle.setChecked(True)
        if run.model not in (models.serving, models.wanted):
            notice = f"The lens needs {short_name(run.model)}, which wrote this."
            self.banner.show_notice(notice, "Load it", partial(models.load, run.model, fetch=False))

    def reveal(self, part_id: str, words: list[str]) -> None:
        version = next((each for each in self.sheet.passage.versions if each.id == part_id), None)
        if self.sheet.select_any(words) or not version or self.sheet.current is None:
            return  # Showing another version would take the place of text that is kept nowhere else.
        self._use(version)
        self.sheet.select_any(words)

    def is_ready(self) -> bool:
        return not self._is_only_shown

    def is_blank(self) -> bool:
        return self.editor.document().isEmpty()

    def describe(self) -> tuple[str, dict[str, Any]]:
        text, sheet = self.editor.text(), self.sheet
        self.touch(Part("text", text, id=_TEXT_PART))
        shown = [_TEXT_PART, *(card.version.id for card in sheet.results.cards)]
        state = _State(sheet.passage.id, shown, sheet.edited.version.id if sheet.edited else None)
        is_settled = sheet.passage.versions or len(text) > 80 or "\n" in text.strip()
        return title_from(text) if is_settled else "", vars(state)

    def show_contents(self, contents: Contents) -> None:
        self.generation.drop()
        state = convert(contents.document.state, _State, "This text")
        passage = Passage.from_parts(state.passage, contents.parts)
        text = next((part.text for part in contents.parts if part.id == _TEXT_PART), "")
        shown = [each for each in passage.versions if each.id in (*state.shown, state.edited)]
        self.files.reset()
        self.sheet.reset(text, passage, shown)
        self.live.is_due, self._plan, self._seed = False, WritePlan(), None
        self.settle()

    def _continues_inline(self) -> bool:
        loaded = self.workbench.models.loaded
        return loaded is None or loaded.is_decoder

    def _current(self) -> Version | None:
        return self.sheet.current if self.sheet.passage.inline == self._continues_inline() else None

    def _last_origin(self) -> Continuation | None:
        return self.sheet.last_origin(self._continues_inline())

    def next_request(self) -> Request:
        current = self._current() if self._continues_inline() else None
        return self._request(
            *(
                (self.sheet.passage.prompt, current.continuation)
                if current
                else (self.editor.text(), Continuation())
            )
        )

    def _uses_seed(self) -> bool:
        return "seed" not in self.workbench.options.review.inactive

    def _request(self, prompt: str, origin: Continuation) -> Request:
        passage, request = self.sheet.passage, self.lens.request(prompt, origin)
        is_known = (prompt, self.workbench.models.serving) == (passage.prompt, passage.model)
        return replace(request, prompt_ids=passage.prompt_ids) if is_known else request

    def _run(self, plan: WritePlan) -> None:
        if self.generation.is_running and plan.compare_with is None:
            return
        request = self._request(plan.prompt, plan.origin)
        if plan.compare_with and self._seed is not None and self._uses_seed():
            request = replace(request, options={"seed": self._seed, **request.options})
        self._plan, self._is_only_shown = plan, False
        self.banner.hide()
        self.generation.write(request, plan.origin, self.autosave)
        if self.toolbar.go.hasFocus():  # It is about to give way to Stop.
            self.editor.setFocus()
        self.show_state()

    def _begin(self, started: Started) -> None:
        plan, sheet = self._plan, self.sheet
        self.touch(*sheet.enter(plan, self._continues_inline()))
        reused = [plan.into] if plan.into and started.results == 1 else []
        versions = reused or [Version() for _ in range(started.results)]
        for version in versions:
            version.continuation = version.origin = plan.origin
        sheet.passage.versions += [] if reused else versions
        self._live_version = versions[0] if plan.compare_with else None
        if self._uses_seed() or not plan.compare_with:
            self._seed = started.seed
        sheet.show_versions(versions, self.workbench.options.review.effective["include_prompt_in_result"])

    def _append(self, result: int, text: str) -> None:
        version = self.sheet.shown[result]
        version.continuation = self.generation.continuations[result]
        self.sheet.append(result, text)
        self.touch(self.sheet.passage.part(version))

    def _finish(self, run: Run) -> None:
        sheet, written = self.sheet, self.sheet.shown
        for version, continuation in zip(written, self.generation.continuations, strict=True):
            version.continuation, version.run = continuation, self.generation.run_id
            self.touch(sheet.passage.part(version))
        if (same := self._first_difference()) is not None:
            change = (
                "The same text"
                if same == len(written[0].continuation.ids)
                else f"It differs from token {same + 1}"
            )
            self.workbench.status.emit(f"{change} · {describe(run)}")
        self.save()
        if all(output.stop_reason == "end" and not output.new_ids for output in run.outputs):
            self.banner.show_notice(
                "The model takes the text to be finished.", "Insist on 20 tokens", self._insist
            )

    def _insist(self) -> None:
        self.workbench.options.set({"min_length": 20})
        self.carry_on()

    def _use(self, version: Version) -> None:
        if not self.generation.is_running:
            self.sheet.show_versions([version])
            self._plan, self._live_version = WritePlan(), None
            self.touch()
            self.settle()

    def _inspect(self, version: Version, index: int) -> None:
        self.lens.show_token(
            version.continuation, index, self._request(self.sheet.passage.prompt, Continuation())
        )

    def _follow_options(self) -> None:
        if self.toolbar.live.isChecked() and self.isVisible() and not self.workbench.options.review.conflicts:
            self.live.request()

    def _run_live(self) -> None:
        origin = self._plan.origin if self.generation.is_running else self._last_origin()
        if origin is None or not self.sheet.shown:
            return
        # While a slider is dragged, keep comparing with the last text that was finished.
        shown = self.sheet.shown[0]
        baseline = (
            shown.continuation
            if shown.continuation.stop_reason
            else self._plan.compare_with or shown.continuation
        )
        self._run(
            WritePlan(
                self.sheet.passage.prompt, origin, shown if shown is self._live_version else None, baseline
            )
        )

    def _follow_typing(self) -> None:
        self._plan, self._is_only_shown = WritePlan(), False
        self.touch()
        self.settle()

    def _try_example(self, text: str) -> None:
        self.editor.append_text(text)
        self.editor.setFocus()
        self.go()

    def _own_text(self) -> str:
        """The editor's or, where results stand below their source, the first result."""
        shown = self.sheet.shown
        return self.editor.text() if self.sheet.passage.inline or not shown else shown[0].continuation.text

    def _fill_menu(self) -> None:
        shown, menu = self.sheet.shown, self.toolbar.menu
        prompt = self.sheet.passage.prompt if shown else self.editor.text()
        fill_run_menu(menu, self, self._own_text(), shown[0].run if shown else None, prompt)
        menu.addSeparator()
        menu.addAction("Save as…", self.files.save_as)

    def show_state(self) -> None:
        sheet, bar, running, current = self.sheet, self.toolbar, self.generation.is_running, self._current()
        self.editor.set_read_only(running)
        sheet.examples.offer(self._continues_inline())
        can_extend = bool(current and current.continuation.stop_reason != "end")
        bar.show_state(
            running=running,
            inline=self._continues_inline(),
            has_result=bool(self._last_origin()),
            can_extend=can_extend,
        )
        bar.undo.setEnabled(not running and self.editor.document().isUndoAvailable())
        bar.redo.setEnabled(not running and self.editor.document().isRedoAvailable())
        for card in sheet.results.cards:  # Using one after an edit would undo the edit.
            card.use.setEnabled(not running and self._last_origin() is not None)
        versions = sheet.passage.versions
        bar.stepper.show_position(*((versions.index(current), len(versions)) if current else (0, 0)))
        if not (running and self._plan.compare_with):
            self.lens.clear(current.continuation if current and not running else None)
        if not running:
            sheet.mark(self.lens.is_on, self._first_difference())

    def _first_difference(self) -> int | None:
        baseline, shown = self._plan.compare_with, self.sheet.shown
        return shared_length(baseline.ids, shown[0].continuation.ids) if baseline and shown else None
