"""The smoke test's hands inside the program: a first use of the real window. See installers/smoke.py."""

import json
import pkgutil
import sys
import time
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QImageReader, QKeyEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from wordlathe_app.desktop.about import Licences, show_about
from wordlathe_app.desktop.application import create_application
from wordlathe_app.desktop.page_list import PAGES
from wordlathe_app.desktop.pages.chat.page import ChatPage
from wordlathe_app.desktop.widgets.markdown.highlight import coloured
from wordlathe_app.desktop.widgets.markdown.typesetting import Formula, outline
from wordlathe_app.desktop.widgets.welcome import Welcome
from wordlathe_app.desktop.window import MainWindow
from wordlathe_engine import paths

_PATIENCE_S = 600
_CODE = "def double(n): return 2 * n"


def run(model: str, report: str) -> int:
    """Writes what it saw to the file `report`, since a windowed program may have no output."""
    if paths.home().exists():
        sys.exit("The smoke test needs WORDLATHE_HOME set to a folder that does not exist yet.")
    problems: list[str] = []
    seen: dict[str, Any] = {"problems": problems}
    sys.excepthook = lambda _, error, __: problems.append("".join(traceback.format_exception(error)))
    qInstallMessageHandler(
        lambda kind, _, text: None if kind == QtMsgType.QtDebugMsg else problems.append(f"Qt: {text}")
    )
    application = create_application()
    window = MainWindow()
    window.show()
    try:
        FirstUse(window, seen).go_through(model, Path(report).parent)
    except Exception:
        problems.append(traceback.format_exc())
    window.close()
    seen["platform"] = application.platformName()
    Path(report).write_text(json.dumps(seen, indent=1))
    qInstallMessageHandler(None)
    return 1 if problems else 0


class FirstUse:
    def __init__(self, window: MainWindow, seen: dict[str, Any]) -> None:
        self._window, self._seen = window, seen
        self._workbench = workbench = window.workbench
        workbench.bridge.failed.connect(self._note)
        workbench.history.failed.connect(self._note)
        workbench.models.failed.connect(lambda _, error: self._note(error))

    def go_through(self, model: str, pictures: Path) -> None:
        self._wait(lambda: self._window.windowHandle().isExposed())
        self._seen["welcomed"] = self._window.stack.is_welcoming
        self._fetch(model)
        self._chat()
        self._seen["pages"] = []
        for entry in PAGES:
            self._window.sidebar.buttons[entry.key].click()
            self._wait()
            if self._window.stack.currentWidget() is self._window.stack.pages[entry.key]:
                self._seen["pages"].append(entry.key)
            else:
                self._note(f"The page {entry.key} did not open.")
            self._window.grab().save(str(pictures / f"{entry.key}.png"))
        about = show_about(self._window, self._window.workbench.bridge)
        self._wait()
        self._seen["licences"] = about.findChildren(Licences)[0].names.count()
        about.grab().save(str(pictures / "about.png"))
        about.close()
        self._seen["image_formats"] = [
            bytes(name.data()).decode() for name in QImageReader.supportedImageFormats()
        ]
        _import_the_rest()

    def _fetch(self, model: str) -> None:
        models, stages = self._workbench.models, dict[str, None]()
        models.progressed.connect(lambda progress: stages.setdefault(progress.stage))
        field = self._window.findChildren(Welcome)[0].findChildren(QLineEdit)[0]
        field.setText(model)
        _press_enter(field)
        self._wait(lambda: models.loaded is not None)
        self._seen["stages"] = list(stages)
        self._seen["backend"] = models.loaded and models.loaded.backend

    def _chat(self) -> None:
        page = self._window.stack.page
        assert isinstance(page, ChatPage)
        pieces: list[str] = []
        page.generation.text.connect(lambda _, text: pieces.append(text))
        page.generation.failed.connect(self._note)
        self._workbench.options.set({"sampling_topk": 1, "max_length": 32})
        page.composer.field.setPlainText("What is the capital of France?")
        _press_enter(page.composer.field)
        self._wait(lambda: not page.generation.is_running)
        self._seen["pieces"] = pieces
        page.edit(page.conversation.path()[-1].id, f"**Code**\n\n```python\n{_CODE}\n```")
        self._wait()
        self._seen["has_maths"] = outline(Formula(r"\frac{x^2}{\alpha}", False)) is not None
        self._seen["code_colours"] = [
            len({colour for _, colour in coloured(_CODE, "python", scheme)}) for scheme in ("light", "dark")
        ]

    def _note(self, problem: object) -> None:
        self._seen["problems"].append(str(problem))

    def _wait(self, condition: Callable[[], bool] = lambda: True) -> None:
        """Until `condition` holds and no job is running."""
        deadline = time.monotonic() + _PATIENCE_S
        while not self._seen["problems"] and time.monotonic() < deadline:
            loop = QEventLoop()
            QTimer.singleShot(50, loop.quit)
            loop.exec()
            if condition() and self._workbench.bridge.is_idle:
                return
        raise RuntimeError("The window did not get there.")


def _press_enter(widget: QWidget) -> None:
    press = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Return, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(widget, press)


def _import_the_rest() -> None:
    """A module that no step needed must still find its libraries."""
    for package in map(import_module, ("wordlathe_app", "wordlathe_engine")):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith("__main__"):
                import_module(module.name)
