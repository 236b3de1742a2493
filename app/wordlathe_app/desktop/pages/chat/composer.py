"""Where a message is typed, with its attached files."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QWidget

from wordlathe_app.desktop.bridge import Bridge, Job
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    M,
    S,
    button,
    clear_layout,
    column,
    icon_button,
    row,
)
from wordlathe_app.desktop.widgets.dialogs import ask_file
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_engine.files import read_text
from wordlathe_engine.text.limits import MAX_CHARACTERS

_MOST_LINES = 8


class MessageField(TextEdit):
    """Grows with its text. Enter submits, and Shift+Enter starts a new line."""

    submitted = Signal()
    file_dropped = Signal(object)

    def __init__(self, name: str, placeholder: str = "", role: str = "") -> None:
        super().__init__(name, placeholder, role)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.submitted.emit()
        elif not self.isReadOnly():
            self.insertPlainText("\n")  # Qt's own Shift+Enter would insert U+2028.

    def insertFromMimeData(self, source: QMimeData) -> None:
        files = [Path(url.toLocalFile()) for url in source.urls() if url.isLocalFile()]
        for path in files:
            self.file_dropped.emit(path)
        if not files:
            super().insertFromMimeData(source)

    def _fit(self) -> None:
        lines = max(1, min(_MOST_LINES, round(self.document().size().height())))
        self.setFixedHeight(
            lines * (self.fontMetrics().lineSpacing() + 1) + (10 if self.property("role") else 22)
        )


class Composer(QFrame):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, bridge: Bridge, *tools: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "composer")
        self._bridge = bridge
        self.attachments: list[tuple[str, str]] = []
        self.field = MessageField(
            "Message", "Message the model. Enter sends, Shift+Enter starts a new line.", "bare"
        )
        self.send = button("Send", role="primary", icon="send", tip="Enter")
        self.stop = button("Stop", role="primary", icon="stop", tip="Esc")
        attach = icon_button(
            "attach", "Attach a text file", lambda: ask_file(self, "Attach a text file", "", self.attach)
        )
        self._chips = column(spacing=XS)
        bottom = row(attach, *tools, STRETCH, self.send, self.stop, spacing=XS)
        self.setLayout(column(self._chips, self.field, bottom, spacing=XS, margins=(M, S, S, S)))
        self.setFocusProxy(self.field)
        self.field.textChanged.connect(self.changed)
        self.field.refused.connect(self.failed)
        self.field.file_dropped.connect(self.attach)
        self.show_running(False)

    @property
    def is_empty(self) -> bool:
        return not (self.attachments or self.field.text().strip())

    def attach(self, path: Path) -> None:
        def add(text: str) -> None:
            self._set_attachments([*self.attachments, (path.name, text)])

        self._bridge.start(
            Job(
                "light",
                lambda _: read_text(path, MAX_CHARACTERS),
                on_result=add,
                on_error=self.failed.emit,
            )
        )

    def set_draft(self, text: str = "", attachments: list[tuple[str, str]] | None = None) -> None:
        self.field.setPlainText(text)
        self.field.moveCursor(self.field.textCursor().MoveOperation.End)
        self._set_attachments(attachments or [])

    def show_running(self, running: bool) -> None:
        if self.send.hasFocus() or self.stop.hasFocus():
            self.field.setFocus()
        self.send.setVisible(not running)
        self.stop.setVisible(running)

    def _set_attachments(self, attachments: list[tuple[str, str]]) -> None:
        self.attachments = attachments
        clear_layout(self._chips)
        for at, (name, text) in enumerate(attachments):
            rest = attachments[:at] + attachments[at + 1 :]
            chip = button(
                f"{name[:60]} · {len(text):,} characters",
                partial(self._set_attachments, rest),
                icon="close",
                tip="Remove",
            )
            self._chips.addWidget(chip, alignment=Qt.AlignmentFlag.AlignLeft)
        self.changed.emit()
