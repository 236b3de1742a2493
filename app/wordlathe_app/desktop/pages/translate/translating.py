"""The loaded model as a translator: its languages, and the job that is running."""

from collections.abc import Generator

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.translate.rows import SentenceModel
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.models import Pace
from wordlathe_engine.progress import Cancel, Progress
from wordlathe_engine.tasks import LoadedModel
from wordlathe_engine.translation import (
    Convention,
    Direction,
    Memory,
    Translated,
    adopt,
    fill_worksheet,
    read_convention,
    recipe,
)

# Stopping a job restarts the model, which takes longer than finishing a few sentences.
_FEW = 12


class Translating(QObject):
    model_read = Signal()
    arrived = Signal(object)
    """The rows whose translations are new."""
    noticed = Signal(list)
    failed = Signal(object)
    changed = Signal()

    def __init__(self, workbench: Workbench, rows: SentenceModel, parent: QObject) -> None:
        super().__init__(parent)
        self._workbench, self._rows = workbench, rows
        self.loaded: LoadedModel | None = None
        self.convention: Convention | None = None
        self.direction: Direction | None = None
        self.source_language = ""
        self.progress = Progress("")
        self.pace = Pace()
        self._job = JobSlot(workbench, self)
        self._size = 0
        self._stamp = ("", "")
        self._is_asked_again = False
        self._job.failed.connect(self.failed)
        self._job.changed.connect(self._follow_job)

    @property
    def is_running(self) -> bool:
        return self._job.is_running

    @property
    def is_long(self) -> bool:
        return self.is_running and self._size > _FEW

    def read_model(self) -> None:
        loaded = self._workbench.models.loaded

        def adopt(convention: Convention | None) -> None:
            if loaded is self._workbench.models.loaded:
                self.loaded, self.convention = loaded, convention
                self.model_read.emit()

        if loaded is not self.loaded or loaded is None:
            self.direction = None
            task = Job("light", lambda _: loaded and read_convention(loaded), on_result=adopt)
            self._workbench.bridge.start(task)

    @property
    def due(self) -> int:
        """How many rows a run would translate."""
        return self._rows.tally.due(self._current_recipe()) if self.direction else 0

    def start(self) -> None:
        """However often it is asked while a job runs, one more follows."""
        sheet, loaded, direction = self._rows.sheet, self.loaded, self.direction
        stamp = sheet.wanted_stamp(self._current_recipe())
        if self.is_running:
            self._is_asked_again = True
            if self.is_long and self._stamp != stamp:
                self._job.stop()
            return
        if not (loaded and direction and self.due):
            return
        engine, options = self._workbench.models.engine, self._workbench.options.generation
        snapshot, memory = sheet.copy(), Memory(self.source_language, sheet.target)

        def show(batches: list[Translated]) -> None:
            rows = [row for batch in batches for row in adopt(sheet, batch, snapshot.target)]
            if notices := [notice for batch in batches for notice in batch.notices]:
                self.noticed.emit(notices)
            self.progress = batches[-1].progress
            self.pace.update(self.progress)
            self.arrived.emit(rows)

        def task(cancel: Cancel) -> Generator[Translated]:
            if engine.loaded is not loaded:  # Another was loaded while this waited its turn.
                raise Cancelled
            return fill_worksheet(*engine.ready(), snapshot, direction, options, memory, cancel)

        self._size, self._stamp, self.progress, self.pace = self.due, stamp, Progress(""), Pace()
        self._job.start("model", task, on_events=show)

    def stop(self) -> None:
        self._is_asked_again = False
        self._job.stop()

    def drop(self) -> None:
        self._is_asked_again = False
        self._job.drop()

    def _current_recipe(self) -> str:
        loaded, direction = self.loaded, self.direction
        return recipe(loaded, direction, self._workbench.options.generation) if loaded and direction else ""

    def _follow_job(self) -> None:
        if self._is_asked_again and not self.is_running:
            self._is_asked_again = False
            self.start()
        self.changed.emit()
