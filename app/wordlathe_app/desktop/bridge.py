"""The one way off the main thread: engine tasks run in lanes, and their events come back once a frame."""

import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.progress import Cancel

# "model" owns the Engine and "disk" owns History, so each runs one job at a time, in order. "light" is for
# quick work that must not wait behind a generation, and "library" for downloads and conversions.
type Lane = Literal["model", "disk", "light", "library"]
_THREADS: dict[Lane, int] = {"model": 1, "disk": 1, "light": 2, "library": 6}
_FRAME_MS = 16
_MOST_EVENTS_A_FRAME = 200


def ignore(_: object) -> None:
    pass


@dataclass(eq=False)
class Job:
    """`task(cancel)` returns a value, or a generator of events that returns one.

    Callbacks run on the main thread, and exactly one of `on_result` and `on_error` is called. A job that is
    cancelled before it starts fails with `Cancelled`; one that is running decides for itself.
    """

    lane: Lane
    task: Callable[[Cancel], Any]
    on_events: Callable[[list[Any]], object] = ignore
    on_result: Callable[[Any], object] = ignore
    on_error: Callable[[WordlatheError], object] | None = None
    cancel: Cancel = field(default_factory=Cancel)
    ended: threading.Event = field(default_factory=threading.Event)
    """Set on the worker, so a job in another lane can wait for this one."""
    has_started: bool = False
    dropped: bool = False

    def drop(self) -> None:
        """Cancel it and hear nothing more of it."""
        self.dropped = True
        self.cancel.set()


class Bridge(QObject):
    failed = Signal(object)
    """The error of a job that has no `on_error`."""
    _arrived = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._lanes = {
            lane: ThreadPoolExecutor(threads, f"{lane} lane") for lane, threads in _THREADS.items()
        }
        self._jobs: set[Job] = set()
        self._mail: deque[tuple[Job, str, Any]] = deque()
        self._awake = False
        self._closed = False
        self._frame = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._frame.timeout.connect(self._deliver)
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        return not self._jobs

    def start(self, job: Job) -> Job:
        if not self._closed:
            self._jobs.add(job)
            self._lanes[job.lane].submit(self._work, job)
        return job

    def cancel_lane(self, lane: Lane) -> None:
        for job in self._jobs:
            if job.lane == lane:
                job.cancel.set()

    def close(self) -> None:
        """Cancel everything but what is being saved, and wait for the threads to end."""
        self._closed = True
        self._frame.stop()
        for job in self._jobs:
            job.dropped = True
            if job.lane != "disk":
                job.cancel.set()
        for lane in self._lanes.values():
            lane.shutdown()

    def _work(self, job: Job) -> None:
        job.has_started = True
        try:
            if job.cancel.is_set():
                raise Cancelled
            outcome = job.task(job.cancel)
            self._post(
                job, "result", self._relay(job, outcome) if isinstance(outcome, Generator) else outcome
            )
        except WordlatheError as error:
            self._post(job, "error", error)
        except OSError as error:
            self._post(
                job, "error", WordlatheError(f"{error}.", "Check that the folder is writable and has room.")
            )
        except Exception as error:
            traceback.print_exc()
            self._post(
                job,
                "error",
                WordlatheError(f"Wordlathe met a fault of its own: {error!r}.", "Please report it."),
            )
        finally:
            job.ended.set()

    def _relay(self, job: Job, events: Generator[Any, None, Any]) -> Any:
        while True:
            try:
                self._post(job, "event", next(events))
            except StopIteration as end:
                return end.value

    def _post(self, job: Job, kind: str, content: Any) -> None:
        self._mail.append((job, kind, content))
        if not self._awake:
            self._awake = True
            self._arrived.emit()

    def _deliver(self) -> None:
        if self._frame.isActive() or self._closed:
            return
        self._awake = False  # Before looking, so that mail posted from now on wakes us again.
        if not self._mail:
            return
        self._awake = True
        self._frame.start()
        batch = [self._mail.popleft() for _ in range(min(len(self._mail), _MOST_EVENTS_A_FRAME))]
        for (job, kind), group in groupby(batch, key=lambda letter: letter[:2]):
            try:
                self._hand_over(job, kind, [content for _, _, content in group])
            except Exception as error:  # One faulty callback must not cost other jobs their mail.
                sys.excepthook(type(error), error, error.__traceback__)

    def _hand_over(self, job: Job, kind: str, contents: list[Any]) -> None:
        if kind != "event":
            self._jobs.discard(job)
        if job.dropped:
            return
        if kind == "event":
            job.on_events(contents)
        elif kind == "result":
            job.on_result(contents[0])
        elif job.on_error:
            job.on_error(contents[0])
        elif not isinstance(contents[0], Cancelled):
            self.failed.emit(contents[0])
