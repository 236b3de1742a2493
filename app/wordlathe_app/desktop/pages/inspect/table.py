"""A read-only table that asks for each row only when it is seen, so its length costs nothing."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView

from wordlathe_app.desktop.widgets.basics import tooltip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_LONGEST_CELL = 300


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QTableView, titles: Sequence[str]) -> None:
        super().__init__(parent)
        self.titles = titles
        self.count = 0
        self.cells: Callable[[int], Sequence[str]] = lambda _: ()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.count

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_title = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self.titles[section] if is_title else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        cell = self.cells(index.row())[index.column()]
        cell = cell if len(cell) <= _LONGEST_CELL else f"{cell[:_LONGEST_CELL]}…"
        return cell if role == Qt.ItemDataRole.DisplayRole else tooltip(cell)


class LazyTable(QTableView):
    chosen = Signal(int)
    """The user moved to this row."""

    def __init__(self, name: str, widths: dict[str, int]) -> None:
        """Columns of width 0 share the spare room."""
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self._rows = _Rows(self, list(widths))
        self._is_following = False
        self.setModel(self._rows)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        for column, width in enumerate(widths.values()):
            if width:
                self.setColumnWidth(column, width)
            else:
                header.setSectionResizeMode(column, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().currentRowChanged.connect(self._announce)

    @property
    def count(self) -> int:
        return self._rows.count

    def cells(self, row: int) -> Sequence[str]:
        return self._rows.cells(row)

    def show_rows(self, count: int, cells: Callable[[int], Sequence[str]]) -> None:
        self._rows.beginResetModel()
        self._rows.count, self._rows.cells = count, cells
        self._rows.endResetModel()

    def show_list(self, rows: Sequence[Sequence[str]]) -> None:
        self.show_rows(len(rows), rows.__getitem__)

    def follow(self, row: int) -> None:
        """Move to a row without announcing it."""
        self._is_following = True
        self.setCurrentIndex(self._rows.index(row, 0))
        self._is_following = False

    def _announce(self, current: QModelIndex) -> None:
        if current.isValid() and not self._is_following:
            self.chosen.emit(current.row())
