"""The Translate page: it keeps a worksheet, its source, the model and history in step."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QShowEvent

from wordlathe_app.desktop.bridge import Job, Newest
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.pages.translate import files
from wordlathe_app.desktop.pages.translate.pair import Pair
from wordlathe_app.desktop.pages.translate.translating import Translating
from wordlathe_app.desktop.pages.translate.view import View
from wordlathe_app.desktop.widgets.basics import L, M, column, copy_to_clipboard, shortcut
from wordlathe_app.desktop.widgets.dialogs import ask_file
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.documents.formats import FORMATS, format_of, parse, read_source
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.history.records import Contents, Part, title_from
from wordlathe_engine.translation import saved
from wordlathe_engine.translation.glossary import Glossary
from wordlathe_engine.translation.worksheet import Manuscript, Worksheet

T = TypeVar("T")
_TYPING_PAUSE_MS = 300
_REDONE_UNASKED = 200
_PATTERNS = " ".join(f"*{suffix}" for each in FORMATS.values() for suffix in each.suffixes)
_FILTER = f"Documents ({_PATTERNS});;All files (*)"


def _typed(text: str, language: str) -> Manuscript:
    return Manuscript.cut(parse("", "text", text.encode(errors="replace")), "text", language)


class TranslatePage(DocumentPage):
    kind = saved.KIND
    runs_batches = True

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.sheet = Worksheet(_typed("", ""))
        self.translating = translating = Translating(workbench, self)
        self.view = view = View(workbench, translating, self.sheet)
        self._pair = Pair(self, view, translating)
        self._reading = Newest()
        self._is_restoring = self._waits_to_be_seen = False
        self._unsaved_rows: set[int] = set()
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self.setLayout(column(self.banner, view, margins=(L, M, L, M), grow=view))
        self.setFocusProxy(view)
        self.setAcceptDrops(True)

        for keys, button, action in (
            ("Ctrl+O", view.open, lambda: ask_file(self, "Open a document", _FILTER, self.open_file)),
            ("Ctrl+S", view.save, self._save_as),
            ("F8", view.flagged, view.go_to_next_flagged),
            ("Ctrl+R", view.go, self.go),
        ):
            button.clicked.connect(action)
            shortcut(keys, self, button.click)
        view.stop.clicked.connect(self.stop)
        view.copy.clicked.connect(self._copy)
        view.glossary.clicked.connect(self._pair.glossaries.edit)
        view.editor.textChanged.connect(self._follow_typing)
        view.editor.refused.connect(self.show_error)
        self._pair.chosen.connect(self._follow_choice)
        view.panel.corrected.connect(self._follow_correction)
        view.whole_text.submitted.connect(self.go)
        view.whole_text.generation.failed.connect(self.show_error)
        view.whole_text.generation.started.connect(lambda started: self._notify(started.notices))
        view.whole_text.generation.finished.connect(self.record)
        self._typing.timeout.connect(self._cut)
        self._pair.glossaries.built.connect(self._use_glossary)
        translating.model_read.connect(self._follow_model)
        translating.arrived.connect(lambda sentences: self._show_rows(view.rows.rows_of(sentences)))
        translating.noticed.connect(self._notify)
        translating.failed.connect(self.show_error)
        workbench.options.edited.connect(self._redo)
        translating.read_model()
        self._settle_languages()

    def go(self) -> None:
        self.banner.hide()
        if self.view.languages.task:
            source = self.sheet.manuscript.source
            self.view.whole_text.run("\n".join(source.passages) if source.name else self.view.editor.text())
        else:
            self.translating.start(self.sheet)

    def stop(self) -> None:
        self.translating.stop()
        self.view.whole_text.generation.stop()

    def take_text(self, text: str) -> None:
        self.open()
        self.view.editor.append_text(text)

    def open_file(self, path: Path) -> None:
        """What is on the page stays until the file has proved readable."""

        def read() -> Manuscript:
            format = format_of(path)
            manuscript = Manuscript.cut(read_source(path, format), format, language)
            if not manuscript.sentences:
                raise UsageError(
                    f"{path.name} has nothing to translate.", " ".join(manuscript.source.notices)
                )
            return manuscript

        def show(manuscript: Manuscript) -> None:
            self.open()
            self.touch(saved.source_part(manuscript))
            self._adopt(manuscript)
            if manuscript.source.notices and not self._pair.is_refused:
                self.banner.show_notice(" ".join(manuscript.source.notices))
            self.setFocus()

        self._typing.stop()
        language = self.view.languages.source.code
        self._read(read, show, self.banner.show_error)

    def is_blank(self) -> bool:
        return self.view.editor.document().isEmpty() and not self.sheet.manuscript.source.name

    def save(self) -> Job | None:
        return None if self._is_restoring else super().save()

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
            view, state, source = self.view, contents.document.state, sheet.manuscript.source
            self.sheet, self._unsaved_rows = sheet, set()
            view.editor.setPlainText("" if source.name else source.content.decode())
            self._typing.stop()
            view.whole_text.result.setPlainText(
                next((p.text for p in contents.parts if p.id == "result"), "")
            )
            if state:
                view.languages.choose(state["from"], state["to"])
                view.languages.choose_task(state.get("task", ""))
            self._pair.show_task()
            self._settle_languages()
            self._discard_changes()
            self._is_restoring = False
            self.setEnabled(True)
            if contents.parts and self.isVisible():
                self.setFocus()

        def fail(error: WordlatheError) -> None:
            self.open()
            self.banner.show_error(error)

        self._typing.stop()
        self.view.show_row(-1)
        self.translating.drop()
        self.view.whole_text.generation.drop()
        self._reading.drop()
        # Until it is all there, saving would put a blank page in its place.
        self._is_restoring = True
        if contents.parts:
            self._read(lambda: saved.restore(contents), show, fail)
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
        if self._waits_to_be_seen:
            self._redo()

    def _read(
        self, read: Callable[[], T], then: Callable[[T], None], fail: Callable[[WordlatheError], None]
    ) -> None:
        job = Job("light", lambda _: read(), on_result=then, on_error=fail)
        self._reading.hold(self.workbench.bridge.start(job))

    def _follow_typing(self) -> None:
        if not self._is_restoring:
            self._typing.start()
            self.touch()

    def _cut(self) -> None:
        text, language, old = self.view.editor.text(), self.view.languages.source.code, self.sheet.manuscript
        if not old.source.name:
            self._read(lambda: _typed(text, language), self._adopt, self.show_error)

    def _adopt(self, manuscript: Manuscript) -> None:
        self.view.show_row(-1)
        self.sheet.adopt(manuscript)
        self.view.rows.show(self.sheet)
        self._unsaved_rows = set(range(len(manuscript.sentences)))
        self.touch(saved.edits_part(self.sheet))
        if manuscript.source.name:
            self._settle_languages()
        if not self.view.languages.task:
            self.translating.start(self.sheet)

    def _show_rows(self, rows: Iterable[int]) -> None:
        self._unsaved_rows.update(rows := list(rows))
        self.view.rows.refresh(rows)
        self.view.panel.refresh()
        self.touch()

    def _touch_rows(self) -> None:
        if self._unsaved_rows:
            self.touch(*saved.row_parts(self.sheet, self._unsaved_rows))
        self._unsaved_rows = set()

    def _follow_correction(self, row: int) -> None:
        self._unsaved_rows.add(row)
        self.view.rows.refresh([row])
        self.touch(saved.edits_part(self.sheet))

    def _follow_model(self) -> None:
        self._pair.offer(self.sheet)
        self._settle_languages()
        self._redo()

    def _follow_choice(self) -> None:
        self.view.show_row(-1)
        self._settle_languages()
        self.touch()
        self.translating.stop() if self.view.languages.task else self.translating.start(self.sheet)

    def _settle_languages(self) -> None:
        self._touch_rows()
        self._pair.settle(self.sheet)
        self.view.rows.show(self.sheet)

    def _redo(self) -> None:
        """After a change of model or options. A long document waits for the user to ask."""
        self._waits_to_be_seen = not self.isVisible()
        is_short = len(self.translating.outdated(self.sheet)) <= _REDONE_UNASKED or not self.sheet.machine
        if self.isVisible() and is_short and not self.workbench.options.review.conflicts:
            self.translating.start(self.sheet)
        self.view.show_state()

    def _use_glossary(self, glossary: Glossary | None) -> None:
        self.sheet.glossary = glossary
        self.view.rows.show(self.sheet)
        self.view.panel.refresh()

    def _notify(self, notices: list[str]) -> None:
        if text := self.worth_showing(notices):
            self.banner.show_notice(text)

    def _copy(self) -> None:
        if text := self.view.whole_result:
            copy_to_clipboard(text)
        else:
            files.copy_translation(self, self.sheet)

    def _save_as(self) -> None:
        if text := self.view.whole_result:
            files.save_text(self, text)
        else:
            files.save_translation(self, self.sheet)
