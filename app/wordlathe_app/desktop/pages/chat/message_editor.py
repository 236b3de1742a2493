"""Editing a message in its place."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.pages.chat.composer import MessageField
from wordlathe_app.desktop.pages.chat.tray import Tray
from wordlathe_app.desktop.widgets.basics import STRETCH, button, column, label, row
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.attachments import Attachment


class MessageEditor(QWidget):
    submitted = Signal(str, object)
    """The text and the attachments."""
    cancelled = Signal()
    failed = Signal(object)

    def __init__(self, workbench: Workbench, text: str, attachments: list[Attachment] | None) -> None:
        """A reply has None for `attachments`."""
        super().__init__()
        is_reply = attachments is None
        self.tray = Tray(workbench)
        self.field = MessageField("Edit the message", tray=None if is_reply else self.tray)
        hint = label("The original stays as another version.", "small")
        cancel = button("Cancel", self.cancelled.emit)
        save = button("Save" if is_reply else "Send", self._submit, "primary")
        self.setLayout(column(self.tray, self.field, row(hint, STRETCH, cancel, save)))
        self.setFocusProxy(self.field)
        self.tray.set_attachments(attachments or [])
        self.field.setPlainText(text)
        self.field.moveCursor(self.field.textCursor().MoveOperation.End)
        self.field.submitted.connect(self._submit)
        self.field.refused.connect(self.failed)
        self.tray.failed.connect(self.failed)

    def _submit(self) -> None:
        self.tray.when_read(lambda: self.submitted.emit(self.field.text(), self.tray.attachments))
