"""A read-only table of figures, some of them drawn as bars."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from wordlathe_app.desktop.theme import colour
from wordlathe_app.desktop.widgets.basics import XS, S, tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()


@dataclass(frozen=True)
class FigureCell:
    text: str
    ink: str = "text"
    """The name of a colour."""
    tint: str = ""
    bar: float | None = None
    """From 0 to 1, drawn below any text."""
    interval: tuple[float, float] | None = None


class _Figures(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.headings: list[str] = []
        self.rows: list[list[FigureCell]] = []

    def rowCount(self, _: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, _: Index = _ROOT) -> int:
        return len(self.headings)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        figure = self.rows[index.row()][index.column()]
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignLeft | (
                Qt.AlignmentFlag.AlignVCenter if figure.bar is None else Qt.AlignmentFlag.AlignTop
            )
        if role == Role.ForegroundRole:
            return colour(figure.ink)
        return (
            figure.text
            if role == Role.DisplayRole
            else tooltip(figure.text)
            if role == Role.ToolTipRole
            else None
        )

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical or section >= len(self.headings):
            return None
        text = self.headings[section]
        return text if role == Role.DisplayRole else tooltip(text) if role == Role.ToolTipRole else None


class FigureTable(QTableView):
    def __init__(self, name: str, lines: int = 1) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.figures = _Figures()
        self.setModel(self.figures)
        self.setItemDelegate(_Delegate(self))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() * lines + S + XS)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        header.setResizeContentsPrecision(30)

    def show_rows(
        self, headings: list[str], rows: list[list[FigureCell]], stretched: tuple[int, ...] = ()
    ) -> None:
        """The reader's place stays."""
        model, position = self.figures, self.verticalScrollBar().value()
        if (headings, len(rows)) == (model.headings, len(model.rows)):
            model.rows = rows
            if rows:
                model.dataChanged.emit(model.index(0, 0), model.index(len(rows) - 1, len(headings) - 1))
            return
        model.beginResetModel()
        model.headings, model.rows = headings, rows
        model.endResetModel()
        for at in range(len(headings)):
            self.horizontalHeader().setSectionResizeMode(
                at,
                QHeaderView.ResizeMode.Stretch
                if at in stretched
                else QHeaderView.ResizeMode.ResizeToContents,
            )
        self.verticalScrollBar().setValue(position)
        bars = self.horizontalHeader().sizeHint().height() + self.horizontalScrollBar().sizeHint().height()
        self.setMaximumHeight(self.verticalHeader().defaultSectionSize() * len(rows) + bars + XS)


class _Delegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model = index.model()
        assert isinstance(model, _Figures)
        figure = model.rows[index.row()][index.column()]
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if figure.tint:
            painter.setBrush(colour(figure.tint))
            painter.drawRoundedRect(option.rect.adjusted(1, 1, -1, -1), XS, XS)
        super().paint(painter, option, index)
        if figure.bar is not None:
            track = QRectF(
                option.rect.left() + S + 1, option.rect.bottom() - S - 6, option.rect.width() - 3 * S, 6
            )
            if not figure.text:
                track.moveTop(option.rect.center().y() - 2)
            painter.setBrush(colour("border"))
            painter.drawRoundedRect(track, 3, 3)
            painter.setBrush(colour("accent"))
            painter.drawRoundedRect(track.adjusted(0, 0, -(1 - figure.bar) * track.width(), 0), 3, 3)
            if figure.interval:
                painter.setPen(QPen(colour("text"), 1.2))
                ends = [
                    QPointF(track.left() + end * track.width(), track.center().y()) for end in figure.interval
                ]
                painter.drawLine(*ends)
                for end in ends:
                    painter.drawLine(end - QPointF(0, 5), end + QPointF(0, 5))
        painter.restore()
