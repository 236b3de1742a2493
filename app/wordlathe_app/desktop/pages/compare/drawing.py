"""Drawing a few lines of text so that what does not fit ends in an ellipsis, and no figure is cut in half."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRect
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QTextCharFormat, QTextLayout, QTextOption

from wordlathe_app.desktop.theme import colour
from wordlathe_app.desktop.widgets.basics import M
from wordlathe_app.desktop.widgets.text_edit import qt_length

_DRAWN_CHARACTERS, _LEAD_IN = 600, 40
_SEPARATOR = " · "


def smaller(font: QFont) -> QFont:
    small = QFont(font)
    small.setPointSizeF(small.pointSizeF() * 0.88)
    return small


def in_lines(parts: Sequence[str], metrics: QFontMetrics, width: int) -> list[str]:
    """Lines break only between parts."""
    lines: list[str] = []
    for part in parts:
        if lines and metrics.horizontalAdvance(joined := lines[-1] + _SEPARATOR + part) <= width:
            lines[-1] = joined
        else:
            lines.append(part)
    return lines


def count_lines(text: str, font: QFont, width: int, most: int) -> int:
    return _lay_out(QTextLayout(text[:_DRAWN_CHARACTERS], font), width, most).lineCount()


def draw_text(painter: QPainter, area: QRect, text: str, lines: int, difference: int | None = None) -> int:
    """Returns its height. Before `difference` it is dimmed, and the word there is underlined."""
    start = max(0, (difference or 0) - _LEAD_IN)
    shown = "…" * bool(start) + text[start : start + _DRAWN_CHARACTERS].replace("\r", " ").replace("\n", "↵")
    layout = QTextLayout(shown, painter.font())
    if difference is not None:
        same, dim, mark = difference - start + bool(start), QTextCharFormat(), QTextCharFormat()
        dim.setForeground(colour("muted"))
        mark.setForeground(colour("accent"))
        mark.setFontUnderline(True)
        word_end = shown.find(" ", same + 1) if " " in shown[same + 1 :] else len(shown)
        before = qt_length(shown[:same])
        layout.setFormats([_range(0, before, dim), _range(before, qt_length(shown[same:word_end]), mark)])
    _lay_out(layout, area.width(), lines).draw(painter, QPointF(area.topLeft()))
    last = layout.lineAt(layout.lineCount() - 1)
    if last.textStart() + last.textLength() < qt_length(shown):
        painter.drawText(
            QPointF(area.left() + last.naturalTextWidth(), area.top() + last.y() + last.ascent()), "…"
        )
    return layout.lineCount() * painter.fontMetrics().lineSpacing()


def _lay_out(layout: QTextLayout, width: int, lines: int) -> QTextLayout:
    wrapping = QTextOption()
    wrapping.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(wrapping)
    layout.beginLayout()
    for number in range(max(1, lines)):
        if (line := layout.createLine()).isValid():
            line.setLineWidth(width - M)  # With room for the ellipsis.
            line.setPosition(QPointF(0, number * QFontMetrics(layout.font()).lineSpacing()))
    layout.endLayout()
    return layout


def _range(start: int, length: int, style: QTextCharFormat) -> QTextLayout.FormatRange:
    span = QTextLayout.FormatRange()
    span.start, span.length, span.format = start, length, style
    return span
