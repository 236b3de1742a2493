"""Where the Translate page's parts are."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from wordlathe_app.desktop.pages.translate.languages import LanguageBar
from wordlathe_app.desktop.pages.translate.offer import ModelOffer
from wordlathe_app.desktop.pages.translate.review_bar import ReviewBar
from wordlathe_app.desktop.pages.translate.rows import SentenceModel
from wordlathe_app.desktop.pages.translate.sentence import SentencePanel
from wordlathe_app.desktop.pages.translate.table import SentenceTable
from wordlathe_app.desktop.pages.translate.translating import Translating
from wordlathe_app.desktop.pages.translate.whole_text import WholeText
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    ElidedLabel,
    ProgressBar,
    S,
    button,
    column,
    frame,
    icon_button,
    row,
    scrolling,
)
from wordlathe_app.desktop.widgets.empty_state import EmptyState
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_app.desktop.workbench import Workbench


class TranslateView(QWidget):
    def __init__(self, workbench: Workbench, translating: Translating, rows: SentenceModel) -> None:
        super().__init__()
        self._translating = translating
        self._models = workbench.models
        preferences = workbench.preferences
        self.languages = LanguageBar(
            preferences.get("translate_from", "en"), preferences.get("translate_to", "de")
        )
        self.open = button(
            "Open…", role="flat", icon="file", tip="Text, Markdown, SRT, WebVTT, PO or DOCX (Ctrl+O)"
        )
        self.glossary = button("Glossary", role="flat", tip="Terms that must be translated in your way")
        self.memory = button(
            "Memory", role="flat", tip="The translations that you have confirmed or imported"
        )
        self.editor = TextEdit("Text to translate", "Type or paste a text, or drop a file here.")
        self.editor.setAcceptDrops(False)  # So that a dropped file reaches the page, not its name the text.
        self.rows = rows
        self.review = ReviewBar(rows)
        self.table = SentenceTable(self.rows)
        self.panel = SentencePanel(workbench, translating, rows.sheet)
        self.whole_text = WholeText(workbench)
        self.offer = ModelOffer(workbench)
        self.empty = EmptyState(
            "Translate as you type",
            "Each sentence appears here beside its translation; click one to correct it. Text, Markdown, "
            "subtitles, gettext catalogues and Word documents keep their structure.",
        )
        self.go = button("Translate", role="primary", icon="play")
        self.stop = button("Stop", role="primary", icon="stop", tip="Finished sentences are kept (Esc)")
        self.summary = ElidedLabel(role="muted")
        self.progress = ProgressBar()
        self.flagged = button("", role="flat", icon="warning", tip="Go to the next flagged sentence (F8)")
        self.copy = icon_button("copy", "Copy the result")
        self.save = button("Save as…", icon="export", tip="Ctrl+S")

        self._results = QStackedWidget()
        self._results.setMinimumHeight(130)
        self._offer_area = scrolling(self.offer)
        self._sheet_area = frame(column(self.review, self.table, grow=self.table))
        for widget in (self.empty, self._sheet_area, self.whole_text, self._offer_area):
            self._results.addWidget(widget)
        text = _splitter(Qt.Orientation.Vertical, self.editor, self._results)
        text.setStretchFactor(1, 1)
        text.setSizes([100, 400])
        splitter = _splitter(Qt.Orientation.Horizontal, text, self.panel)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([640, 390])
        top = row(self.languages, STRETCH, self.glossary, self.memory, self.open, spacing=XS)
        bottom = row(self.go, self.stop, self.summary, self.flagged, self.copy, self.save, grow=self.summary)
        self.setLayout(column(top, splitter, self.progress, bottom, grow=splitter))

        self.table.selectionModel().selectionChanged.connect(self._follow_selection)
        self.table.activated.connect(lambda _: self.panel.setFocus())
        self.panel.next_wanted.connect(lambda: self.show_row(self.panel.row + 1))
        self.review.filtering.connect(lambda: self.show_row(-1))
        self.panel.close_button.clicked.connect(lambda: self.show_row(-1))
        for signal in (
            self.rows.checked,
            self.rows.counted,
            translating.changed,
            self.whole_text.changed,
            workbench.models.changed,
        ):
            signal.connect(self.show_state)

    @property
    def whole_result(self) -> str:
        """Empty unless a task's result is showing."""
        return self.whole_text.result.text() if self._results.currentWidget() is self.whole_text else ""

    def show_row(self, row: int) -> None:
        """Or the first after it that is shown. If there is none, the panel closes."""
        if row >= 0 and (position := self.rows.position(row)) < self.rows.rowCount():
            self.table.go_to(position)
        else:
            if self.panel.editor.hasFocus():
                self.table.setFocus()
            self.table.clearSelection()

    def go_to_next_flagged(self) -> None:
        if self.rows.flagged:
            current, shown = self.panel.row, set(self.rows.shown)
            row = min(self.rows.flagged, key=lambda row: (row not in shown, row <= current, row))
            if row not in shown:
                self.review.clear()
            self.show_row(row)
            self.panel.setFocus()

    def show_state(self) -> None:
        translating, sheet, task = self._translating, self.rows.sheet, self.languages.task
        name, count, convention = sheet.manuscript.source.name, len(sheet.sentences), translating.convention
        done = self.rows.tally.translated
        lacks_model = not (convention and (convention.translates or convention.tasks))
        if lacks_model and not done and not self.whole_text.result.text():
            shown: QWidget = self.empty if self._models.wanted else self._offer_area
        else:
            shown = (
                self.whole_text
                if task or (lacks_model and not done)
                else self._sheet_area
                if count
                else self.empty
            )
        self._results.setCurrentWidget(shown)
        self.editor.setVisible(not name)
        self.glossary.setVisible(not task)
        self.memory.setVisible(not task)
        is_running = translating.is_long or self.whole_text.generation.is_running
        self.stop.setVisible(is_running)
        self.go.setText("Run" if task else "Translate")
        self.go.setAccessibleName(self.go.text())
        is_due = not translating.is_running and translating.due > 0
        self.go.setVisible(not is_running and (bool(task) or is_due))
        self.progress.setVisible(translating.is_long)
        self.progress.show_progress(translating.progress)
        sentences = f"{f'{done:,} of ' * (done < count)}{count:,} sentence{'s' * (count != 1)}"
        words = f"{sheet.manuscript.words:,} word{'s' * (sheet.manuscript.words != 1)}"
        facts = (
            name,
            *(() if task or not count else (sentences, words, f"{self.rows.tally.confirmed:,} confirmed")),
            translating.pace.describe() * translating.is_long,
        )
        self.summary.setText(" · ".join(filter(None, facts)))
        self.flagged.setText(f"{len(self.rows.flagged):,} to check")
        self.flagged.setAccessibleName(self.flagged.text())
        self.flagged.setVisible(bool(self.rows.flagged) and not task)
        has_result = bool(self.whole_result if shown is self.whole_text else done)
        self.copy.setEnabled(has_result)
        self.save.setEnabled(has_result)
        self.setFocusProxy(self.table if name else self.editor)

    def _follow_selection(self) -> None:
        rows = self.table.selectionModel().selectedRows()
        self.panel.show_row(self.rows.sheet, self.rows.shown[rows[0].row()] if rows else -1)


def _splitter(orientation: Qt.Orientation, *parts: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=S)
    for part in parts:
        splitter.addWidget(part)
    return splitter
