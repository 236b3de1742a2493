"""The cells of a sweep as a grid. Only what is on screen is drawn, however large the sweep."""

from textwrap import wrap
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QPointF, QRect, Qt, Signal
from PySide6.QtGui import QFont, QPainter, QResizeEvent, QTextCharFormat, QTextLayout, QTextOption
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from wordlathe_app.desktop.theme import colour
from wordlathe_app.desktop.widgets.basics import S, tooltip
from wordlathe_app.desktop.widgets.text_edit import qt_length
from wordlathe_engine.comparison.metrics import METRICS, show_metric
from wordlathe_engine.comparison.sweep import Cell
from wordlathe_engine.comparison.table import Table

Index = QModelIndex | QPersistentModelIndex
_NARROWEST, _LINES, _DRAWN_CHARACTERS = 250, 3, 600
_CAPTIONS = {
    "tokens": "{} tokens",
    "mean_log_prob": "log-p {}",
    "repetition": "{} repeated",
    "tokens_per_s": "{}/s",
    "chrf": "chrF {}",
}
_ROOT = QModelIndex()


def caption(table: Table, cell: Cell) -> str:
    result = table.results.get(cell)
    if result is None or result.problem:
        return ""
    facts = [f"Equivalent to {table.label(result.same_as)}"] if result.same_as else []
    ordered = sorted((name for name in METRICS if name in result.metrics), key=lambda name: name != "chrf")
    return " · ".join(
        [*facts, *(_CAPTIONS[name].format(show_metric(name, result.metrics[name])) for name in ordered)]
    )


class CellModel(QAbstractTableModel):
    """One prompt: a row for each setting and a column for each sample. Several: a column for each setting."""

    def __init__(self, table: Table) -> None:
        super().__init__()
        self.table = table
        self.streaming: dict[Cell, str] = {}
        self._by_setting = len(table.sweep.cases) == 1

    def cell(self, index: Index) -> Cell:
        if self._by_setting:
            return Cell(index.row(), 0, index.column())
        return Cell(index.column(), *divmod(index.row(), self.table.sweep.samples))

    def text(self, cell: Cell) -> str:
        result = self.table.results.get(cell)
        return result.text_or_problem if result else self.streaming.get(cell, "")

    def rowCount(self, _: Index = _ROOT) -> int:
        sweep = self.table.sweep
        return len(sweep.settings) if self._by_setting else len(sweep.cases) * sweep.samples

    def columnCount(self, _: Index = _ROOT) -> int:
        return self.table.sweep.samples if self._by_setting else len(self.table.sweep.settings)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return f"{self.text(self.cell(index))}. {caption(self.table, self.cell(index))}"
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        sweep, is_row = self.table.sweep, orientation == Qt.Orientation.Vertical
        if is_row == self._by_setting:
            is_baseline = section == self.table.baseline and len(sweep.settings) > 1
            text = (sweep.label(section) + " · (baseline)" * is_baseline).replace(
                " · ", "\n" if is_row else " · "
            )
        else:
            text = (
                " ".join(sweep.cases[section // sweep.samples].prompt[:300].split())
                if is_row
                else f"Sample {section + 1}"
            )
        if role == Qt.ItemDataRole.DisplayRole:
            return (
                "\n".join(wrap(text, 24, max_lines=_LINES + 1, placeholder="…"))
                if is_row and not self._by_setting
                else text
            )
        return tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else None


class Grid(QTableView):
    cell_selected = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Results")
        self.cells: CellModel | None = None
        self.setItemDelegate(_CellDelegate(self))
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setMaximumWidth(190)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() * (_LINES + 1) + 2 * S)

    @property
    def selected(self) -> Cell | None:
        return self.cells.cell(self.currentIndex()) if self.cells and self.currentIndex().isValid() else None

    def show_table(self, table: Table) -> None:
        self.setModel(cells := CellModel(table))
        self.cells = cells
        self.selectionModel().currentChanged.connect(lambda: self.cell_selected.emit(self.selected))
        self.horizontalHeader().setVisible(cells.columnCount() > 1 or len(table.sweep.cases) > 1)
        self._share_width()

    def select_setting(self, setting: int) -> None:
        if self.cells:
            self.setCurrentIndex(
                self.cells.index(*((setting, 0) if len(self.cells.table.sweep.cases) == 1 else (0, setting)))
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def _share_width(self) -> None:
        if self.cells:
            self.horizontalHeader().setDefaultSectionSize(
                max(_NARROWEST, self.viewport().width() // self.cells.columnCount())
            )


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, grid: Grid) -> None:
        super().__init__(grid)
        self._grid = grid

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cells = self._grid.cells
        assert cells
        cell, area = cells.cell(index), option.rect.adjusted(S, S, -S, -S)
        result = cells.table.results.get(cell)
        painter.save()
        if index == self._grid.currentIndex():
            painter.fillRect(option.rect, colour("accent_soft"))
        painter.setPen(colour("danger" if result and result.problem else "text"))
        _draw_text(painter, area, option.font, cells.text(cell), cells.table.first_difference(cell))
        small = QFont(option.font)
        small.setPointSizeF(small.pointSizeF() * 0.88)
        painter.setFont(small)
        painter.setPen(colour("muted"))
        note = (
            caption(cells.table, cell) if result else "writing…" if cell in cells.streaming else "not run yet"
        )
        painter.drawText(
            area,
            Qt.AlignmentFlag.AlignBottom,
            painter.fontMetrics().elidedText(note, Qt.TextElideMode.ElideRight, area.width()),
        )
        painter.restore()


def _draw_text(painter: QPainter, area: QRect, font: QFont, text: str, difference: int | None) -> None:
    """What it shares with the baseline is dimmed, and the first word that differs is underlined."""
    start = max(0, (difference or 0) - 40)
    shown = ("…" if start else "") + text[start : start + _DRAWN_CHARACTERS].replace("\r", " ").replace(
        "\n", "↵"
    )
    layout, wrapping = QTextLayout(shown, font), QTextOption()
    wrapping.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(wrapping)
    if difference is not None:
        same, dim, mark = difference - start + bool(start), QTextCharFormat(), QTextCharFormat()
        dim.setForeground(colour("muted"))
        mark.setForeground(colour("accent"))
        mark.setFontUnderline(True)
        word_end = shown.find(" ", same + 1) if " " in shown[same + 1 :] else len(shown)
        layout.setFormats(
            [
                _range(0, qt_length(shown[:same]), dim),
                _range(qt_length(shown[:same]), qt_length(shown[same:word_end]), mark),
            ]
        )
    layout.beginLayout()
    for number in range(_LINES):
        if (line := layout.createLine()).isValid():
            line.setLineWidth(area.width() - S)
            line.setPosition(QPointF(0, number * painter.fontMetrics().lineSpacing()))
    layout.endLayout()
    layout.draw(painter, QPointF(area.topLeft()))
    if line.isValid() and line.textStart() + line.textLength() < qt_length(shown):
        painter.drawText(
            QPointF(area.left() + line.naturalTextWidth(), area.top() + line.y() + line.ascent()), "…"
        )


def _range(start: int, length: int, style: QTextCharFormat) -> QTextLayout.FormatRange:
    span = QTextLayout.FormatRange()
    span.start, span.length, span.format = start, length, style
    return span
