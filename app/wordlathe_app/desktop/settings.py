"""Small JSON files of things the window remembers."""

import contextlib
import json
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer

from wordlathe_app.desktop.bridge import Bridge, Job
from wordlathe_engine import paths
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import read_optional_object, write_atomically

T = TypeVar("T")
FORMAT = 1


class Settings(QObject):
    """Keys that this release does not know are kept as they are."""

    def __init__(self, name: str, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._path = paths.home() / f"{name}.json"
        self._bridge = bridge
        self._timer = QTimer(self, singleShot=True, interval=500)
        self._timer.timeout.connect(self._write)
        self.problem: WordlatheError | None = None
        self._values: dict[str, Any] = {"format": FORMAT}
        try:
            self._values |= read_optional_object(self._path)
        except (WordlatheError, OSError):
            kept = self._path.with_suffix(".damaged.json")
            with contextlib.suppress(OSError):
                self._path.replace(kept)
            self.problem = WordlatheError(
                f"{self._path.name} could not be read, so it starts afresh.", f"The old file is {kept}."
            )

    def get(self, key: str, default: T) -> T:
        value = self._values.get(key)
        return value if isinstance(value, type(default)) else default

    def set(self, key: str, value: object) -> None:
        if self._values.get(key) != value:
            self._values[key] = value
            self._timer.start()

    def flush(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._write()

    def _write(self) -> None:
        content = json.dumps(self._values, indent=1)

        def write(_: object) -> None:
            paths.ensure_home()
            write_atomically(self._path, content)

        self._bridge.start(Job("disk", write))
