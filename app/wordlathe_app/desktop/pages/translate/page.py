"""The Translate page: it keeps a worksheet, its source, the model and history in step."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QShowEvent

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.pages.translate import files
from wordlathe_app.desktop.pages.translate.opening import Opening
from wordlathe_app.desktop.pages.translate.pair import Pair
from wordlathe_app.desktop.pages.translate.reviewing import Reviewing
from wordlathe_app.desktop.pages.translate.rows import SentenceModel
from wordlathe_app.desktop.pages.translate.translating import Translating
from wordlathe_app.desktop.pages.translate.view import TranslateView
from wordlathe_app.desktop.widgets.basics import L, M, column, shortcut
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.documents import parse
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.history import Contents, Part, title_from
from wordlathe_engine.translation import Glossary, Manuscript, Worksheet, holds, pattern_for, saved

_TYPING_PAUSE_MS = 300
_REDONE_UNASKED = 200


def _typed(text: str, language: str) -> Manuscript:
    return Manuscript.cut(parse("", "text", text.encode(errors="replace")), "text", language)


class TranslatePage(DocumentPage):
    kind = saved.KIND
    runs_batches = True
    shows_options = False

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.sheet = Worksheet(_typed("", ""))
        rows = SentenceModel(self.sheet)
        self.translating = translating = Translating(workbench, rows, self)
        self.view = view = TranslateView(workbench, translating, rows)
        self._pair = Pair(self, view, translating)
        self._reviewing = Reviewing(self, view)
        self._opening = Opening(self, view.languages)
        self._reading = JobSlot(workbench, self)
        self._wanted_place: tuple[str, list[str]] | None = None
        self._is_restoring = self._waits_to_be_seen = self._waits_for_glossary = False
        self._saved_with = ""
        """The model of a finished translation that has only been reopened."""
        self._unsaved = saved.Changes()
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self.setLayout(column(self._opening.notice, self.banner, view, margins=(L, M, L, M), grow=view))
        self.setFocusProxy(view)
        self.setAcceptDrops(True)

        for keys, button, action in (
            ("Ctrl+O", view.open, lambda: self._opening.ask(self.open_file)),
            ("Ctrl+S", view.save, lambda: files.save(self, view)),
            ("F8", view.flagged, view.go_to_next_flagged),
            ("Ctrl+R", view.go, self.go),
        ):
            button.clicked.connect(action)
            shortcut(keys, self, button.click)
        shortcut("Ctrl+H", self, view.review.start_finding)
        view.stop.clicked.connect(self.stop)
        view.copy.clicked.connect(lambda: files.copy(self, view))
        view.glossary.clicked.connect(self._pair.glossaries.edit)
        view.editor.textChanged.connect(self._follow_typing)
        view.editor.refused.connect(self.show_error)
        self._pair.chosen.connect(self._follow_choice)
        self._opening.opened.connect(self._show_file)
        self._reviewing.changed.connect(self._follow_correction)
        self._reviewing.emptied.connect(self._redo)
        view.whole_text.submitted.connect(self.go)
        view.whole_text.generation.failed.connect(self.show_error)
        view.whole_text.generation.started.connect(lambda started: self._notify(started.notices))
        view.whole_text.generation.finished.connect(self.record)
        self._typing.timeout.connect(self._cut)
        self._pair.glossaries.built.connect(self._use_glossary)
        self._pair.glossaries.failed.connect(self.show_error)
        translating.model_read.connect(self._follow_model)
        translating.arrived.connect(self._show_rows)
        translating.noticed.connect(self._notify)
        translating.failed.connect(self.show_error)
        workbench.options.edited.connect(self._redo)
        workbench.models.changed.connect(self._read_model)
        translating.read_model()
        self._settle_languages()

    def go(self) -> None:
        self.banner.hide()
        if self.view.languages.task:
            source = self.sheet.manuscript.source
            self.view.whole_text.run("\n".join(source.passages) if source.name else self.view.editor.text())
        else:
            self._translate()

    def stop(self) -> None:
        self._waits_for_glossary = False
        self.translating.stop()
        self.view.whole_text.generation.stop()

    def take_text(self, text: str) -> None:
        self.open()
        self.view.editor.append_text(text)

    def open_file(self, path: Path) -> None:
        """What is on the page stays until the file has proved readable."""
        self._typing.stop()
        self.leave()
        self._opening.read(path)

    def reveal(self, part_id: str, words: list[str]) -> None:
        self._wanted_place = None if self.is_ready() else (part_id, words)
        if self.is_ready() and part_id and words:
            pattern = pattern_for(words[0], match_case=False)
            rows = range(saved.row_of(part_id), len(self.sheet.sentences))
            self.view.show_row(next((row for row in rows if holds(self.sheet, row, pattern)), -1))

    def is_blank(self) -> bool:
        return self.view.editor.document().isEmpty() and not self.sheet.manuscript.source.name

    def is_ready(self) -> bool:
        return not self._is_restoring

    def describe(self) -> tuple[str, dict[str, Any]]:
        view, name = self.view, self.sheet.manuscript.source.name
        text, result = view.editor.text(), view.whole_text.result.text()
        self._touch_rows()
        self.touch(
            Part("result", result, id="result"), *([] if name else [Part("source", text, id="source")])
        )
        state = saved.state(self.sheet, view.languages.source.code)
        state |= {"task": view.languages.task, "instruction": view.whole_text.instruction.text()}
        state["model"] = self.translating.loaded.model.name if self.translating.loaded else ""
        state["shown"].append("result")
        is_settled = (
            len(self.sheet.sentences) > 1 or len(text) > 80 or text.rstrip().endswith((".", "?", "!"))
        )
        return name or (title_from(text) if is_settled or result else ""), state

    def show_contents(self, contents: Contents) -> None:
        def show(sheet: Worksheet) -> None:
            view, source = self.view, sheet.manuscript.source
            self.sheet, self._unsaved = sheet, saved.Changes()
            view.editor.setPlainText("" if source.name else source.content.decode())
            self._typing.stop()
            view.whole_text.result.setPlainText(
                next((p.text for p in contents.parts if p.id == "result"), "")
            )
            if state:
                view.languages.choose(state.source, state.target)
                view.languages.choose_task(state.task)
            self._pair.show_task()
            self._settle_languages()
            self.autosave.discard_changes()
            is_finished = view.rows.tally.translated == len(sheet.sentences)
            self._saved_with = state.model if state and is_finished else ""
            if state and state.format < saved.FORMAT:  # The next save must not leave it half in each.
                self._unsaved = saved.Changes.everything(sheet)
            self._is_restoring = False
            self.setEnabled(True)
            if contents.parts and self.isVisible():
                self.setFocus()
            if self._wanted_place:
                self.reveal(*self._wanted_place)

        def fail(error: WordlatheError) -> None:
            self.open()
            self.banner.show_error(error)

        state = saved.read_state(contents) if contents.parts else None
        self._typing.stop()
        self._wanted_place = None
        self.view.show_row(-1)
        self.view.review.clear()
        self._reviewing.drop()
        self._opening.notice.forget()
        self.translating.drop()
        self.view.whole_text.generation.drop()
        self._reading.drop()
        # Until it is all there, saving would put a blank page in its place.
        self._is_restoring = True
        if contents.parts:
            self._reading.start("light", lambda _: saved.restore(contents), on_result=show, on_error=fail)
        else:
            show(Worksheet(_typed("", "")))
        self.setDisabled(self._is_restoring)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if len(paths) > 1:
            self.banner.show_error(UsageError(f"That is {len(paths)} files.", "Drop one at a time."))
        elif paths:
            self.open_file(paths[0])
        else:
            self.take_text(event.mimeData().text())

    def showEvent(self, event: QShowEvent) -> None:
        self._read_model()
        if self._waits_to_be_seen:
            self._redo()

    def _read_model(self) -> None:
        """Another page's model is none of this one's business."""
        if self.isVisible() and not self.workbench.models.wanted:
            self.translating.read_model()

    def _show_file(self, sheet: Worksheet, notices: list[str], is_reread: bool) -> None:
        if is_reread:  # In another encoding. Corrections follow their sentences.
            self.translating.drop()
            self._adopt(sheet.manuscript)
        else:
            self.open()
            self.sheet = sheet
            self._show_sheet()
        self.touch(saved.source_part(sheet.manuscript))
        if notices and not self._pair.is_refused:
            self.banner.show_notice(" ".join(notices))
        self.setFocus()

    def _follow_typing(self) -> None:
        if not self._is_restoring:
            self._typing.start()
            self.touch()

    def _cut(self) -> None:
        text, language, old = self.view.editor.text(), self.view.languages.source.code, self.sheet.manuscript
        if not old.source.name:
            self._reading.start(
                "light", lambda _: _typed(text, language), on_result=self._adopt, on_error=self.show_error
            )

    def _adopt(self, manuscript: Manuscript) -> None:
        self.view.show_row(-1)
        self._reviewing.drop()
        self.sheet.adopt(manuscript)
        self._show_sheet()

    def _show_sheet(self) -> None:
        if self.sheet.manuscript.source.name:
            self._settle_languages()
        else:
            self.view.rows.show(self.sheet)
        self._unsaved = saved.Changes.everything(self.sheet)
        self.touch()
        if not self.view.languages.task:
            self._translate()

    def _translate(self) -> None:
        self._saved_with = ""
        self._waits_for_glossary = self._pair.glossaries.is_building
        if not self._waits_for_glossary:
            self.translating.start()

    def _show_rows(self, rows: Iterable[int]) -> None:
        self._unsaved.rows.update(rows := list(rows))
        self.view.rows.refresh(rows)
        self.view.panel.refresh()
        self.touch()

    def _touch_rows(self) -> None:
        if parts := self._unsaved.drain(self.sheet):
            self.touch(*parts)

    def _follow_correction(self, rows: Iterable[int]) -> None:
        self._unsaved.has_edits = True
        self._show_rows(rows)

    def _follow_model(self) -> None:
        self._pair.offer(self.sheet)
        self._settle_languages()
        loaded = self.translating.loaded
        # A new release may word it otherwise, and opening a document must not change it.
        if loaded and loaded.model.name != self._saved_with:
            self._redo()
        self.view.show_state()

    def _follow_choice(self) -> None:
        self.view.show_row(-1)
        self._reviewing.drop()
        self._settle_languages()
        self.touch()
        self.translating.stop() if self.view.languages.task else self._translate()

    def _settle_languages(self) -> None:
        if self.view.languages.target.code != self.sheet.target:
            self._touch_rows()
        self._pair.settle(self.sheet)
        self.view.rows.show(self.sheet)

    def _redo(self) -> None:
        """After a change of model or options. A long document waits for the user to ask."""
        self._waits_to_be_seen = not self.isVisible()
        is_short = self.translating.due <= _REDONE_UNASKED or not self.sheet.machine
        is_settled = (
            self.translating.loaded is self.workbench.models.loaded and not self.workbench.models.wanted
        )
        if self.isVisible() and is_settled and is_short and not self.workbench.options.review.conflicts:
            self._translate()
        self.view.show_state()

    def _use_glossary(self, glossary: Glossary | None) -> None:
        self.sheet.glossary = glossary
        self.view.rows.check_again(range(len(self.sheet.sentences)))
        self.view.panel.refresh()
        is_finished = self.view.rows.tally.translated == len(self.sheet.sentences)
        if (
            self._waits_for_glossary
            or self.translating.is_running
            or (is_finished and self._pair.glossaries.was_edited)
        ):
            self._translate()

    def _notify(self, notices: list[str]) -> None:
        if text := self.worth_showing(notices):
            self.banner.show_notice(text)
