"""The table of cases, which can be typed and pasted into like a spreadsheet."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from wordlathe_app.desktop.theme import colour
from wordlathe_app.desktop.widgets.basics import S, tooltip
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_engine.comparison import MAX_CELLS, MAX_FILE_BYTES, CaseTable, pasted_rows
from wordlathe_engine.errors import UsageError, WordlatheError

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_SHOWN_CHARACTERS, _MEASURED_ROWS, _EDITOR_LINES = 300, 20, 4


def check_count(rows: int) -> None:
    if rows > MAX_CELLS:
        raise UsageError(f"That makes {rows:,} cases; the limit is {MAX_CELLS:,}.", "Use a part of them.")


class CaseModel(QAbstractTableModel):
    """`table` is replaced, never changed, so any thread may read it. An empty last row takes a new case."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.table = CaseTable([""], [])
        self.references: list[str] = []

    def show_table(self, table: CaseTable) -> None:
        self.beginResetModel()
        self.table = table
        self.endResetModel()

    def put(self, top: int, left: int, block: list[list[str]]) -> None:
        """It gains rows and columns as needed."""
        check_count(top + len(block))
        old, width = self.table, max(len(self.table.columns), left + max(map(len, block)))
        columns = old.columns + [f"column {at + 1}" for at in range(len(old.columns), width)]
        rows = [*old.rows, *[[]] * (top + len(block) - len(old.rows))]
        rows = [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]
        for at, cells in enumerate(block, top):
            rows[at] = rows[at][:left] + cells + rows[at][left + len(cells) :]
        new = replace(old, columns=columns, rows=rows, origins=[])
        if width > len(old.columns):
            self.show_table(new)
        elif len(rows) > len(old.rows):
            self.beginInsertRows(_ROOT, len(old.rows) + 1, len(rows))
            self.table = new
            self.endInsertRows()
        self.table = new
        self.dataChanged.emit(self.index(top, left), self.index(top + len(block) - 1, width - 1))
        self.edited.emit()

    def rowCount(self, _: Index = _ROOT) -> int:
        return len(self.table.rows) + 1

    def columnCount(self, _: Index = _ROOT) -> int:
        return len(self.table.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        is_new = index.row() == len(self.table.rows)
        text = "" if is_new else self.table.rows[index.row()][index.column()]
        if role == Role.DisplayRole:
            hint = "Type or paste a case" if is_new and not index.column() else ""
            return hint or text[:_SHOWN_CHARACTERS].replace("\n", " ↵ ")
        if role == Role.ForegroundRole and is_new:
            return colour("muted")
        return text if role == Role.EditRole else tooltip(text[:2000]) if role == Role.ToolTipRole else None

    def setData(self, index: Index, value: Any, _: int = Role.EditRole) -> bool:
        if value != self.data(index, Role.EditRole) and index.row() < MAX_CELLS:
            self.put(index.row(), index.column(), [[value]])
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role != Role.DisplayRole or (
            orientation == Qt.Orientation.Horizontal and section >= self.columnCount()
        ):
            return None
        if orientation == Qt.Orientation.Vertical:
            return str(section + 1)
        name = self.table.columns[section]
        return f"{name} (expected)" if name in self.references and name != "expected" else name


class CaseSheet(QTableView):
    failed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Cases")
        self.setProperty("role", "sheet")
        self.cases = CaseModel()
        self._undone: list[CaseTable] = []
        self._shown = self.cases.table
        self.setModel(self.cases)
        self.setItemDelegate(_Delegate(self))
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setCornerButtonEnabled(False)
        self.setMinimumHeight(self.fontMetrics().lineSpacing() * 7)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setMinimumSectionSize(110)
        self.horizontalHeader().setResizeContentsPrecision(_MEASURED_ROWS)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setHighlightSections(False)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + S + 2)
        self.cases.modelReset.connect(self._share_width)
        self.cases.edited.connect(self._remember)

    def start_from(self, table: CaseTable) -> None:
        self._undone, self._shown = [], table
        self.cases.show_table(table)

    def change_to(self, table: CaseTable) -> None:
        """As an edit, which can be undone."""
        current = self.currentIndex()
        self.cases.show_table(replace(table, origins=[]))
        self.setCurrentIndex(self.cases.index(min(current.row(), len(table.rows)), current.column()))
        self.cases.edited.emit()

    def finish_editing(self) -> None:
        if editor := self.indexWidget(self.currentIndex()):
            self.commitData(editor)
            self.closeEditor(editor, QStyledItemDelegate.EndEditHint.NoHint)

    def remove_selected(self, keeps_rows: bool = False) -> None:
        """With `keeps_rows` it empties the cells, and removes only the rows that are selected whole."""
        selection, table = self.selectionModel().selection(), self.cases.table
        rows: list[list[str] | None] = [*table.rows]
        for span in (selection.at(at) for at in range(selection.count())):
            is_whole = not keeps_rows or span.width() == len(table.columns)
            for at in range(span.top(), min(span.bottom() + 1, len(rows))):
                if is_whole or (row := rows[at]) is None:
                    rows[at] = None
                else:
                    rows[at] = row[: span.left()] + [""] * span.width() + row[span.right() + 1 :]
        if rows != table.rows:
            self.change_to(replace(table, rows=[row for row in rows if row is not None]))

    def paste(self, text: str) -> None:
        try:
            if len(text) > MAX_FILE_BYTES:
                raise UsageError(f"That is more than the limit of {MAX_FILE_BYTES / 1e6:g} MB.")
            current = self.currentIndex()
            if block := pasted_rows(text):
                top = current.row() if current.isValid() else len(self.cases.table.rows)
                self.cases.put(top, max(0, current.column()), block)
        except WordlatheError as error:
            self.failed.emit(error)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste):
            self.paste(QApplication.clipboard().text())
        elif event.matches(QKeySequence.StandardKey.Delete):
            self.remove_selected(keeps_rows=True)
        elif event.matches(QKeySequence.StandardKey.Undo) and self._undone:
            self._shown = self._undone.pop()
            self.cases.show_table(self._shown)
            self.cases.edited.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.state() != self.State.EditingState:
            self.edit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _remember(self) -> None:
        if self.cases.table is not self._shown:
            self._undone = [*self._undone[-49:], self._shown]
            self._shown = self.cases.table

    def _share_width(self) -> None:
        """Columns of long texts share what the short ones leave."""
        table, header = self.cases.table, self.horizontalHeader()
        sizes = [
            max((len(row[at]) for row in table.rows[:_MEASURED_ROWS]), default=0)
            for at in range(len(table.columns))
        ]
        for at, size in enumerate(sizes):
            is_long = size > 24 or size == max(sizes)
            header.setSectionResizeMode(
                at, QHeaderView.ResizeMode.Stretch if is_long else QHeaderView.ResizeMode.ResizeToContents
            )


class _Delegate(QStyledItemDelegate):
    """Enter and Tab move on to the next cell. Shift+Enter breaks the line."""

    def createEditor(self, parent: QWidget, _: QStyleOptionViewItem, __: Index) -> QWidget:
        editor = TextEdit("The cell's text")
        editor.setParent(parent)
        return editor

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        assert isinstance(editor, TextEdit)
        editor.setPlainText(index.data(Role.EditRole))
        editor.selectAll()

    def setModelData(self, editor: QWidget, model: Any, index: Index) -> None:
        assert isinstance(editor, TextEdit)
        model.setData(index, editor.text().strip())

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, _: Index) -> None:
        area, room = option.rect, editor.parentWidget()
        assert room
        height = min(room.height(), editor.fontMetrics().lineSpacing() * _EDITOR_LINES + 2 * S)
        editor.setGeometry(area.x(), min(area.y(), room.height() - height), area.width(), height)

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        is_enter = isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not (is_enter and event.type() == QEvent.Type.KeyPress):
            return super().eventFilter(editor, event)
        assert isinstance(event, QKeyEvent) and isinstance(editor, TextEdit)
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            editor.insertPlainText("\n")
        else:
            self.commitData.emit(editor)
            self.closeEditor.emit(editor, QStyledItemDelegate.EndEditHint.EditNextItem)
        return True
