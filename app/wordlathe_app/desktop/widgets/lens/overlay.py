"""Tinting a continuation's tokens inside a text widget, and knowing which one the cursor is on."""

import math
from bisect import bisect_right
from itertools import accumulate, pairwise

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QTextCharFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from wordlathe_app.desktop.theme import colour, theme
from wordlathe_app.desktop.widgets.text_edit import marked, qt_length
from wordlathe_engine.tasks import Continuation

_FULL_TINT_AT = -math.log(0.01)
_STRONGEST_ALPHA = 0.7
_TINTED_AROUND_VIEW = 1500


def surprise_tint(log_prob: float) -> QColor:
    tint = colour("surprise")
    tint.setAlphaF(_STRONGEST_ALPHA * max(0.0, min(1.0, -log_prob / _FULL_TINT_AT)))
    return tint


class Overlay(QObject):
    selected = Signal(int)

    def __init__(self, editor: QPlainTextEdit | QTextEdit) -> None:
        super().__init__(editor)
        self._editor = editor
        self.continuation = Continuation()
        self._bounds: list[int] = []
        self._tinted = False
        self._current: int | None = None
        self._difference: int | None = None
        self._tints: list[QTextEdit.ExtraSelection] = []
        self._tinted_around = 0
        editor.cursorPositionChanged.connect(self._follow_cursor)
        theme().changed.connect(self._tint)

    def show(
        self, continuation: Continuation, offset: int = 0, tinted: bool = False, difference: int | None = None
    ) -> None:
        """It starts at position `offset`. The text is underlined from the token `difference` on."""
        starts = (
            [*(token.start for token in continuation.tokens), len(continuation.text)]
            if continuation.tokens
            else [0, len(continuation.text)]
        )
        self._bounds = list(
            accumulate((qt_length(continuation.text[a:b]) for a, b in pairwise(starts)), initial=offset)
        )
        self.continuation, self._tinted, self._difference, self._current = (
            continuation,
            tinted,
            difference,
            None,
        )
        self._tinted_around = len(continuation.tokens)
        self._tint()

    def clear(self) -> None:
        if self.continuation.text:
            self.show(Continuation())

    def select(self, index: int) -> None:
        self._current = index
        if abs(index - self._tinted_around) > _TINTED_AROUND_VIEW // 2:
            self._tinted_around = index
            self._tint()
        self._paint()
        self.selected.emit(index)

    def _follow_cursor(self) -> None:
        cursor = self._editor.textCursor()
        if (
            not (self._tinted and self.continuation.tokens and self._editor.hasFocus())
            or cursor.hasSelection()
        ):
            return
        index = min(bisect_right(self._bounds, cursor.position()) - 1, len(self.continuation.tokens) - 1)
        if index >= 0:  # The bytes of one character share a start; the first of them decides most.
            start = self.continuation.tokens[index].start
            while index and self.continuation.tokens[index - 1].start == start:
                index -= 1
        if index >= 0 and index != self._current:
            self.select(index)

    def _tint(self) -> None:
        self._tints = []
        if not self._tinted:
            style = QTextCharFormat()
            style.setBackground(colour("accent_soft"))
            self._tints = [self._span(0, -1, style)] if self.continuation.text and self._bounds[0] > 0 else []
        else:
            # Qt draws every selection on each repaint, so a very long text is tinted around the cursor.
            near = range(len(self.continuation.tokens))[max(0, self._tinted_around - _TINTED_AROUND_VIEW) :]
            for index in near[: 2 * _TINTED_AROUND_VIEW]:
                if (log_prob := self.continuation.tokens[index].log_prob) is not None and log_prob < -0.05:
                    style = QTextCharFormat()
                    style.setBackground(surprise_tint(log_prob))
                    self._tints.append(self._span(index, index + 1, style))
        self._paint()

    def _paint(self) -> None:
        marks = []
        if self._difference is not None and self._difference < len(self.continuation.tokens):
            style = QTextCharFormat()
            style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.DashUnderline)
            style.setUnderlineColor(colour("accent"))
            style.setForeground(colour("text"))
            marks.append(self._span(self._difference, -1, style))
        if self._current is not None:
            style = QTextCharFormat()
            style.setBackground(colour("accent"))
            style.setForeground(colour("on_accent"))
            marks.append(self._span(self._current, self._current + 1, style))
        self._editor.setExtraSelections(self._tints + marks)

    def _span(self, first: int, end: int, style: QTextCharFormat) -> QTextEdit.ExtraSelection:
        return marked(self._editor.document(), self._bounds[first], self._bounds[end], style)
