"""Plain text in Qt documents, without the changes that Qt makes to it on the way."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QTextCharFormat, QTextCursor, QTextDocument, QTextOption, QWheelEvent
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from wordlathe_app.desktop.theme import reading_font
from wordlathe_engine.errors import UsageError
from wordlathe_engine.text import MAX_CHARACTERS, shared_length

_BETWEEN_WORDS = QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere
_LONGEST_WRAPPED_WORD = 5000


def as_stored(text: str) -> str:
    """`text` as a document gives it back: every kind of paragraph break is a line feed."""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\u2029", "\n")


def qt_length(text: str) -> int:
    """Document positions count UTF-16 units."""
    return len(as_stored(text).encode("utf-16-le", "surrogatepass")) // 2


def before_position(text: str, position: int) -> str:
    return text.encode("utf-16-le", "surrogatepass")[: 2 * position].decode("utf-16-le", "ignore")


def marked(document: QTextDocument, start: int, end: int, style: QTextCharFormat) -> QTextEdit.ExtraSelection:
    """Positions outside the document give way to its nearest end."""
    cursor, last = QTextCursor(document), document.characterCount() - 1
    cursor.setPosition(max(0, min(start, last)))
    cursor.setPosition(max(0, min(end, last)), QTextCursor.MoveMode.KeepAnchor)
    selection = QTextEdit.ExtraSelection()
    selection.cursor, selection.format = cursor, style
    return selection


@contextmanager
def keeping_selection(editor: QPlainTextEdit | QTextEdit) -> Iterator[None]:
    """Qt would stretch a selection over text added at its end, and drop one whose text is redrawn."""
    cursor = editor.textCursor()
    anchor, position = cursor.anchor(), cursor.position()
    yield
    cursor, last = editor.textCursor(), editor.document().characterCount() - 1
    if anchor != position and (cursor.anchor(), cursor.position()) != (anchor, position):
        cursor.setPosition(min(anchor, last))
        cursor.setPosition(min(position, last), QTextCursor.MoveMode.KeepAnchor)
        editor.setTextCursor(cursor)


class TextEdit(QPlainTextEdit):
    refused = Signal(object)
    """A paste was over the limit."""

    def __init__(self, name: str, placeholder: str = "", role: str = "") -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setProperty("role", role)
        self.setFont(reading_font())

    def text(self) -> str:
        """`toPlainText` would turn no-break spaces into ordinary ones."""
        return self.document().toRawText().replace("\u2029", "\n")

    def setPlainText(self, text: str) -> None:
        if self.wordWrapMode() != _BETWEEN_WORDS:
            super().setPlainText("")
            self.setWordWrapMode(_BETWEEN_WORDS)
        self._prepare_wrapping(text)
        super().setPlainText(text)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ctrl and the wheel size the text of the whole window, not of this field."""
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
        else:
            super().wheelEvent(event)

    def append_text(self, text: str, join_undo: bool = False) -> None:
        """The reader's selection stays, and the view follows only if it was at the end."""
        self._prepare_wrapping(text)
        bar, cursor = self.verticalScrollBar(), QTextCursor(self.document())
        value, follows = bar.value(), bar.value() >= bar.maximum() and not self.textCursor().hasSelection()
        with keeping_selection(self):
            cursor.joinPreviousEditBlock() if join_undo else cursor.beginEditBlock()
            cursor.movePosition(QTextCursor.MoveOperation.End)
            cursor.insertText(text)
            cursor.endEditBlock()
        bar.setValue(bar.maximum() if follows else value)

    def become(self, text: str) -> bool:
        """Change to `text` as one step of undo, and show its end. Returns whether anything changed."""
        old = self.text()
        if old != text:
            same, cursor = shared_length(old, text), QTextCursor(self.document())
            cursor.setPosition(qt_length(old[:same]))
            cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
            cursor.beginEditBlock()
            cursor.insertText(text[same:])
            cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.End)
        return old != text

    def set_read_only(self, read_only: bool) -> None:
        """Unlike `setReadOnly`, it leaves the text cursor usable from the keyboard."""
        if read_only != self.isReadOnly():
            self.setReadOnly(read_only)
            self.setTextInteractionFlags(
                self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
            )

    def insertFromMimeData(self, source: QMimeData) -> None:
        if (size := len(source.text()) + self.document().characterCount()) > MAX_CHARACTERS:
            cause = f"That would make {size:,} characters; the limit is {MAX_CHARACTERS:,}."
            self.refused.emit(UsageError(cause, "Paste a part of it."))
        else:
            self._prepare_wrapping(source.text())
            super().insertFromMimeData(source)

    def _prepare_wrapping(self, coming: str) -> None:
        """Qt looks for a word's end anew on each of its lines, which takes minutes on a pasted megabyte."""
        if any(len(word) > _LONGEST_WRAPPED_WORD for word in coming.split()):
            self.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)
