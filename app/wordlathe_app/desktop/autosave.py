"""Saving one document as it changes."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine import records
from wordlathe_engine.history import Contents, Document, Part, new_id
from wordlathe_engine.tasks import Run

# A changed text is written and indexed whole, so a long one waits longer between saves.
_SAVE_MS, _LONGEST_SAVE_MS, _SAVED_CHARACTERS_PER_MS = 500, 5000, 100


@dataclass(frozen=True)
class _Setup:
    model: str | None = None
    options: dict[str, Any] | None = None


def stored_setup(contents: Contents) -> dict[str, Any]:
    """For `Autosave.setup`. An older entry, or a command's, names its model only in its replies."""
    models = (part.details["model"] for part in reversed(contents.parts) if part.details.get("model"))
    setup = records.convert({"model": next(models, None)} | contents.document.state, _Setup, "This chat")
    return {name: value for name, value in vars(setup).items() if value is not None}


class Autosave(QObject):
    """It can outlive the showing of its document, for work that goes on out of sight."""

    first_saved = Signal()
    deleted = Signal()
    """Here or by another process. Nothing more is saved."""

    def __init__(
        self,
        workbench: Workbench,
        document: Document,
        is_saved: bool,
        describe: Callable[[], tuple[str, dict[str, Any]]],
        is_blank: Callable[[], bool],
    ) -> None:
        super().__init__()
        self._history = workbench.history
        self.document, self.is_saved = document, is_saved
        self.describe, self.is_blank = describe, is_blank
        self.is_ready: Callable[[], bool] = lambda: True
        """False while `describe` would not do the stored document justice."""
        self.setup: dict[str, Any] = {}
        """The document's own model and options, which are saved with its state."""
        self.is_deleted = False
        self._parts: dict[str, Part] = {}
        self._runs: dict[str, Run] = {}
        self._removed: list[str] = []
        self._timer = QTimer(self, singleShot=True, interval=_SAVE_MS)
        self._timer.timeout.connect(self.save)
        self._history.deleting.connect(self._end)
        workbench.closing.connect(self._close)

    def touch(self, *parts: Part) -> None:
        """Note a change. It is saved shortly, however often this is called."""
        self._parts |= {part.id: part for part in parts}
        if not self._timer.isActive():
            self._timer.start()

    def remove(self, *ids: str) -> None:
        """Erase parts, and the runs that no other part refers to."""
        for id in ids:
            self._parts.pop(id, None)
        self._removed += ids
        self.touch()

    def record(self, run: Run) -> str:
        self._runs[id := new_id()] = run
        self.touch()
        return id

    def save(self) -> Job | None:
        if self.is_deleted or not self.is_ready() or (not self.is_saved and self.is_blank()):
            return None
        title, state = self.describe()
        self.document = replace(
            self.document, title=self.document.title or title, state=state | self.setup, updated=time.time()
        )
        parts = list(self._parts.values())
        job = self._history.save(Contents(self.document, parts, self._runs, self._removed))
        self.discard_changes()
        rest_ms = sum(len(part.text) for part in parts) // _SAVED_CHARACTERS_PER_MS
        self._timer.setInterval(min(max(_SAVE_MS, rest_ms), _LONGEST_SAVE_MS))
        if not self.is_saved:
            self.is_saved = True
            self.first_saved.emit()
        return job

    def flush(self) -> None:
        if self._timer.isActive():
            self.save()

    def discard_changes(self) -> None:
        self._timer.stop()
        self._parts, self._runs, self._removed = {}, {}, []

    def _close(self) -> None:
        self.flush()
        self._timer.blockSignals(True)
        self._timer.stop()

    def _end(self, id: str) -> None:
        if id == self.document.id and not self.is_deleted:
            self.flush()  # So that Undo brings back all of it.
            self.is_deleted = True
            self.discard_changes()
            self.deleted.emit()
