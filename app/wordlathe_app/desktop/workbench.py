"""What every page shares: the bridge, the model, the options, history, and signals to the window."""

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.bridge import Bridge
from wordlathe_app.desktop.history_client import HistoryClient
from wordlathe_app.desktop.model_control import ModelControl
from wordlathe_app.desktop.option_state import OptionState
from wordlathe_app.desktop.settings import Settings
from wordlathe_engine.options import Preset


class Workbench(QObject):
    status = Signal(str)
    """Emit it to fill the status line."""
    page_wanted = Signal(str, str)
    """Emit it with a page's key to go there. The second value, unless empty, is text for it to take."""
    option_wanted = Signal(str)
    """Emit it with an option's name to show that option in the panel."""
    lens_wanted = Signal(object, int)
    """Emit it with a `Run` and the number of a result, to open that in the lens."""
    prompt_sent = Signal(object)
    """Emit it with a request's prompt, to compare settings on it."""
    closing = Signal()
    settings_wanted = Signal()
    presets_changed = Signal()
    preset_chosen = Signal(object)
    """The user has picked or adopted this `Preset`."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.bridge = Bridge(self)
        self.preferences = Settings("preferences", self.bridge)
        self.layout = Settings("window", self.bridge)
        self.options = OptionState(self.preferences)
        self.models = ModelControl(self.bridge, lambda: self.options.loading)
        self.history = HistoryClient(self.bridge)
        self.preset: Preset | None = None
        """The one that the preset bar names."""

    def close(self) -> None:
        self.closing.emit()
        self.preferences.flush()
        self.layout.flush()
        self.bridge.close()
        self.models.engine.close()
        self.history.close()
