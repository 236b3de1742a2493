"""A message in place, with the action that mends it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QLabel

from wordlathe_app.desktop.theme import icon
from wordlathe_app.desktop.widgets.basics import (
    XS,
    Action,
    M,
    ProgressBar,
    S,
    button,
    column,
    icon_button,
    label,
    literal,
    restyle,
    row,
)
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models import Pace
from wordlathe_engine.progress import Progress


class Banner(QFrame):
    """Hidden until it has something to say."""

    def __init__(self) -> None:
        super().__init__()
        self._icon = QLabel()
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._bar = ProgressBar()
        self.action = button("", self._act)
        self._dismiss = icon_button("close", "Dismiss", self.hide)
        self._on_action: Action | None = None
        self._pace = Pace()
        text = column(self.message, self._bar, spacing=XS)
        self.setLayout(row(self._icon, text, self.action, self._dismiss, margins=(M, S, S, S), grow=text))
        self.hide()

    def show_notice(self, text: str, action: str = "", on_action: Action | None = None) -> None:
        self._show("notice", "info", text, action, on_action)

    def show_error(self, error: WordlatheError, action: str = "", on_action: Action | None = None) -> None:
        self._show("error", "warning", str(error), action, on_action)

    def show_progress(self, subject: str, progress: Progress, on_cancel: Action) -> None:
        self._pace.update(progress)
        text = " · ".join(filter(None, (subject, progress.stage, self._pace.describe())))
        self._show("notice", "", text, "Cancel", on_cancel)
        self._bar.show_progress(progress)

    def _show(self, role: str, icon_name: str, text: str, action: str, on_action: Action | None) -> None:
        is_progress = not icon_name
        restyle(self, "role", role)
        if not is_progress:
            self._icon.setPixmap(icon(icon_name, "danger" if role == "error" else "accent").pixmap(18, 18))
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))
        self._icon.setVisible(not is_progress)
        self._dismiss.setVisible(not is_progress)
        self._bar.setVisible(is_progress)
        self.message.setText(text)
        self.action.setText(literal(action))
        self.action.setAccessibleName(action)
        self.action.setVisible(bool(action))
        self._on_action = on_action
        self.show()

    def _act(self) -> None:
        action = self._on_action
        self.hide()
        if action:
            action()
