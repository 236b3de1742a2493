"""A text editor that tints stretches of its text, however many there are."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QColor, QResizeEvent, QTextCharFormat
from PySide6.QtWidgets import QTextEdit

from wordlathe_app.desktop.theme import colour, theme
from wordlathe_app.desktop.widgets.text_edit import TextEdit, marked
from wordlathe_engine.inspection import Positions

_AROUND_VIEW = 400  # Characters, since a right-to-left line does not start at the view's corner.
_MOST_DRAWN = 4000


@dataclass(frozen=True)
class Marks:
    text: str
    starts: Positions
    """In characters, ascending."""
    ends: Positions
    style: Callable[[int], QTextCharFormat]


def tinted(tint: QColor, alpha: float | None = None, underline: bool = False) -> QTextCharFormat:
    style = QTextCharFormat()
    if alpha is not None:
        tint.setAlphaF(alpha)
    style.setBackground(tint)
    if underline:
        style.setFontUnderline(True)
        style.setForeground(colour("text"))
    return style


class MarkedEdit(TextEdit):
    """Qt draws every tint on each repaint, so only those in view are given to it."""

    pointed = Signal(int)
    """The user put the cursor before this character."""

    def __init__(self, name: str, placeholder: str = "") -> None:
        super().__init__(name, placeholder)
        self.marks: Marks | None = None
        self._reach = self._wide = np.zeros(0, np.int64)
        self._tints: list[QTextEdit.ExtraSelection] = []
        self._current: list[QTextEdit.ExtraSelection] = []
        self._repaint = QTimer(self, singleShot=True, interval=0)
        self._repaint.timeout.connect(self._tint)
        self.verticalScrollBar().valueChanged.connect(lambda: self._repaint.start())
        theme().changed.connect(self._tint)
        self.textChanged.connect(self._outdate)
        self.cursorPositionChanged.connect(self._point)

    def show_marks(self, marks: Marks | None) -> None:
        self.marks, self._tints, self._current = marks, [], []
        if marks:
            self._reach = np.maximum.accumulate(marks.ends)
            codes = np.frombuffer(marks.text.encode("utf-32-le", "surrogatepass"), np.uint32)
            self._wide = np.flatnonzero(codes > 0xFFFF)  # Qt counts these twice.
            self._tint()
        else:
            self.setExtraSelections([])

    def highlight(self, start: int, end: int, reveal: bool = False) -> None:
        if not self.marks:
            return
        style = tinted(colour("accent"))
        style.setForeground(colour("on_accent"))
        self._current = [self._selection(start, end, style)]
        if reveal:
            cursor = self.textCursor()
            cursor.setPosition(self._position(start))
            self.setTextCursor(cursor)
        self.setExtraSelections(self._tints + self._current)

    def cursor_character(self) -> int:
        return self._character(self.textCursor().position())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._repaint.start()

    def _outdate(self) -> None:
        """The tints that are drawn move with the text, and stay until new ones come."""
        self.marks = None

    def _point(self) -> None:
        if self.marks and self.hasFocus() and not self.textCursor().hasSelection():
            self.pointed.emit(self.cursor_character())

    def _tint(self) -> None:
        if not (marks := self.marks):
            return
        view = self.viewport().rect()
        top, bottom = (
            self._character(self.cursorForPosition(at).position())
            for at in (view.topLeft(), view.bottomRight())
        )
        first = int(np.searchsorted(self._reach, top - _AROUND_VIEW))
        end = int(np.searchsorted(marks.starts, bottom + _AROUND_VIEW))
        self._tints = [
            self._selection(int(marks.starts[at]), int(marks.ends[at]), marks.style(at))
            for at in range(first, min(end, first + _MOST_DRAWN))
            if marks.starts[at] < marks.ends[at]
        ]
        self.setExtraSelections(self._tints + self._current)

    def _position(self, character: int) -> int:
        return min(character + int(self._wide.searchsorted(character)), self.document().characterCount() - 1)

    def _character(self, position: int) -> int:
        return position - int(np.searchsorted(self._wide + np.arange(len(self._wide)), position))

    def _selection(self, start: int, end: int, style: QTextCharFormat) -> QTextEdit.ExtraSelection:
        return marked(self.document(), self._position(start), self._position(end), style)
