"""Sentences and their translations, side by side."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from wordlathe_app.desktop.pages.translate.rows import NUMBER, STATE, TRANSLATION, SentenceModel
from wordlathe_app.desktop.theme import reading_font
from wordlathe_app.desktop.widgets.basics import L


class _Wrapping(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        """Qt measures without the style sheet's padding, and would then hide a last word that wraps."""
        narrower = QStyleOptionViewItem(option)
        narrower.rect = option.rect.adjusted(0, 0, -L, 0)
        return super().sizeHint(narrower, index)


class SentenceTable(QTableView):
    def __init__(self, model: SentenceModel) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.setAlternatingRowColors(True)
        self.setAccessibleName("Sentences")
        self.setProperty("role", "sheet")
        self.setFont(reading_font())
        self.setModel(model)
        self.setItemDelegate(_Wrapping(self))
        self._rows = model
        self._keeps_current_in_view = False
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeading)
        header.setHighlightSections(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for column in (NUMBER, STATE):
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Fixed)
        header.resizeSection(STATE, 36)
        self._fitting = QTimer(self, singleShot=True, interval=0)
        self._fitting.timeout.connect(self._fit_rows)
        for signal in (
            model.dataChanged,
            model.counted,
            self.verticalScrollBar().valueChanged,
            header.sectionResized,
        ):
            signal.connect(lambda *_: self._fitting.start())

    def go_to(self, position: int) -> None:
        self.setCurrentIndex(self.model().index(position, TRANSLATION))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fitting.start()
        self._keeps_current_in_view = bool(self.selectedIndexes())

    def _fit_rows(self) -> None:
        """Only those in view: measuring a whole book would take seconds."""
        if count := len(self._rows.sheet.sentences):
            widest = "0" * len(self._rows.label(count - 1))
            self.setColumnWidth(NUMBER, self.fontMetrics().horizontalAdvance(widest) + 20)
        row = max(0, self.rowAt(0))
        while row < self.model().rowCount() and self.rowViewportPosition(row) < self.viewport().height() + 80:
            self.resizeRowToContents(row)
            row += 1
        if self._keeps_current_in_view:  # The rows above it may have grown.
            self._keeps_current_in_view = False
            self.scrollTo(self.currentIndex())
