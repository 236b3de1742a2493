"""Starting the window."""

import gc
import os
import signal
import socket
import sys

from PySide6.QtCore import QSocketNotifier
from PySide6.QtWidgets import QApplication

from wordlathe_app.desktop.theme import app_icon
from wordlathe_app.desktop.window import MainWindow
from wordlathe_app.interrupt import heeded_signals
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.version import __version__


def create_application() -> QApplication:
    has_screen = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
    if sys.platform == "linux" and not has_screen:  # Qt would abort.
        raise WordlatheError("There is no display for the window.", "`wordlathe --help` lists the commands.")
    # Each call from Qt into Python waits this long behind a busy lane, and a frame makes dozens.
    sys.setswitchinterval(0.0001)
    # A full collection holds up the window, and by default a large document sets off several.
    gc.set_threshold(10_000, 10, 100)
    gc.freeze()  # What has been imported stays, so no collection need look at it.
    application = QApplication(["wordlathe"])
    application.setApplicationName("Wordlathe")
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("wordlathe")
    application.setWindowIcon(app_icon())
    return application


def run_window() -> int:
    application = create_application()
    window = MainWindow()
    window.show()
    # Python handles a signal only when it next runs, so have the signal wake Qt's loop through a socket.
    receiver, sender = socket.socketpair()
    with receiver, sender:
        sender.setblocking(False)
        signal.set_wakeup_fd(sender.fileno())
        notifier = QSocketNotifier(receiver.fileno(), QSocketNotifier.Type.Read, window)
        notifier.activated.connect(window.close)
        for number in heeded_signals():
            signal.signal(number, lambda *_: None)
        status = application.exec()
        notifier.setEnabled(False)
        signal.set_wakeup_fd(-1)
    return status
