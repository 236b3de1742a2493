"""Stepping between versions: ‹ 2 / 3 ›."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.widgets.basics import icon_button, label, row


class Stepper(QWidget):
    stepped = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._current = 0
        self.previous = icon_button("left", "Previous version", lambda: self.stepped.emit(self._current - 1))
        self.next = icon_button("right", "Next version", lambda: self.stepped.emit(self._current + 1))
        self.position = label(role="small")
        self.setLayout(row(self.previous, self.position, self.next, spacing=0))
        self.hide()

    def show_position(self, current: int, count: int) -> None:
        self._current = current
        self.position.setText(f"{current + 1} / {count}")
        self.previous.setEnabled(current > 0)
        self.next.setEnabled(current < count - 1)
        self.setVisible(count > 1)
