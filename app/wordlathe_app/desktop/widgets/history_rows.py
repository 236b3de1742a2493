"""How an entry looks in the history list: its title, a pin, and where a search matched."""

import re

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QTextCharFormat, QTextLayout, QTextOption
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from wordlathe_app.desktop.page_list import PAGES
from wordlathe_app.desktop.theme import colour, icon
from wordlathe_app.desktop.widgets.basics import XS, S
from wordlathe_app.desktop.widgets.text_edit import qt_length
from wordlathe_engine.history import Listing

LISTING = Qt.ItemDataRole.UserRole
_PAGE_KINDS = {entry.key for entry in PAGES}
_ICON = 16


class HistoryRows(QStyledItemDelegate):
    def __init__(self, view: QListWidget) -> None:
        super().__init__(view)
        self._view = view
        self.sought: re.Pattern[str] | None = None

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        lines = 2 if index.data(LISTING).excerpt else 1
        return QSize(0, max(_ICON, lines * option.fontMetrics.height()) + 2 * XS + 2)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        listing: Listing = index.data(LISTING)
        self._view.style().drawControl(QStyle.ControlElement.CE_ItemViewItem, option, painter, self._view)
        line = option.rect.adjusted(S, XS + 1, -S, 0)
        line.setHeight(max(_ICON, option.fontMetrics.height()))
        kind = listing.kind if listing.kind in _PAGE_KINDS else "run"
        icon(kind).paint(painter, QRect(line.left(), line.top(), _ICON, line.height()))
        line.setLeft(line.left() + _ICON + S)
        if listing.excerpt:
            self._write(painter, option, line.translated(0, line.height()), listing.excerpt, "muted")
        if listing.pinned:
            icon("pin", "accent").paint(painter, QRect(line.right() - 13, line.top(), 14, line.height()))
            line.setRight(line.right() - _ICON)
        self._write(painter, option, line, listing.title or "Untitled", "text")

    def _write(
        self, painter: QPainter, option: QStyleOptionViewItem, area: QRect, text: str, ink: str
    ) -> None:
        one_line = " ".join(text[:200].split())
        shown = QFontMetrics(option.font).elidedText(one_line, Qt.TextElideMode.ElideRight, area.width())
        layout, unwrapped = QTextLayout(shown, option.font), QTextOption()
        unwrapped.setWrapMode(QTextOption.WrapMode.NoWrap)
        layout.setTextOption(unwrapped)
        layout.beginLayout()
        layout.createLine().setLineWidth(area.width())
        layout.endLayout()
        painter.save()
        painter.setPen(colour(ink))
        layout.draw(painter, area.topLeft(), self._marks(one_line))
        painter.restore()

    def _marks(self, text: str) -> list[QTextLayout.FormatRange]:
        style, marks = QTextCharFormat(), []
        style.setForeground(colour("text"))
        style.setBackground(colour("found"))
        for match in self.sought.finditer(text) if self.sought else ():
            marks.append(mark := QTextLayout.FormatRange())
            mark.start, mark.length, mark.format = (
                qt_length(text[: match.start()]),
                qt_length(match[0]),
                style,
            )
        return marks
