"""Small JSON files of things the window remembers."""

from copy import copy
from typing import Annotated, Any

import msgspec
from PySide6.QtCore import QObject, QTimer, Signal

from wordlathe_app.desktop.bridge import Bridge, Job
from wordlathe_engine import paths, records
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.settings_file import Change, SettingsFile, apply, changes_between

_QtInteger = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]


class Settings(QObject):
    """Only what was changed here is written, so what another window has saved stays."""

    changed_elsewhere = Signal()

    def __init__(self, name: str, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._file = SettingsFile(paths.home() / f"{name}.json")
        self._bridge = bridge
        self._timer = QTimer(self, singleShot=True, interval=500)
        self._timer.timeout.connect(self.sync)
        self._values: dict[str, Any] = {}
        self._seen: dict[str, Any] = {}
        """What callers last got or set. An entry that they never saw is not one that they removed."""
        self._fresh: list[Change] = []
        self._unwritten: list[Change] = []
        """The "disk" lane's own."""
        self._syncs = 0
        self.problem: WordlatheError | None = None
        try:
            self._values = self._file.read()
        except WordlatheError as error:
            self.problem = error

    def get[T](self, key: str, default: T, kind: Any = None) -> T:
        """`default` stands in for a value that is not of `kind`, which is otherwise the default's type."""
        kind = kind or (_QtInteger if type(default) is int else type(default))
        try:
            value: T = records.convert(self._values.get(key), kind, key)
        except records.DamagedRecord:
            value = default
        self._seen[key] = copy(value)
        return value

    def set(self, key: str, value: object, *, whole: bool = False) -> None:
        """The entries of a dictionary are merged with another window's one by one, unless it is `whole`."""
        before = self._seen.get(key, self._values.get(key))
        self._seen[key] = value = copy(value)
        if isinstance(value, dict) and isinstance(before, dict) and not whole:
            changes = changes_between(key, before, value)
        else:
            changes = [Change(key, None, value)] if value != self._values.get(key) else []
        if changes:
            self._values = apply(changes, self._values)
            self._fresh += changes
            self._timer.start()

    def flush(self) -> None:
        if self._fresh or self._unwritten:
            self.sync()

    def sync(self) -> None:
        """Write the changes made here, and learn of those made elsewhere."""
        self._timer.stop()
        changes, self._fresh = self._fresh, []
        self._syncs = number = self._syncs + 1

        def merge(_: object) -> dict[str, Any]:
            self._unwritten += changes
            merged = self._file.merge(self._unwritten) if self._unwritten else self._file.read()
            self._unwritten = []
            return merged

        def take(stored: dict[str, Any]) -> None:
            if number == self._syncs and (values := apply(self._fresh, stored)) != self._values:
                self._values = values
                self.changed_elsewhere.emit()

        self._bridge.start(Job("disk", merge, on_result=take))
