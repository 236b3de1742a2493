"""One step's candidates as bars."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from wordlathe_app.desktop.theme import code_font, colour
from wordlathe_engine.tasks import Chance, merge
from wordlathe_engine.text import Tokenizer

SHOWN = 20
_USUAL_LINES = 11
_TOKEN, _BAR, _MODEL, _DRAWN = range(4)
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_VISIBLE_SPACE = str.maketrans({" ": "·", "\n": "↵", "\t": "⇥", "\r": "␍"})


def token_name(tokenizer: Tokenizer, token: int) -> str:
    return tokenizer.label(token).translate(_VISIBLE_SPACE)


def percent(probability: float) -> str:
    return "0%" if probability == 0 else "<0.1%" if probability < 0.0005 else f"{probability:.1%}"


class CandidateBars(QTreeWidget):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAccessibleName("Candidates")
        self.rows: list[Chance] = []
        self.setHeaderLabels(["Token", "", "Model (outline)", "Chance (solid)"])
        self.setItemDelegateForColumn(_BAR, _BarDelegate(self))
        self.setStyleSheet("QTreeView::item { padding: 1px 6px; }")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(_BAR, QHeaderView.ResizeMode.Stretch)
        for column, width in ((_TOKEN, 150), (_MODEL, 115), (_DRAWN, 130)):
            self.setColumnWidth(column, width)
        for column in (_MODEL, _DRAWN):
            self.headerItem().setTextAlignment(column, _RIGHT)
        self.itemActivated.connect(self.choose_current)

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), self.fontMetrics().lineSpacing() * _USUAL_LINES)

    def show_chances(self, chances: list[Chance], written: int | None, tokenizer: Tokenizer) -> None:
        """The token that was `written` is listed however unlikely it was."""
        listed = [at < SHOWN or chance.token == written for at, chance in enumerate(chances)]
        named = [
            chance
            for chance, is_listed in zip(chances, listed, strict=True)
            if is_listed and chance.token is not None
        ]
        others = [chance for chance in chances if chance not in named]
        self.rows = [*named, merge(others)] if others else named
        while self.topLevelItemCount() > len(self.rows):
            self.takeTopLevelItem(self.topLevelItemCount() - 1)
        for at, chance in enumerate(self.rows):
            item = self.topLevelItem(at) or self._new_item()
            name = "all others" if chance.token is None else token_name(tokenizer, chance.token)
            item.setText(_TOKEN, f"{name}  ✓" if chance.token == written else name)
            item.setText(_MODEL, percent(chance.model))
            item.setText(_DRAWN, f"cut by {chance.cut_by}" if chance.cut_by else percent(chance.drawn))
            for column in (_TOKEN, _MODEL, _DRAWN):
                item.setForeground(column, colour("muted" if chance.cut_by else "text"))
        self.viewport().update()

    def choose_current(self) -> None:
        row = self.currentIndex().row()
        if row >= 0 and (token := self.rows[row].token) is not None:
            self.chosen.emit(token)

    def _new_item(self) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self)
        item.setFont(_TOKEN, code_font())
        for column in (_MODEL, _DRAWN):
            item.setTextAlignment(column, _RIGHT)
        return item


class _BarDelegate(QStyledItemDelegate):
    def __init__(self, bars: CandidateBars) -> None:
        super().__init__(bars)
        self._bars = bars

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        chance, track = self._bars.rows[index.row()], QRectF(option.rect).adjusted(2.5, 4.5, -2.5, -4.5)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(track.adjusted(0, 0, (chance.drawn - 1) * track.width(), 0), colour("accent"))
        painter.setPen(QPen(colour("faint" if chance.cut_by else "text"), 1))
        painter.setBrush(colour("border") if chance.cut_by else Qt.BrushStyle.NoBrush)
        painter.drawRect(track.adjusted(0, 0, (chance.model - 1) * track.width(), 0))
        painter.restore()
