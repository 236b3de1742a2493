import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets an empty data folder of its own."""
    folder = tmp_path / "home"
    monkeypatch.setenv("WORDLATHE_HOME", str(folder))
    return folder
