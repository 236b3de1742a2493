"""Using the window as a person would."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit

PATIENCE_MS = 60_000
FETCH_PATIENCE_MS = 550_000


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot = qtbot
        self.window = window
        self.workbench = window.workbench

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        """Wait until no job is running."""
        QApplication.processEvents()
        self.until(lambda: self.workbench.bridge.is_idle)

    def load(self, model, settings):
        self.workbench.options.set(settings)
        self.workbench.models.load(model)
        self.qtbot.waitUntil(lambda: not self.workbench.models.wanted, timeout=FETCH_PATIENCE_MS)
        self.settle()
        assert self.workbench.models.loaded, self.window.notices.model.message.text()

    def set(self, **options):
        self.workbench.options.set(options)

    def go(self, key):
        self.click(self.window.sidebar.buttons[key])
        self.settle()
        return self.window.stack.page

    def button(self, name, within=None):
        """The last visible button with this accessible name."""
        QApplication.processEvents()
        buttons = (within or self.window).findChildren(QAbstractButton)
        found = [button for button in buttons if button.accessibleName() == name and button.isVisible()]
        assert found, f"no visible button is called {name!r}"
        return found[-1]

    def click(self, button, within=None):
        button = self.button(button, within) if isinstance(button, str) else button
        assert button.isVisible() and button.isEnabled()
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.keyClick(QApplication.focusWidget() or self.window, key, modifier)

    def answer(self, text):
        """Type into the open dialog and press Enter."""
        field = self.dialog().findChild(QLineEdit)
        self.qtbot.keyClicks(field, text)
        self.qtbot.keyClick(field, Qt.Key.Key_Return)

    def dialog(self):
        self.until(QApplication.activeModalWidget)
        return QApplication.activeModalWidget()
