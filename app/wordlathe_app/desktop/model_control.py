"""Which model is loaded, and getting another."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.bridge import Bridge, Job
from wordlathe_engine.engine import Engine, precision_for
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.models.library import InstalledModel
from wordlathe_engine.models.model import Model
from wordlathe_engine.options import Values
from wordlathe_engine.progress import Progress
from wordlathe_engine.scheduler import Scheduler
from wordlathe_engine.tasks.loaded_model import LoadedModel


def short_name(name: str) -> str:
    return name.replace("\\", "/").rstrip("/").rpartition("/")[2]


class ModelControl(QObject):
    changed = Signal()
    """`loaded` or `wanted` has changed."""
    progressed = Signal(object)
    failed = Signal(str, object)
    installed_changed = Signal()

    def __init__(self, bridge: Bridge, load_settings: Callable[[], Values]) -> None:
        super().__init__(bridge)
        self.engine = Engine()
        """Only for tasks in the "model" lane, though any lane may use its `library`."""
        self.scheduler = Scheduler(self.engine)
        self.loaded: LoadedModel | None = None
        self.wanted: str | None = None
        """The model that is being fetched or loaded."""
        self.installed: list[InstalledModel] = []
        self._bridge = bridge
        self._load_settings = load_settings
        self._job: Job | None = None
        self._held: list[Job] = []

    @property
    def serving(self) -> str:
        """The model that a job started now will run on. Empty while that is not certain."""
        is_switching = self._job is not None and self._job.lane == "model"
        return self.loaded.model.name if self.loaded and not is_switching else ""

    def load(self, reference: str, *, fetch: bool = True) -> None:
        """The present model stays usable until the new one is on disk."""
        self._supersede()
        settings, reports = dict(self._load_settings()), list[Progress]()

        def report(events: list[Progress]) -> None:
            reports[:] = events[-1:]
            self.progressed.emit(events[-1])

        def start_runner(model: Model) -> None:
            self.refresh()
            if not reports:  # The user has only just asked, so whatever is running is of no more interest.
                self._bridge.cancel_lane("model")
            self._begin(
                Job(
                    "model",
                    lambda cancel: self.engine.load(model.name, settings, cancel=cancel, fetch=False),
                    report,
                    self._settle,
                )
            )
            self._release_held()

        precision = precision_for(settings.get("compute_type", "auto"))
        self.wanted = reference
        self._begin(
            Job(
                "library",
                lambda cancel: self.engine.library.prepare(reference, precision, cancel=cancel, fetch=fetch),
                report,
                start_runner,
            )
        )
        self.changed.emit()

    def cancel_load(self) -> None:
        if self._job:
            self._job.cancel.set()

    def unload(self, then: Callable[[], object] | None = None) -> None:
        def done(_: object) -> None:
            self._settle()
            if then:
                then()

        self._supersede()
        self._bridge.cancel_lane("model")
        self._bridge.start(Job("model", lambda _: self.engine.close(), on_result=done, on_error=done))

    def run(self, job: Job) -> Job:
        """Start a job in the "model" lane, once the model that is on its way is there."""
        if self.loaded is None and self._job and self._job.lane == "library":
            self._held.append(job)
            return job
        return self._bridge.start(job)

    def stop(self, job: Job) -> None:
        job.cancel.set()
        if job in self._held:
            self._held.remove(job)
            self._bridge.start(job)

    def refresh(self) -> None:
        """Read the list of installed models again."""

        def show(installed: list[InstalledModel]) -> None:
            self.installed = installed
            self.installed_changed.emit()

        self._bridge.start(Job("library", lambda _: self.engine.library.installed(), on_result=show))

    def _supersede(self) -> None:
        def follow_engine(_: object) -> None:  # It may have unloaded the old model, or loaded its own.
            self.loaded = self.engine.loaded
            self.changed.emit()

        if job := self._job:
            job.cancel.set()
            job.on_events, job.on_result, job.on_error = (lambda _: None), follow_engine, follow_engine

    def _begin(self, job: Job) -> None:
        job.on_error = self._fail
        self._job = self._bridge.start(job)

    def _fail(self, error: WordlatheError) -> None:
        reference = self.wanted
        self._settle()
        self.refresh()
        if not isinstance(error, Cancelled):
            self.failed.emit(reference, error)

    def _settle(self, _: Any = None) -> None:
        self.loaded, self.wanted, self._job = self.engine.loaded, None, None
        self._release_held()
        self.changed.emit()

    def _release_held(self) -> None:
        held, self._held = self._held, []
        for job in held:
            self._bridge.start(job)
