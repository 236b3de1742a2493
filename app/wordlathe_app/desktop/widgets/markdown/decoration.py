"""What a drawn document holds besides text: bars beside quotes, Copy anchors, and the source of formulas."""

from PySide6.QtCore import QPoint, QRect, QRectF
from PySide6.QtGui import QPainter, QTextCursor, QTextFormat
from PySide6.QtWidgets import QTextEdit

from wordlathe_app.desktop.theme import colour

COPY_SCHEME = "copy"
QUOTE_BARS = QTextFormat.Property.UserProperty.value
"""A block's property: each bar's distance from the left edge or, if negative, from the right."""
_BAR_WIDTH = 3


def paint_quote_bars(view: QTextEdit, area: QRect) -> None:
    layout, left = view.document().documentLayout(), -view.horizontalScrollBar().value()
    block = view.cursorForPosition(QPoint(0, area.top())).block()
    block = block.previous() if block.previous().isValid() else block
    above: dict[int, float] = {}
    with QPainter(view.viewport()) as painter:
        while block.isValid():
            box, bars = layout.blockBoundingRect(block), block.blockFormat().property(QUOTE_BARS) or []
            if block.length() > 1:  # Qt gives the empty blocks around a table no true place.
                for bar in bars:
                    x = left + bar if bar > 0 else view.viewport().width() + bar - _BAR_WIDTH
                    top = min(above.get(bar, box.top()), box.top())
                    painter.fillRect(QRectF(x, top, _BAR_WIDTH, box.bottom() - top), colour("faint"))
                above = dict.fromkeys(bars, box.bottom())
                if box.top() > area.bottom():
                    break
            block = block.next()


def selected_text(selection: QTextCursor) -> str:
    """With each formula as it was written."""
    cursor, end = QTextCursor(selection), selection.selectionEnd()
    cursor.setPosition(selection.selectionStart())
    sources = []
    while not (cursor := selection.document().find("\ufffc", cursor)).isNull() and cursor.position() <= end:
        sources.append(cursor.charFormat().stringProperty(QTextFormat.Property.ImageAltText) or "\ufffc")
    first, *rest = selection.selection().toPlainText().split("\ufffc")
    return first + "".join(source + text for source, text in zip(sources, rest, strict=True))
