"""The loaded model as a translator: its languages, and the job that is running."""

from collections.abc import Callable, Generator

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.models.pace import Pace
from wordlathe_engine.progress import Cancel, Progress
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.translation.conventions import Convention, Direction, read_convention
from wordlathe_engine.translation.decoding import recipe
from wordlathe_engine.translation.translate import Translated, translate
from wordlathe_engine.translation.worksheet import Worksheet

# Stopping a job restarts the model, which takes longer than finishing a few sentences.
_FEW = 12


class Translating(QObject):
    model_read = Signal()
    arrived = Signal(object)
    """The source sentences whose translations are new."""
    noticed = Signal(list)
    failed = Signal(object)
    changed = Signal()

    def __init__(self, workbench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._workbench = workbench
        self.loaded: LoadedModel | None = None
        self.convention: Convention | None = None
        self.direction: Direction | None = None
        self.progress = Progress("")
        self.pace = Pace()
        self._job: Job | None = None
        self._size = 0
        self._recipe = ""
        self._next: Callable[[], None] | None = None
        workbench.models.changed.connect(self.read_model)

    @property
    def is_running(self) -> bool:
        return self._job is not None

    @property
    def is_long(self) -> bool:
        return self.is_running and self._size > _FEW

    def read_model(self) -> None:
        loaded = self._workbench.models.loaded

        def take(convention: Convention | None) -> None:
            if loaded is self._workbench.models.loaded:
                self.loaded, self.convention = loaded, convention
                self.model_read.emit()

        if loaded is not self.loaded or loaded is None:
            self.direction = None
            task = Job("light", lambda _: loaded and read_convention(loaded), on_result=take)
            self._workbench.bridge.start(task)

    def outdated(self, sheet: Worksheet) -> list[str]:
        return sheet.outdated(self._current_recipe()) if self.direction else []

    def start(self, sheet: Worksheet) -> None:
        """However often it is asked while a job runs, one more follows."""
        if self._job:
            self._next = lambda: self.start(sheet)
            if self.is_long and self._recipe != self._current_recipe():
                self._job.cancel.set()
            return
        loaded, direction, sentences = self.loaded, self.direction, self.outdated(sheet)
        if not (loaded and direction and sentences):
            return
        engine, options = self._workbench.models.engine, self._workbench.options.generation
        syntax = sheet.manuscript.source.syntax

        def take(batches: list[Translated]) -> None:
            for batch in batches:
                sheet.take(batch.translations, direction.target)
                if batch.notices:
                    self.noticed.emit(batch.notices)
            self.progress = batches[-1].progress
            self.pace.update(self.progress)
            self.arrived.emit([sentence for batch in batches for sentence in batch.translations])

        def task(cancel: Cancel) -> Generator[Translated, None, None]:
            if engine.loaded is not loaded:  # Another was loaded while this waited its turn.
                raise Cancelled
            return translate(*engine.ready(), sentences, syntax, direction, options, cancel)

        self._size, self._recipe, self.progress, self.pace = (
            len(sentences),
            self._current_recipe(),
            Progress(""),
            Pace(),
        )
        self._job = self._workbench.models.run(Job("model", task, take, self._end, self._end))
        self.changed.emit()

    def stop(self) -> None:
        self._next = None
        if self._job:
            self._workbench.models.stop(self._job)

    def drop(self) -> None:
        if self._job:
            self._job.drop()
        self._job = self._next = None

    def _current_recipe(self) -> str:
        loaded, direction = self.loaded, self.direction
        return recipe(loaded, direction, self._workbench.options.generation) if loaded and direction else ""

    def _end(self, error: WordlatheError | None) -> None:
        self._job, following, self._next = None, self._next, None
        if error and not isinstance(error, Cancelled):
            self.failed.emit(error)
        if following:
            following()
        self.changed.emit()
