"""Where a message is typed, with its attached files."""

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QFrame, QWidget

from wordlathe_app.desktop.pages.chat.tray import Tray, dropped_files
from wordlathe_app.desktop.theme import theme
from wordlathe_app.desktop.widgets.basics import STRETCH, XS, M, S, button, column, icon_button, row
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_app.desktop.workbench import Workbench

_MOST_LINES = 8


class MessageField(TextEdit):
    """Grows with its text. Enter submits, and Shift+Enter starts a new line."""

    submitted = Signal()

    def __init__(self, name: str, placeholder: str = "", role: str = "", tray: Tray | None = None) -> None:
        """Files that are dropped or pasted go to the `tray`."""
        super().__init__(name, placeholder, role)
        self._tray = tray
        theme().changed.connect(self._fit)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.textCursor().block().layout().preeditAreaText():  # This Enter belongs to the input method.
            QGuiApplication.inputMethod().commit()
        elif not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.submitted.emit()
        elif not self.isReadOnly():
            self.insertPlainText("\n")  # Qt's own Shift+Enter would insert U+2028.

    def insertFromMimeData(self, source: QMimeData) -> None:
        if self._tray and (files := dropped_files(source)):
            self._tray.attach(*files)
        else:
            super().insertFromMimeData(source)

    def _fit(self) -> None:
        lines = max(1, min(_MOST_LINES, round(self.document().size().height())))
        self.setFixedHeight(
            lines * (self.fontMetrics().lineSpacing() + 1) + (10 if self.property("role") else 22)
        )


class Composer(QFrame):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, workbench: Workbench, *tools: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "composer")
        self.tray = Tray(workbench)
        self.field = MessageField(
            "Message", "Message the model. Enter sends, Shift+Enter starts a new line.", "bare", self.tray
        )
        self.send = button("Send", role="primary", icon="send", tip="Enter")
        self.stop = button("Stop", role="primary", icon="stop", tip="Esc")
        attach = icon_button("attach", "Attach a document (Ctrl+O)", self.tray.choose)
        bottom = row(attach, *tools, STRETCH, self.send, self.stop, spacing=XS)
        self.setLayout(column(self.tray, self.field, bottom, spacing=XS, margins=(M, S, S, S)))
        self.setFocusProxy(self.field)
        self.field.textChanged.connect(self.changed)
        self.field.refused.connect(self.failed)
        self.tray.changed.connect(self.changed)
        self.tray.failed.connect(self.failed)
        self.show_running(False)

    @property
    def is_empty(self) -> bool:
        return not (self.tray.attachments or self.tray.is_reading or self.field.text().strip())

    def set_draft(self, text: str = "") -> None:
        self.field.setPlainText(text)
        self.field.moveCursor(self.field.textCursor().MoveOperation.End)

    def show_running(self, running: bool) -> None:
        if self.send.hasFocus() or self.stop.hasFocus():
            self.field.setFocus()
        self.send.setVisible(not running)
        self.stop.setVisible(running)
