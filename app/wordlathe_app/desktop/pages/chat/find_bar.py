"""Finding text in the chat."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.pages.chat.message_view import shown_texts
from wordlathe_app.desktop.pages.chat.transcript import Transcript
from wordlathe_app.desktop.widgets.basics import XS, L, S, icon_button, label, row, search_field
from wordlathe_engine.history import Part

_AFTER_MS = 120


class FindBar(QWidget):
    def __init__(self, transcript: Transcript, path: Callable[[], list[Part]]) -> None:
        super().__init__()
        self._transcript, self._path = transcript, path
        self._current: int | None = None
        self.field = search_field("Find in the chat")
        self.count = label(role="small")
        earlier = icon_button("left", "Earlier match (Enter)", lambda: self.step(-1))
        later = icon_button("right", "Later match (Shift+Enter)", lambda: self.step(1))
        close = icon_button("close", "Stop finding (Esc)", self.dismiss)
        self.setLayout(
            row(
                self.field,
                self.count,
                earlier,
                later,
                close,
                spacing=XS,
                margins=(L, S, L, 0),
                grow=self.field,
            )
        )
        self._typing = QTimer(self, singleShot=True, interval=_AFTER_MS)
        self._typing.timeout.connect(lambda: self.step(0))
        self.field.textChanged.connect(self._restart)
        transcript.grew.connect(lambda: transcript.mark(self.field.text()) if self.isVisible() else None)
        self.hide()

    def open(self) -> None:
        self.show()
        self.field.setFocus()
        self.field.selectAll()
        self._restart()

    def dismiss(self) -> None:
        if self.isAncestorOf(self.window().focusWidget()) and (page := self.parentWidget()):
            page.setFocus()
        self._typing.stop()
        self._transcript.mark("")
        self.hide()

    def step(self, by: int) -> None:
        """The newest match comes first, since a chat is read from its end."""
        self._typing.stop()
        sought = self.field.text()
        counts = [(part.id, occurrences(part, sought)) for part in self._path()]
        total = sum(count for _, count in counts)
        self._current = at = (-1 if self._current is None else self._current + by) % max(1, total)
        self.count.setText(f"{at + 1:,} of {total:,}" if total else "No matches" if sought else "")
        self._transcript.mark("")
        for id, count in counts:
            if at < count:
                self._transcript.reveal(id, sought, at)
                break
            at -= count

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.field.hasFocus():
            self.step(1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else -1)
        else:
            super().keyPressEvent(event)

    def _restart(self) -> None:
        self._current = None
        self._typing.start()


def occurrences(part: Part, sought: str) -> int:
    return sum(text.lower().count(sought.lower()) for text in shown_texts(part)) if sought else 0
