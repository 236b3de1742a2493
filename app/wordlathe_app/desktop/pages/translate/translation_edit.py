"""The field in which one translation is corrected."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QTextCharFormat

from wordlathe_app.desktop.theme import colour
from wordlathe_app.desktop.widgets.text_edit import TextEdit, before_position, marked, qt_length


class TranslationEdit(TextEdit):
    word_chosen = Signal()
    confirmed = Signal()
    finish_wanted = Signal()

    def __init__(self) -> None:
        super().__init__("Translation of this sentence")

    def before_cursor(self) -> str:
        return before_position(self.text(), self.textCursor().position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection():
            self.word_chosen.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif is_enter:
            has_control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            (self.finish_wanted if has_control else self.confirmed).emit()
        elif event.key() == Qt.Key.Key_Down and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self.word_chosen.emit()
        else:
            super().keyPressEvent(event)


def highlight(editor: TextEdit, spans: list[tuple[int, int]]) -> None:
    text, style, tint = editor.text(), QTextCharFormat(), colour("accent")
    tint.setAlphaF(0.25)  # Translucent, so that it suits the other theme too.
    style.setBackground(tint)
    style.setFontUnderline(True)
    editor.setExtraSelections(
        [
            marked(editor.document(), qt_length(text[:start]), qt_length(text[:end]), style)
            for start, end in spans
        ]
    )
