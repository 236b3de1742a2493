"""Which model is loaded, and getting another."""

from collections.abc import Callable, Generator
from typing import Any

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.bridge import Bridge, Job, ignore
from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.models import InstalledModel, Model
from wordlathe_engine.options import Values
from wordlathe_engine.progress import Cancel, Progress, Work
from wordlathe_engine.scheduler import Scheduler
from wordlathe_engine.tasks import LoadedModel

_PASSING_S = 0.2  # The user may only be passing through a page, on the way to another.


class ModelControl(QObject):
    changed = Signal()
    """`loaded` or `wanted` has changed."""
    chosen = Signal(str)
    """A model that the user asked for has loaded. A `switch` is not that."""
    progressed = Signal(object)
    failed = Signal(str, object)
    installed_changed = Signal()

    def __init__(self, bridge: Bridge, load_settings: Callable[[], Values]) -> None:
        super().__init__(bridge)
        self.engine = Engine()
        """Only for tasks in the "model" lane, though any lane may use its `library`."""
        self.scheduler = Scheduler(self.engine)
        self._own: LoadedModel | None = None
        """`loaded`, as the "model" lane knows it. It is loaded again if the server has used another since."""
        self.loaded: LoadedModel | None = None
        self.wanted: str | None = None
        """The model that is being fetched or loaded."""
        self.installed: list[InstalledModel] = []
        self.is_choosing = False
        """`wanted` is the user's own choice."""
        self.is_unloaded = False
        """By the user's wish, so nothing loads until they choose."""
        self._is_listed = False
        self._is_awaited = False
        """A job is queued behind the load that is under way."""
        self._bridge = bridge
        self._load_settings = load_settings
        self._job: Job | None = None
        self._held: list[Job] = []

    @property
    def serving(self) -> str:
        """The model that a job started now will run on. Empty while that is not certain."""
        is_switching = self._job is not None and self._job.lane == "model"
        return self.loaded.model.name if self.loaded and not is_switching else ""

    @property
    def is_resident(self) -> bool:
        """Whether a job could start without loading anything."""
        return self.loaded is not None and self.engine.has_loaded(
            self.loaded.model.name, self.loaded.settings
        )

    @property
    def upcoming(self) -> str:
        """The model that is on its way, or else the loaded one."""
        return self.wanted or (self.loaded.model.name if self.loaded else "")

    def may_be_installed(self, name: str) -> bool:
        return (
            not self._is_listed or name == self.upcoming or any(each.name == name for each in self.installed)
        )

    def switch(self, name: str) -> None:
        """To an installed model, cancelling nothing. Jobs that are started from now on run on it."""
        if name == self.upcoming:
            return
        settings, delay_s = dict(self._load_settings()), _PASSING_S if self.loaded else 0

        def task(cancel: Cancel) -> Work[LoadedModel]:
            if cancel.wait(delay_s):
                raise Cancelled
            return self.alone(lambda: self.engine.load(name, settings, cancel=cancel, fetch=False), cancel)

        self._supersede(spare_awaited=True)
        self.wanted, self.is_choosing = name, False
        self._begin(Job("model", task, lambda events: self.progressed.emit(events[-1]), self._settle))
        self.changed.emit()

    def load(self, reference: str, *, fetch: bool = True) -> None:
        """The present model stays usable until the new one is on disk."""
        self._supersede()
        settings, reports = dict(self._load_settings()), list[Progress]()

        def report(events: list[Progress]) -> None:
            reports[:] = events[-1:]
            self.progressed.emit(events[-1])

        def announce(loaded: LoadedModel) -> None:
            self.chosen.emit(loaded.model.name)
            self._settle()

        def start_runner(model: Model) -> None:
            self.refresh()
            if not reports:  # The user has only just asked, so whatever is running is of no more interest.
                self._bridge.cancel_lane("model")
            self._begin(
                Job(
                    "model",
                    lambda cancel: self.alone(
                        lambda: self.engine.load(model.name, settings, cancel=cancel, fetch=False), cancel
                    ),
                    report,
                    announce,
                )
            )
            self._release_held()

        self.wanted, self.is_choosing, self.is_unloaded = reference, True, False
        self._begin(
            Job(
                "library",
                lambda cancel: self.engine.install(reference, settings, cancel=cancel, fetch=fetch),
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

        self.is_unloaded = True
        self._supersede()
        self._bridge.cancel_lane("model")
        self._bridge.start(
            Job("model", lambda cancel: self.alone(self.engine.close, cancel), on_result=done, on_error=done)
        )

    def run(self, job: Job) -> Job:
        """Start a job in the "model" lane, once the model that is on its way is there."""
        task = job.task
        job.task = lambda cancel: self._on_own_model(lambda: task(cancel), cancel)
        if self.loaded is None and self._job and self._job.lane == "library":
            self._held.append(job)
            return job
        self._is_awaited = True
        return self._bridge.start(job)

    def stop(self, job: Job) -> None:
        job.cancel.set()
        if job in self._held:
            self._held.remove(job)
            self._bridge.start(job)

    def refresh(self) -> None:
        """Read the list of installed models again."""

        def show(installed: list[InstalledModel]) -> None:
            self.installed, self._is_listed = installed, True
            self.installed_changed.emit()

        self._bridge.start(Job("library", lambda _: self.engine.library.installed(), on_result=show))

    def follow_engine(self, _: object = None) -> None:
        """After a job that may have unloaded the model, or loaded another."""
        self.loaded = self._own or self.engine.loaded
        self.changed.emit()

    def alone(self, task: Callable[[], Any], cancel: Cancel) -> Generator[Any, None, Any]:
        """For a task that may change the model. It waits for the server's requests, and cancels none."""

        def work() -> Generator[Any, None, Any]:
            before = self.engine.loaded
            try:
                outcome = task()
                result = (yield from outcome) if isinstance(outcome, Generator) else outcome
                before = None
                return result
            finally:
                if before is None or self.engine.loaded is not before:
                    self._own = self.engine.loaded

        return self.scheduler.run(work, owner=self, cancel=cancel)

    def _on_own_model(self, task: Callable[[], Any], cancel: Cancel) -> Generator[Any, None, Any]:
        if (own := self._own) is None:
            return self.alone(task, cancel)
        return self.scheduler.run(
            task, owner=self, cancel=cancel, model=own.model.name, settings=own.settings
        )

    def _supersede(self, spare_awaited: bool = False) -> None:
        if job := self._job:
            if not (spare_awaited and self._is_awaited):
                job.cancel.set()
            job.on_events, job.on_result, job.on_error = ignore, self.follow_engine, self.follow_engine

    def _begin(self, job: Job) -> None:
        self._is_awaited = False
        job.on_error = self._fail
        self._job = self._bridge.start(job)

    def _fail(self, error: WordlatheError) -> None:
        reference = self.wanted
        self._settle()
        self.refresh()
        if not isinstance(error, Cancelled):
            self.failed.emit(reference, error)

    def _settle(self, _: Any = None) -> None:
        self.loaded, self.wanted, self._job = self._own, None, None
        self.is_choosing = False
        self._release_held()
        self.changed.emit()

    def _release_held(self) -> None:
        held, self._held = self._held, []
        for job in held:
            self._bridge.start(job)
