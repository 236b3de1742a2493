"""One page's running generation, as signals."""

import time
from collections import defaultdict
from collections.abc import Generator, Iterable

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.computer import logical_cores
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.options.rules import is_greedy
from wordlathe_engine.progress import Cancel
from wordlathe_engine.tasks.events import Event, Finished, Started, Text
from wordlathe_engine.tasks.request import Request
from wordlathe_engine.tasks.run import STOP_REASONS, Run

_SAVE_WAIT_S = 2
# Where the model has every core, whatever the window spends on drawing is taken from it.
_SPARING_GAP_S = 0.1


class Generation(QObject):
    started = Signal(object)
    text = Signal(int, str)
    """A result's number, and all the text it gained in this frame."""
    finished = Signal(object)
    failed = Signal(object)
    ended = Signal()
    """After `finished` or `failed`, or on its own when it was stopped before it began."""

    def __init__(self, workbench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._workbench = workbench
        self._job: Job | None = None
        self._can_stop_cheaply = False

    @property
    def is_running(self) -> bool:
        return self._job is not None

    @property
    def is_writing(self) -> bool:
        """Tokens are arriving, so stopping costs nothing. Before that, it may cost a prefill or a reload."""
        return self.is_running and self._can_stop_cheaply

    def start(self, request: Request, after: Job | None = None) -> None:
        """`after` is the job that saves the prompt."""
        engine = self._workbench.models.engine

        def task(cancel: Cancel) -> Generator[list[Event], None, None]:
            if after:
                after.ended.wait(_SAVE_WAIT_S)
            loaded, _ = engine.ready()
            has_every_core = loaded.device == "cpu" and loaded.threads >= logical_cores()
            return _in_bursts(engine.generate(request, cancel=cancel), _SPARING_GAP_S * has_every_core)

        self.drop()
        self._can_stop_cheaply = False
        self._workbench.status.emit("Waiting for the model…")
        self._job = self._workbench.models.run(Job("model", task, self._take, on_error=self._fail))

    def stop(self) -> None:
        """The run ends in good order, with the text so far."""
        if not self._job:
            return
        self._workbench.models.stop(self._job)
        if not self._job.has_started:  # It is queued behind other work, which may take long.
            self.drop()
            self._fail(Cancelled())

    def drop(self) -> None:
        """Stop, and hear no more of it."""
        if self._job:
            self._job.drop()
            self._job = None
            self._workbench.status.emit("")

    def _take(self, bursts: list[list[Event]]) -> None:
        events = [event for burst in bursts for event in burst]
        job, gained = self._job, defaultdict[int, str](str)
        for event in events:
            if isinstance(event, Started):
                cause = event.not_streamed_because
                waiting = f"{cause} is under way; the text appears when it ends…"
                self._workbench.status.emit(
                    waiting if cause else f"Reading {len(event.prompt.ids):,} tokens…"
                )
                self.started.emit(event)
            elif isinstance(event, Text):
                gained[event.result] += event.text
        if gained and not self._can_stop_cheaply:
            self._can_stop_cheaply = True
            self._workbench.status.emit("Writing…")
        for result, text in gained.items():
            if self._job is job:  # A slot may have started another run.
                self.text.emit(result, text)
        if isinstance(last := events[-1], Finished) and self._job is job and job:
            job.dropped, self._job = True, None
            self._workbench.options.last_seed = last.run.options["seed"]
            self._workbench.status.emit(describe(last.run))
            self.finished.emit(last.run)
            self.ended.emit()

    def _fail(self, error: WordlatheError) -> None:
        self._job = None
        self._workbench.status.emit("Stopped by you" if isinstance(error, Cancelled) else "")
        if not isinstance(error, Cancelled):
            self.failed.emit(error)
        self.ended.emit()


def _in_bursts(events: Iterable[Event], gap_s: float) -> Generator[list[Event], None, None]:
    """The first text comes at once, and later text no more often than `gap_s`."""
    held, due = list[Event](), 0.0
    try:
        for event in events:
            held.append(event)
            if not isinstance(event, Text) or time.monotonic() >= due:
                due = time.monotonic() + gap_s if isinstance(event, Text) else 0.0
                yield held
                held = []
    except WordlatheError:
        if held:
            yield held
        raise


def describe(run: Run) -> str:
    timings, facts = run.timings, []
    if timings.first_token_s is not None:
        facts += [f"First token {timings.first_token_s:.2f} s", f"{timings.tokens_per_s:.0f} tokens/s"]
    facts.append(f"{sum(len(output.new_ids) for output in run.outputs):,} tokens")
    facts += dict.fromkeys(STOP_REASONS[output.stop_reason] for output in run.outputs)
    if len(run.outputs) == 1 and (score := run.outputs[0].score) is not None:
        facts.append(f"score {score:.3f}")
    if not is_greedy(run.options):
        facts.append(f"seed {run.options['seed']}")
    return " · ".join(facts)
