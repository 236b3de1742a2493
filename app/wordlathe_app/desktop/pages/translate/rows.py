"""A worksheet's rows as a table's model, with their flags, under a filter."""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, QTimer, Signal

from wordlathe_app.desktop.theme import colour, icon
from wordlathe_app.desktop.widgets.basics import tooltip
from wordlathe_engine.translation import Origin, Tally, Worksheet

NUMBER, SOURCE, TRANSLATION, STATE = range(4)
ORIGINS: dict[Origin, tuple[str, str]] = {
    "confirmed": ("Confirmed", "check"),
    "edited": ("Changed, but not confirmed", "write"),
    "memory": ("From the translation memory", "memory"),
}
_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_SLICE_S = 0.008
_LONGEST_SHOWN = 1500


class SentenceModel(QAbstractTableModel):
    """A "row" is the worksheet's, and a "position" is the table's."""

    checked = Signal()
    """`flagged` is up to date."""
    counted = Signal()
    """So is `tally`."""

    def __init__(self, sheet: Worksheet) -> None:
        super().__init__()
        self.sheet = sheet
        self.tally = Tally(sheet)
        self.flagged: dict[int, str] = {}
        self.shown: list[int] = []
        self._filter: Callable[[int], bool] | None = None
        self._unchecked: set[int] = set()
        self._checking = QTimer(self, singleShot=True, interval=0)
        self._checking.timeout.connect(self._check_some)

    def show(self, sheet: Worksheet) -> None:
        self.sheet, self.tally = sheet, Tally(sheet)
        self.flagged, self._unchecked = {}, set(range(len(sheet.sentences)))
        self.set_filter(self._filter)
        self._check_some()

    def set_filter(self, wanted: Callable[[int], bool] | None) -> None:
        """Rows that come to pass it join the table. None leaves, since it may be the one being corrected."""
        self._filter = wanted
        shown = list(
            filter(wanted, range(len(self.sheet.sentences))) if wanted else range(len(self.sheet.sentences))
        )
        old, new = len(self.shown), len(shown)
        if self.shown[:new] != shown[:old]:
            self.beginResetModel()
            self.shown = shown
            self.endResetModel()
        elif new != old:  # At the end, so that the view keeps its place.
            begin = self.beginInsertRows if new > old else self.beginRemoveRows
            begin(_ROOT, min(old, new), max(old, new) - 1)
            self.shown = shown
            self.endInsertRows() if new > old else self.endRemoveRows()
        self.counted.emit()

    def position(self, row: int) -> int:
        """That of the row, or of the first after it that is shown."""
        return bisect_left(self.shown, row)

    def refresh(self, rows: Iterable[int]) -> None:
        self.tally.update(rows := list(rows))
        self.check_again(rows)
        self.counted.emit()

    def check_again(self, rows: Iterable[int]) -> None:
        self._unchecked.update(rows)
        self._check_some()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.shown)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 4

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        is_title = role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return ("", "Source", "Translation", "")[section] if is_title else None

    def label(self, row: int) -> str:
        return self.sheet.manuscript.source.label(self.sheet.sentences[row].passage) or str(row + 1)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        row, column, sheet = self.shown[index.row()], index.column(), self.sheet
        if row >= len(sheet.sentences):
            return None
        if role == _Role.TextAlignmentRole:
            side = Qt.AlignmentFlag.AlignTrailing if column == NUMBER else Qt.AlignmentFlag.AlignLeading
            return Qt.AlignmentFlag.AlignTop | side
        if column == STATE:
            return self._state(row, role)
        if role == _Role.DisplayRole:
            text = (
                self.label(row)
                if column == NUMBER
                else sheet.sentences[row].text
                if column == SOURCE
                else sheet.text(row)
            )
            return "…" if text is None else text[:_LONGEST_SHOWN] + "…" * (len(text) > _LONGEST_SHOWN)
        if role == _Role.ForegroundRole and (column != TRANSLATION or sheet.text(row) is None):
            return colour("muted")
        if role == _Role.ToolTipRole and column != TRANSLATION:
            return tooltip(f"{sheet.place(row)}\n{sheet.note(row).comment}".strip())
        return None

    def _state(self, row: int, role: int) -> Any:
        state, icon_name = ORIGINS.get(self.sheet.origin(row), ("", ""))
        if role == _Role.DecorationRole:
            return (
                icon("warning", "warning")
                if row in self.flagged
                else icon(icon_name, "accent")
                if state
                else None
            )
        text = f"{state}\n{self.flagged.get(row, '')}".strip()
        return (
            tooltip(text) if role == _Role.ToolTipRole else text if role == _Role.AccessibleTextRole else None
        )

    def _check_some(self) -> None:
        """A little at a time, since a book's sentences would hold up the window."""
        deadline = time.monotonic() + _SLICE_S
        while self._unchecked and time.monotonic() < deadline:
            if (row := self._unchecked.pop()) >= len(self.sheet.sentences):
                continue
            if flags := self.sheet.flags(row):
                self.flagged[row] = "\n".join(flag.message for flag in flags)
            else:
                self.flagged.pop(row, None)
            if self._filter and self._filter(row):
                self._admit(row)
        if self.shown:
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.shown) - 1, STATE))
        self._checking.start() if self._unchecked else self.checked.emit()

    def _admit(self, row: int) -> None:
        at = self.position(row)
        if self.shown[at : at + 1] != [row]:
            self.beginInsertRows(_ROOT, at, at)
            self.shown.insert(at, row)
            self.endInsertRows()
