"""Where the app keeps its own data."""

import contextlib
import os
from pathlib import Path

import platformdirs

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.settings_file import SettingsFile

MODELS_FOLDER = "models_folder"


def home() -> Path:
    """The data folder. It may not exist yet; see `ensure_home`."""
    moved = os.environ.get("WORDLATHE_HOME")
    return Path(moved).expanduser().absolute() if moved else platformdirs.user_data_path("wordlathe", False)


def ensure_home() -> Path:
    folder = home()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def models_folder() -> Path:
    """The one chosen in Settings, or else the data folder's own."""
    chosen = None
    with contextlib.suppress(WordlatheError):  # The window reports a damaged file.
        chosen = SettingsFile(home() / "preferences.json").peek().get(MODELS_FOLDER)
    return Path(chosen) if isinstance(chosen, str) and Path(chosen).is_absolute() else home() / "models"
