"""Fixtures shared by the library's tests and its command line's."""

import pytest

from engine.models.loopback_hub import LoopbackHub
from wordlathe_engine.models.library import Library


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A loopback Hub, with an empty Hugging Face cache and no token."""
    server = LoopbackHub()
    for name in (
        "HF_TOKEN",
        "HF_TOKEN_PATH",
        "HUGGING_FACE_HUB_TOKEN",
        "HF_HUB_OFFLINE",
        "TRANSFORMERS_OFFLINE",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hf" / "hub"))
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "30")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.close()


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path / "模型 é" / "models")
