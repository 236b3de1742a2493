"""Where the app keeps its own data."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """The data folder. It may not exist yet; see `ensure_home`."""
    moved = os.environ.get("WORDLATHE_HOME")
    return Path(moved).expanduser().absolute() if moved else platformdirs.user_data_path("wordlathe", False)


def ensure_home() -> Path:
    folder = home()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
