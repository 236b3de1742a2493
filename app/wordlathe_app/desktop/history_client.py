"""History, used from the main thread by way of the "disk" lane."""

import contextlib
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.bridge import Bridge, Job
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history.records import Contents
from wordlathe_engine.history.store import History

T = TypeVar("T")


class HistoryClient(QObject):
    changed = Signal()
    """The list of documents may look different."""
    deleting = Signal(str)
    failed = Signal(object)

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._bridge = bridge
        self._history = History()
        self._newest: tuple[str, str] | None = None
        self._unsaved: dict[str, Contents] = {}

    def read(self, action: Callable[[History], T], on_result: Callable[[T], object]) -> Job:
        return self._bridge.start(
            Job("disk", lambda _: action(self._history), on_result=on_result, on_error=self.failed.emit)
        )

    def change(
        self, action: Callable[[History], T], on_result: Callable[[T], object] = lambda _: None
    ) -> Job:
        def done(result: T) -> None:
            self._newest = None
            self.changed.emit()
            on_result(result)

        return self.read(action, done)

    def save(self, contents: Contents) -> Job:
        """Pass only the parts and runs that changed. What cannot be written now goes with the next save."""

        def announce(_: object) -> None:
            if self._newest != (newest := (contents.document.id, contents.document.title)):
                self._newest = newest
                self.changed.emit()

        return self.read(lambda _: self._write(contents), announce)

    def delete(self, id: str, on_deleted: Callable[[Contents], object]) -> None:
        def erase(history: History) -> Contents:
            self._unsaved.pop(id, None)
            return history.delete(id)

        self.deleting.emit(id)
        self.change(erase, on_deleted)

    def close(self) -> None:
        """Call it once the bridge has closed."""
        with contextlib.suppress(WordlatheError):  # It was reported when it first failed.
            self._write_unsaved()
        self._history.close()

    def _write(self, contents: Contents) -> None:
        id = contents.document.id
        if earlier := self._unsaved.get(id):
            parts = {part.id: part for part in (*earlier.parts, *contents.parts)}
            contents = Contents(contents.document, list(parts.values()), earlier.runs | contents.runs)
        self._unsaved[id] = contents
        self._write_unsaved()

    def _write_unsaved(self) -> None:
        for waiting in list(self._unsaved):
            self._history.save(self._unsaved[waiting])
            del self._unsaved[waiting]
