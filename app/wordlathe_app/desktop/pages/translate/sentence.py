"""Correcting one sentence, with the model's help."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QSizePolicy

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.translate.rows import ORIGINS
from wordlathe_app.desktop.pages.translate.translating import Translating
from wordlathe_app.desktop.pages.translate.translation_edit import TranslationEdit, highlight
from wordlathe_app.desktop.theme import icon
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    ElidedLabel,
    S,
    button,
    column,
    frame,
    icon_button,
    label,
    named,
    row,
    scrolling,
    tooltip,
)
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.progress import Cancel
from wordlathe_engine.translation import Alternative, Assistant, Memory, MemoryEntry, Worksheet, word_at

_SUGGEST_AFTER_MS = 250


class SentencePanel(QFrame):
    corrected = Signal(int)
    confirmed = Signal(int)
    reverted = Signal(int, object)
    """With the `Edit` that was taken back."""
    next_wanted = Signal()

    def __init__(self, workbench: Workbench, translating: Translating, sheet: Worksheet) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._workbench = workbench
        self._translating = translating
        self._sheet = sheet
        self.row = -1
        self._job, self._recalling = JobSlot(workbench, self), JobSlot(workbench, self)
        self._is_filling = False
        self.source = TextEdit("Source of this sentence", role="bare")
        self.source.set_read_only(True)
        self.editor = TranslationEdit()
        self.place = ElidedLabel(role="small")
        self.flags = label(role="warning", wrap=True)
        self.remarks = label(role="small", wrap=True)
        notes = frame(column(self.flags, self.remarks, STRETCH, spacing=XS))
        self.heading = ElidedLabel(role="small")
        self.suggestions = named(QListWidget(), "Suggestions")
        self.suggestions.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        tip = "Keep the text before the cursor, and let the model write the rest (Ctrl+Enter)"
        self.finish = button("Finish from cursor", self._finish, "flat", "play", tip)
        tip = "Translate again, taking your wording as a suggestion"
        self.rework = button("Rework", self._rework, "flat", "regenerate", tip)
        self.revert = button("Revert", self._revert, "flat", "undo", "Go back to the model's translation")
        confirm = button("Confirm", self._confirm, "flat", "check", "Keep this, and go to the next (Enter)")
        self.close_button = icon_button("close", "Close the sentence")
        self._suggesting = QTimer(self, singleShot=True, interval=_SUGGEST_AFTER_MS)

        layout = column(
            row(self.place, self.close_button, grow=self.place),
            self.source,
            self.editor,
            row(confirm, self.revert, STRETCH, spacing=XS),
            scrolled_notes := scrolling(notes),
            row(self.finish, self.rework, STRETCH, spacing=XS),
            self.heading,
            self.suggestions,
            spacing=XS,
            margins=S,
        )
        for widget, share in ((self.source, 2), (self.editor, 3), (scrolled_notes, 2), (self.suggestions, 4)):
            widget.setMinimumHeight(44)
            widget.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
            layout.setStretchFactor(widget, share)
        self.suggestions.setWordWrap(True)
        self.suggestions.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setLayout(layout)
        self.setFocusProxy(self.editor)

        self.editor.textChanged.connect(self._follow_typing)
        self.editor.word_chosen.connect(self._offer_words)
        self.editor.finish_wanted.connect(self._finish)
        self.editor.confirmed.connect(self._confirm)
        self.suggestions.itemClicked.connect(self._use)
        self.suggestions.itemActivated.connect(self._use)
        self._suggesting.timeout.connect(self._offer_translations)
        self._job.failed.connect(lambda error: self.heading.setText(str(error)))
        self._job.stopped.connect(lambda: self.heading.setText(""))
        self.hide()

    def show_row(self, sheet: Worksheet, row: int) -> None:
        """-1 closes the panel."""
        self._sheet, self.row = sheet, row
        self._forget_suggestions()
        self.setVisible(row >= 0)
        if row >= 0:
            self.source.setPlainText(sheet.sentences[row].text)
            self._fill(self.editor.setPlainText)
            self._suggesting.start()

    def refresh(self) -> None:
        """The row may have a new translation or new flags. What the user has written stays."""
        if self.row >= 0:
            self._fill(lambda text: text != self.editor.text().strip() and self.editor.become(text))

    def _fill(self, put: Callable[[str], object]) -> None:
        self._is_filling = True
        put(self._sheet.text(self.row) or "")
        self._is_filling = False
        self._show_flags()

    def _show_flags(self) -> None:
        sheet, row = self._sheet, self.row
        self.flags.setText("\n".join(flag.message for flag in sheet.flags(row)))
        self.flags.setVisible(bool(self.flags.text()))
        self.remarks.setText(sheet.remarks(row))
        self.place.setText(
            " · ".join((sheet.place(row).capitalize(), *ORIGINS.get(sheet.origin(row), ())[:1]))
        )
        self.revert.setEnabled(bool(self._sheet.edit(self.row)))
        for each in (self.finish, self.rework):
            each.setEnabled(bool(self._translating.direction))

    def _follow_typing(self) -> None:
        if not self._is_filling and self.row >= 0:
            self._forget_suggestions()
            self._sheet.correct(self.row, self.editor.text())
            self.corrected.emit(self.row)

    def _confirm(self) -> None:
        if self.editor.text().strip():
            self._sheet.correct(self.row, self.editor.text(), is_confirmed=True)
            self.corrected.emit(self.row)
            self.confirmed.emit(self.row)
        self.next_wanted.emit()

    def _revert(self) -> None:
        if edit := self._sheet.edit(self.row):
            self._sheet.correct(self.row, None)
            self.reverted.emit(self.row, edit)

    def _replace(self, text: str) -> None:
        self._forget_suggestions()
        self.editor.become(text)
        self.editor.setFocus()

    def _use(self, item: QListWidgetItem) -> None:
        self._replace(item.data(Qt.ItemDataRole.UserRole))

    def _finish(self) -> None:
        typed, text = self.editor.before_cursor(), self.editor.text()
        self._ask("Finishing the sentence…", lambda helper: helper.complete(typed, text), self._replace)

    def _rework(self) -> None:
        text = self.editor.text()
        self._ask("Translating again…", lambda helper: helper.rework(text), self._replace)

    def _offer_translations(self) -> None:
        def show(found: list[str]) -> None:
            others = [Alternative(each, each) for each in found if each != text]
            self._suggest("Other translations; click a word for other words", others)

        text = self.editor.text()
        self._ask("Looking for other translations…", lambda helper: helper.hypotheses(text), show)
        if self.row >= 0:
            memory, sentence = (
                Memory(self._translating.source_language, self._sheet.target),
                self._sheet.sentences[self.row].text,
            )
            self._recalling.start(
                "light", lambda _: memory.similar(sentence), on_result=self._offer_remembered
            )

    def _offer_remembered(self, found: list[tuple[float, MemoryEntry]]) -> None:
        for likeness, entry in reversed(found):
            if entry.target != self.editor.text():
                item = QListWidgetItem(icon("memory", "accent"), f"{int(likeness * 100)}% · {entry.target}")
                item.setData(Qt.ItemDataRole.UserRole, entry.target)
                item.setToolTip(tooltip(f"From the memory, for: {entry.source}"))
                self.suggestions.insertItem(0, item)

    def _offer_words(self) -> None:
        def show(found: tuple[list[Alternative], list[tuple[int, int]]]) -> None:
            self._suggest(
                f"Instead of “{text[start:end]}”" + ("" if found[0] else ": nothing likely"), found[0]
            )
            highlight(self.editor, [(start, end)])
            highlight(self.source, found[1])

        text = self.editor.text()
        start, end = word_at(text, len(self.editor.before_cursor()))
        if start < end:
            self._ask(
                "Looking for other words…",
                lambda helper: (helper.alternatives(text, start), helper.attended(text, start)),
                show,
            )

    def _suggest(self, heading: str, alternatives: list[Alternative]) -> None:
        self.heading.setText(heading)
        for shown, sentence in alternatives:
            self.suggestions.addItem(item := QListWidgetItem(shown))
            item.setData(Qt.ItemDataRole.UserRole, sentence)
            item.setToolTip(tooltip(sentence))

    def _ask[T](
        self, waiting: str, question: Callable[[Assistant], T], on_answer: Callable[[T], object]
    ) -> None:
        """The answer is dropped if the user types or moves on first."""
        self._forget_suggestions()
        loaded, direction = self._translating.loaded, self._translating.direction
        if not direction or self.row < 0:
            return
        engine, options = self._workbench.models.engine, self._workbench.options.generation
        sentence, syntax = self._sheet.sentences[self.row].text, self._sheet.manuscript.source.syntax

        def task(cancel: Cancel) -> Any:
            if engine.loaded is not loaded:
                raise Cancelled
            return question(Assistant(*engine.ready(), sentence, syntax, direction, options, cancel))

        self.heading.setText("Waiting for the translation to end…" if self._translating.is_long else waiting)
        self._job.start("model", task, on_result=on_answer)

    def _forget_suggestions(self) -> None:
        self._job.drop(let_finish=True)  # Cancelling it would restart the model.
        self._recalling.drop()
        self._suggesting.stop()
        self.suggestions.clear()
        self.heading.setText("")
        for editor in (self.source, self.editor):
            editor.setExtraSelections([])
