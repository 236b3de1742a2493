"""What the window expects of a page."""

from collections.abc import Sequence
from typing import Any, ClassVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.autosave import Autosave, stored_setup
from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history import Contents, Document, Part
from wordlathe_engine.options import OptionConflict
from wordlathe_engine.records import DamagedRecord
from wordlathe_engine.tasks import Run
from wordlathe_engine.text import Message


class Page(QWidget):
    needs_model: ClassVar[bool] = True
    """Until there is a model, the welcome stands in for such a page."""
    uses_options: ClassVar[bool] = True
    shows_options: ClassVar[bool] = True
    """False for a page that needs the room: it starts with the panel closed, and keeps its own choice."""
    runs_batches: ClassVar[bool] = False
    is_open_ended: ClassVar[bool] = False
    """By default its results have no length limit."""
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

    def take_prompt(self, prompt: str | Sequence[Message]) -> None:
        """Work on a request's prompt that was sent from another page."""

    def take_run(self, run: Run, result: int) -> None:
        """Show one result of a run in the lens."""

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
        return " ".join(notice for notice in notices if notice not in shown)

    def set_context_used(self, tokens: int | None) -> None:
        self.context_used = tokens
        self.context_changed.emit()


class DocumentPage(Page):
    """A page whose work is one document in history, saved as it changes."""

    kind: ClassVar[str]
    keeps_setup: ClassVar[bool] = False
    """Each of its documents has its own model and options."""
    document_changed = Signal()

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.autosave = self._new_autosave(None)

    @property
    def document(self) -> Document:
        return self.autosave.document

    @property
    def is_saved(self) -> bool:
        return self.autosave.is_saved

    def show_contents(self, contents: Contents) -> None:
        """Drop any work in progress and show `contents`, which may be empty. Its runs are not loaded.

        It may raise `DamagedRecord`.
        """
        raise NotImplementedError

    def describe(self) -> tuple[str, dict[str, Any]]:
        """A title, and the state to save. It may call `touch` with parts whose text it has put off reading.

        History keeps the first title that is not empty, so give one only when it is worth keeping.
        """
        raise NotImplementedError

    def is_blank(self) -> bool:
        raise NotImplementedError

    def is_ready(self) -> bool:
        """False while what `show_contents` was given is still being read. Nothing is saved until then."""
        return True

    def reveal(self, part_id: str, words: list[str]) -> None:
        """Show where a search of history matched. `part_id` is empty if only the title did."""

    def open(self, contents: Contents | None = None) -> None:
        """With no `contents`, start a new document."""
        self.leave()
        self.banner.hide()
        self._last_notices = []
        self.autosave = fresh = self._new_autosave(contents)
        try:
            if contents and self.keeps_setup:
                fresh.setup = stored_setup(contents)
            self.show_contents(contents or Contents(self.document))
        except DamagedRecord as error:
            fresh.discard_changes()
            self.autosave = self._new_autosave(None)
            self.show_contents(Contents(self.document))
            self.autosave.discard_changes()
            self.banner.show_error(error)
        fresh.discard_changes()
        self.document_changed.emit()

    def touch(self, *parts: Part) -> None:
        self.autosave.touch(*parts)

    def record(self, run: Run) -> str:
        return self.autosave.record(run)

    def save(self) -> Job | None:
        return self.autosave.save()

    def leave(self) -> None:
        self.autosave.flush()

    def _new_autosave(self, contents: Contents | None) -> Autosave:
        document = contents.document if contents else Document(self.kind)
        autosave = Autosave(self.workbench, document, contents is not None, self.describe, self.is_blank)
        autosave.is_ready = self.is_ready
        autosave.first_saved.connect(self.document_changed)
        autosave.deleted.connect(self._close_if_deleted)
        return autosave

    def _close_if_deleted(self) -> None:
        if self.autosave.is_deleted:
            self.open()
