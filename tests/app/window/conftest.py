"""Tests here drive the real window on real models."""

import threading

import psutil
import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from real_models import INT8, SMOL
from window_driver import Driver
from wordlathe_app.desktop.window import MainWindow


@pytest.fixture
def open_window(qtbot):
    """Opens windows, and afterwards checks that closing them left no thread or process."""
    processes = set(psutil.Process().children())
    windows = []

    def open_one():
        windows.append(window := MainWindow())
        window.resize(1280, 720)
        window.show()
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        driver = Driver(qtbot, window)
        driver.settle()
        return driver

    yield open_one
    for window in windows:
        window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [thread for thread in threading.enumerate() if "lane" in thread.name]
    assert set(psutil.Process().children()) <= processes


@pytest.fixture
def app(stocked_home, open_window):
    """The window with SmolLM2-135M loaded at int8."""
    driver = open_window()
    driver.load(SMOL, INT8)
    return driver
