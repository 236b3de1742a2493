"""History, used from the main thread by way of the "disk" lane."""

import contextlib
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from wordlathe_app.desktop.bridge import Bridge, Job, ignore
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.history import Contents, DeletedEntry, Document, History, NotWiped
from wordlathe_engine.progress import Cancel

_RETRY_MS = 3000


class HistoryClient(QObject):
    changed = Signal()
    """The list of documents may look different."""
    deleting = Signal(str)
    """A document's id. Whoever has it open lets go of it."""
    deleted_elsewhere = Signal(object)
    """A `Document` that was open here, after `deleting`."""
    failed = Signal(object)

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._bridge = bridge
        self._history = History()
        self._newest: tuple[str, str] | None = None
        self._unsaved: dict[str, Contents] = {}
        self._gone: set[str] = set()
        self._retrying = QTimer(self, singleShot=True, interval=_RETRY_MS)
        self._retrying.timeout.connect(self.retry)

    def task[T](self, action: Callable[[History], T]) -> Callable[[Cancel], T]:
        """For a job in the "disk" lane."""
        return lambda _: action(self._history)

    def read[T](self, action: Callable[[History], T], on_result: Callable[[T], object]) -> Job:
        return self._bridge.start(
            Job("disk", self.task(action), on_result=on_result, on_error=self.failed.emit)
        )

    def change[T](self, action: Callable[[History], T], on_result: Callable[[T], object] = ignore) -> Job:
        def done(result: T) -> None:
            self._announce_change()
            on_result(result)

        return self.read(action, done)

    def save(self, contents: Contents) -> Job:
        """Pass only the parts and runs that changed. What cannot be written now is tried again."""

        def announce(refused: list[Document]) -> None:
            self._let_go(refused)
            if not refused:
                self._gone.discard(contents.document.id)
            if self._newest != (newest := (contents.document.id, contents.document.title)):
                self._newest = newest
                self.changed.emit()

        def fail(error: WordlatheError) -> None:
            self._retrying.start()
            self.failed.emit(error)

        return self._bridge.start(
            Job("disk", lambda _: self._write(contents), on_result=announce, on_error=fail)
        )

    def delete(self, id: str, on_deleted: Callable[[Contents | None], object]) -> None:
        def erase(history: History) -> Contents | None:
            unsaved = self._unsaved.pop(id, None)
            erased = history.delete(id)
            return erased.followed_by(unsaved) if erased and unsaved else erased

        def fail(error: WordlatheError) -> None:
            self._announce_change()
            self.failed.emit(error)

        self._gone.add(id)
        self.deleting.emit(id)
        self.change(erase, on_deleted).on_error = fail

    def restore(self, contents: Contents) -> None:
        self.change(
            lambda history: history.restore(contents), lambda _: self._gone.discard(contents.document.id)
        )

    def look_for_deletions(self, documents: list[Document]) -> None:
        def look(history: History) -> list[Document]:
            ids = history.deleted_among(document.id for document in documents)
            return [document for document in documents if document.id in ids]

        self.read(look, self._let_go)

    def retry(self) -> None:
        """Write what could not be written before. That it still cannot is no news."""
        self.change(lambda _: self._write_unsaved(), self._let_go).on_error = lambda _: self._retrying.start()

    def close(self) -> None:
        """Call it once the bridge has closed."""
        with contextlib.suppress(WordlatheError):  # It was reported when it first failed.
            self._write_unsaved()
        self._history.close()

    def _announce_change(self) -> None:
        self._newest = None
        self.changed.emit()

    def _let_go(self, deleted: list[Document]) -> None:
        for document in deleted:
            is_news = document.id not in self._gone
            self._gone.add(document.id)
            self.deleting.emit(document.id)
            if is_news:
                self.deleted_elsewhere.emit(document)
                self._announce_change()

    def _write(self, contents: Contents) -> list[Document]:
        earlier = self._unsaved.get(id := contents.document.id)
        self._unsaved[id] = earlier.followed_by(contents) if earlier else contents
        return self._write_unsaved()

    def _write_unsaved(self) -> list[Document]:
        """Returns those that have been deleted."""
        refused = []
        for id, contents in list(self._unsaved.items()):
            try:
                self._history.save(contents)
            except DeletedEntry:
                refused.append(contents.document)
            except NotWiped:
                del self._unsaved[id]
                raise
            del self._unsaved[id]
        return refused
