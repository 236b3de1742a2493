"""Sentences and their translations, side by side."""

import time
from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from wordlathe_app.desktop.theme import colour, icon, reading_font
from wordlathe_app.desktop.widgets.basics import tooltip
from wordlathe_engine.translation.worksheet import Worksheet

SOURCE, TRANSLATION, STATE = range(3)
_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_SLICE_S = 0.008
_LONGEST_SHOWN = 1500


class SentenceModel(QAbstractTableModel):
    checked = Signal()
    """`flagged` is up to date."""

    def __init__(self, sheet: Worksheet) -> None:
        super().__init__()
        self.sheet = sheet
        self.flagged: dict[int, str] = {}
        self._count = 0
        self._rows_of: dict[str, list[int]] = {}
        self._unchecked: set[int] = set()
        self._checking = QTimer(self, singleShot=True, interval=0)
        self._checking.timeout.connect(self._check_some)

    def show(self, sheet: Worksheet) -> None:
        """Rows are added and removed at the end, so that the view keeps its place."""
        self.sheet, self.flagged, self._rows_of, self._unchecked = sheet, {}, {}, set()
        for row, sentence in enumerate(sheet.sentences):
            self._rows_of.setdefault(sentence.text, []).append(row)
        old, new = self._count, len(sheet.sentences)
        if new != old:
            begin = self.beginInsertRows if new > old else self.beginRemoveRows
            begin(_ROOT, min(old, new), max(old, new) - 1)
            self._count = new
            self.endInsertRows() if new > old else self.endRemoveRows()
        self.refresh(range(new))

    def rows_of(self, sentences: Iterable[str]) -> list[int]:
        return [row for sentence in sentences for row in self._rows_of.get(sentence, ())]

    def refresh(self, rows: Iterable[int]) -> None:
        self._unchecked.update(rows)
        self._check_some()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._count

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 3

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        is_title = role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return ("Source", "Translation", "")[section] if is_title else None

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        row, column, sheet = index.row(), index.column(), self.sheet
        if row >= len(sheet.sentences):
            return None
        if role == _Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeading
        if column == STATE:
            state = self.flagged.get(row) or ("Checked by you" if sheet.edit(row) else "")
            if state and role == _Role.DecorationRole:
                return icon("warning", "warning") if row in self.flagged else icon("check", "accent")
            return (
                tooltip(state)
                if role == _Role.ToolTipRole
                else state
                if role == _Role.AccessibleTextRole
                else None
            )
        text = sheet.sentences[row].text if column == SOURCE else sheet.text(row)
        if role == _Role.DisplayRole:
            return "…" if text is None else text[:_LONGEST_SHOWN] + "…" * (len(text) > _LONGEST_SHOWN)
        if role == _Role.ForegroundRole and (text is None or column == SOURCE):
            return colour("muted")
        return tooltip(sheet.place(row)) if role == _Role.ToolTipRole and column == SOURCE else None

    def _check_some(self) -> None:
        """A little at a time, since a book's sentences would hold up the window."""
        deadline = time.monotonic() + _SLICE_S
        while self._unchecked and time.monotonic() < deadline:
            if flags := self.sheet.flags(row := self._unchecked.pop()):
                self.flagged[row] = "\n".join(flag.message for flag in flags)
            else:
                self.flagged.pop(row, None)
        if self._count:
            self.dataChanged.emit(self.index(0, 0), self.index(self._count - 1, STATE))
        self._checking.start() if self._unchecked else self.checked.emit()


class SentenceTable(QTableView):
    def __init__(self, model: SentenceModel) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.setAlternatingRowColors(True)
        self.setAccessibleName("Sentences")
        self.setProperty("role", "sheet")
        self.setFont(reading_font())
        self.setModel(model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeading)
        header.setHighlightSections(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(STATE, QHeaderView.ResizeMode.Fixed)
        header.resizeSection(STATE, 36)
        self._fitting = QTimer(self, singleShot=True, interval=0)
        self._fitting.timeout.connect(self._fit_rows)
        for signal in (model.dataChanged, self.verticalScrollBar().valueChanged, header.sectionResized):
            signal.connect(lambda *_: self._fitting.start())

    def go_to(self, row: int) -> None:
        self.setCurrentIndex(self.model().index(row, TRANSLATION))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fitting.start()
        if event.size().height() < event.oldSize().height() and self.selectedIndexes():
            self.scrollTo(self.currentIndex())

    def _fit_rows(self) -> None:
        """Only those in view: measuring a whole book would take seconds."""
        row = max(0, self.rowAt(0))
        while row < self.model().rowCount() and self.rowViewportPosition(row) < self.viewport().height() + 80:
            self.resizeRowToContents(row)
            row += 1
