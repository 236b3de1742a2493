"""What the window expects of a page."""

import time
from dataclasses import replace
from typing import Any, ClassVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history.records import Contents, Document, Part, new_id
from wordlathe_engine.options import OptionConflict
from wordlathe_engine.tasks.run import Run

# A changed text is written and indexed whole, so a long one waits longer between saves.
_SAVE_MS, _LONGEST_SAVE_MS, _SAVED_CHARACTERS_PER_MS = 500, 5000, 100


class Page(QWidget):
    needs_model: ClassVar[bool] = True
    """Until there is a model, the welcome stands in for such a page."""
    uses_options: ClassVar[bool] = True
    runs_batches: ClassVar[bool] = False
    context_changed = Signal()

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self.workbench = workbench
        self.banner = Banner()
        self._last_notices: list[str] = []
        self.context_used: int | None = None
        """For the header's meter."""

    def take_text(self, text: str) -> None:
        """Work on text that was sent from another page."""

    def stop(self) -> None:
        """Escape was pressed."""

    def leave(self) -> None:
        """The window is closing."""

    def show_error(self, error: WordlatheError) -> None:
        options = self.workbench.options
        if isinstance(error, OptionConflict) and options.review.conflicts:
            name, finding = next(iter(options.review.conflicts.items()))
            self.workbench.option_wanted.emit(name)
            if mend := finding.mend:
                self.banner.show_error(
                    WordlatheError(finding.reason), mend.label, lambda: options.set(mend.changes)
                )
                return
        if self.workbench.models.loaded is None and self.needs_model:
            self.banner.show_error(
                error, "Choose a model", lambda: self.workbench.page_wanted.emit("models", "")
            )
        else:
            self.banner.show_error(error)

    def worth_showing(self, notices: list[str]) -> str:
        """A run's notices, less those that the options panel shows already or that the last run had too."""
        shown = {*self.workbench.options.review.notices(), *self._last_notices}
        self._last_notices = notices
        return " ".join(
            notice for notice in notices if notice not in shown and not notice.startswith("seed:")
        )

    def set_context_used(self, tokens: int | None) -> None:
        self.context_used = tokens
        self.context_changed.emit()


class DocumentPage(Page):
    """A page whose work is one document in history, saved as it changes."""

    kind: ClassVar[str]
    document_changed = Signal()

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.document = Document(self.kind)
        self.is_saved = False
        self._changed_parts: dict[str, Part] = {}
        self._new_runs: dict[str, Run] = {}
        self._saving = QTimer(self, singleShot=True, interval=_SAVE_MS)
        self._saving.timeout.connect(self.save)
        workbench.history.deleting.connect(self._forget)

    def show_contents(self, contents: Contents) -> None:
        """Drop any work in progress and show `contents`, which may be empty. Its runs are not loaded."""
        raise NotImplementedError

    def describe(self) -> tuple[str, dict[str, Any]]:
        """A title, and the state to save. It may call `touch` with parts whose text it has put off reading.

        History keeps the first title that is not empty, so give one only when it is worth keeping.
        """
        raise NotImplementedError

    def is_blank(self) -> bool:
        raise NotImplementedError

    def open(self, contents: Contents | None = None) -> None:
        """With no `contents`, start a new document."""
        self.leave()
        self.document, self.is_saved = (contents.document, True) if contents else (Document(self.kind), False)
        self.banner.hide()
        self._last_notices = []
        self.show_contents(contents or Contents(self.document))
        self._discard_changes()
        self._saving.setInterval(_SAVE_MS)
        self.document_changed.emit()

    def touch(self, *parts: Part) -> None:
        """Note a change. It is saved shortly, however often this is called."""
        self._changed_parts |= {part.id: part for part in parts}
        if not self._saving.isActive():
            self._saving.start()

    def record(self, run: Run) -> str:
        self._new_runs[id := new_id()] = run
        self.touch()
        return id

    def save(self) -> Job | None:
        if self.is_blank() and not self.is_saved:
            return None
        title, state = self.describe()
        self.document = replace(self.document, title=title, state=state, updated=time.time())
        job = self.workbench.history.save(
            Contents(self.document, list(self._changed_parts.values()), self._new_runs)
        )
        rest_ms = sum(len(part.text) for part in self._changed_parts.values()) // _SAVED_CHARACTERS_PER_MS
        self._discard_changes()
        self._saving.setInterval(min(max(_SAVE_MS, rest_ms), _LONGEST_SAVE_MS))
        if not self.is_saved:
            self.is_saved = True
            self.document_changed.emit()
        return job

    def leave(self) -> None:
        if self._saving.isActive():
            self.save()

    def _discard_changes(self) -> None:
        self._saving.stop()
        self._changed_parts, self._new_runs = {}, {}

    def _forget(self, id: str) -> None:
        if id == self.document.id:
            self.open()
