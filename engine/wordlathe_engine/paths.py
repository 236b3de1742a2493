"""Where the app keeps its own data."""

import contextlib
import os
from pathlib import Path

import platformdirs

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.settings_file import Change, SettingsFile

_MODELS_FOLDER = "models_folder"


def home() -> Path:
    """The data folder. It may not exist yet; see `ensure_home`."""
    moved = os.environ.get("WORDLATHE_HOME")
    return Path(moved).expanduser().absolute() if moved else platformdirs.user_data_path("wordlathe", False)


def ensure_home() -> Path:
    folder = home()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def default_models_folder() -> Path:
    return home() / "models"


def models_folder() -> Path:
    """The one chosen in Settings, or else the data folder's own."""
    chosen = None
    with contextlib.suppress(WordlatheError):  # The window reports a damaged file.
        chosen = _preferences().peek().get(_MODELS_FOLDER)
    return Path(chosen) if isinstance(chosen, str) and Path(chosen).is_absolute() else default_models_folder()


def set_models_folder(folder: Path) -> None:
    # The default is not stored, so that it moves with the data folder.
    chosen = None if folder == default_models_folder() else str(folder.absolute())
    _preferences().merge([Change(_MODELS_FOLDER, None, chosen)])


def _preferences() -> SettingsFile:
    return SettingsFile(home() / "preferences.json")
