"""Larger and smaller text, everywhere at once."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QWheelEvent

from wordlathe_app.desktop.theme import TEXT_SIZES, theme
from wordlathe_app.desktop.workbench import Workbench

_SETTING = "text_size"
_NOTCH = 120
_SETTLING_MS = 80  # Restyling every widget is too slow to do for each notch of a wheel.


class TextSize(QObject):
    """As an event filter, it takes Ctrl+wheel before a view can scroll or zoom by itself."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench = workbench
        stored = workbench.preferences.get(_SETTING, 100)
        self.percent = stored if stored in TEXT_SIZES else 100
        self._turned = 0
        self._settling = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        self._settling.timeout.connect(self._apply)
        self._apply()

    def choose(self, percent: int) -> None:
        self.percent = percent
        self._workbench.preferences.set(_SETTING, percent)
        self._workbench.status.emit(f"Text size {percent}%")
        self._settling.start()

    def step(self, steps: int) -> None:
        self.choose(TEXT_SIZES[max(0, min(TEXT_SIZES.index(self.percent) + steps, len(TEXT_SIZES) - 1))])

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QWheelEvent) and event.modifiers() & Qt.KeyboardModifier.ControlModifier):
            return False
        self._turned += event.angleDelta().y()  # A touchpad sends fractions of a notch.
        if notches := int(self._turned / _NOTCH):
            self._turned -= notches * _NOTCH
            self.step(notches)
        return True

    def _apply(self) -> None:
        theme().set_text_size(self.percent)
