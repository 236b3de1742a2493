"""An editor for JSON: coloured, indenting, and able to mark a fault."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QSyntaxHighlighter, QTextCharFormat, QTextCursor, QTextFormat

from wordlathe_app.desktop.theme import code_font, colour, theme
from wordlathe_app.desktop.widgets.text_edit import TextEdit, before_position, marked, qt_length

INDENT = 2
_LONGEST_COLOURED_LINE = 2000
# Each group is named after its colour.
_TOKEN = re.compile(
    r'(?P<accent>"(?:[^"\\]|\\.)*+"(?=\s*:))|(?P<success>"(?:[^"\\]|\\.)*+"?)'
    r"|(?P<warning>-?\d[\d.eE+-]*|\b(?:true|false|null)\b)"
)


class _Colouring(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        for token in _TOKEN.finditer(text[:_LONGEST_COLOURED_LINE]):
            self.setFormat(
                qt_length(text[: token.start()]), qt_length(token[0]), colour(str(token.lastgroup))
            )


class JsonEdit(TextEdit):
    def __init__(self, name: str, placeholder: str) -> None:
        super().__init__(name, placeholder)
        self.setFont(code_font())
        theme().changed.connect(_Colouring(self.document()).rehighlight)

    def replace_all(self, text: str) -> None:
        """As one step of undo."""
        self.become(text)
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def mark(self, span: tuple[int, int] | None) -> None:
        """Tint the line where it starts, and underline it to the end of that line."""
        if span is None:
            self.setExtraSelections([])
            return
        text, line, wave = self.text(), QTextCharFormat(), QTextCharFormat()
        start = qt_length(text[: span[0]])
        end = start + qt_length(text[span[0] : span[1]].partition("\n")[0])
        line.setBackground(colour("danger_soft"))
        line.setProperty(QTextFormat.Property.FullWidthSelection, True)
        wave.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        wave.setUnderlineColor(colour("danger"))
        document = self.document()
        self.setExtraSelections([marked(document, start, start, line), marked(document, start, end, wave)])

    def go_to_mark(self) -> None:
        if marks := self.extraSelections():
            self.setTextCursor(marks[0].cursor)
            self.centerCursor()
            self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not is_enter or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().keyPressEvent(event)
            return
        cursor = self.textCursor()
        line = before_position(cursor.block().text(), cursor.positionInBlock())
        depth = len(line) - len(line.lstrip(" ")) + INDENT * line.rstrip().endswith(("{", "["))
        self.insertPlainText("\n" + " " * depth)
        self.ensureCursorVisible()
