"""One page's running generation, as signals."""

import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.computer import logical_cores
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.options import is_greedy
from wordlathe_engine.progress import Cancel
from wordlathe_engine.tasks import (
    STOP_REASONS,
    Event,
    Finished,
    LoadedModel,
    Reading,
    Request,
    Run,
    Started,
    Text,
    stop_loops,
)

type Asking = Request | Callable[[LoadedModel], Request]
"""A function is called off the main thread, once the model's turn has come."""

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
        self._slot = JobSlot(workbench, self)
        self._slot.failed.connect(self._fail)
        self._slot.stopped.connect(self._end_unbegun)
        self._has_text = False
        self._starts = 0
        self._reading = ""
        self.status = ""
        self.shows_status = True

    @property
    def is_running(self) -> bool:
        return self._slot.is_running

    @property
    def is_writing(self) -> bool:
        """Tokens are arriving, so stopping costs nothing. Before that, it may cost a prefill or a reload."""
        return self.is_running and self._has_text

    def start(self, asking: Asking, after: Job | None = None, stops_loops: bool = False) -> None:
        """`after` is the job that saves the prompt."""
        engine = self._workbench.models.engine

        def task(cancel: Cancel) -> Generator[list[Event]]:
            if after:
                after.ended.wait(_SAVE_WAIT_S)
            loaded, _ = engine.ready()
            has_every_core = loaded.device == "cpu" and loaded.threads >= logical_cores()
            request = replace(asking(loaded) if callable(asking) else asking, reports_reading=True)
            events = engine.generate(request, cancel=cancel)
            return _in_bursts(
                stop_loops(events, cancel) if stops_loops else events, _SPARING_GAP_S * has_every_core
            )

        self._has_text, self._reading, self._starts = False, "", self._starts + 1
        self._report("Waiting for the model…")
        self._slot.start("model", task, on_events=self._take)

    def stop(self) -> None:
        """The run ends in good order, with the text so far."""
        self._slot.stop()

    def drop(self) -> None:
        """Stop, and hear no more of it."""
        if self.is_running:
            self._slot.drop()
            self._report("")

    def _take(self, bursts: list[list[Event]]) -> None:
        events = [event for burst in bursts for event in burst]
        starts, gained = self._starts, defaultdict[int, str](str)

        def is_current() -> bool:  # A slot may have dropped this run, or started another.
            return self.is_running and self._starts == starts

        for event in events:
            if isinstance(event, Started):
                if cause := event.not_streamed_because:  # No text would come to replace "Reading".
                    self._report(f"{cause} is under way; the text appears when it ends…")
                else:
                    self._reading = f"Reading {tokens(len(event.prompt.ids))}…"
                    self._report(self._reading)
                self.started.emit(event)
            elif isinstance(event, Reading) and self._reading:
                self._report(f"{self._reading} {event.done / event.total:.0%}")
            elif isinstance(event, Text):
                gained[event.result] += event.text
        if gained and not self._has_text:
            self._has_text = True
            self._report("Writing…")
        for result, text in gained.items():
            if is_current():
                self.text.emit(result, text)
        if isinstance(last := events[-1], Finished) and is_current():
            self._slot.drop(let_finish=True)
            self._workbench.options.last_seed = last.run.options["seed"]
            self._report(describe(last.run))
            self.finished.emit(last.run)
            self.ended.emit()

    def _fail(self, error: WordlatheError) -> None:
        self._report("")
        self.failed.emit(error)
        self.ended.emit()

    def _end_unbegun(self) -> None:
        self._report("Stopped by you")
        self.ended.emit()

    def _report(self, status: str) -> None:
        self.status = status
        if self.shows_status:
            self._workbench.status.emit(status)


def tokens(count: int) -> str:
    return f"{count:,} token{'s' * (count != 1)}"


def _in_bursts(events: Iterable[Event], gap_s: float) -> Generator[list[Event]]:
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
        facts.append(f"First token {timings.first_token_s:.2f} s")
    if speed := timings.tokens_per_s:
        facts.append(f"{speed:.{0 if speed >= 10 else 1}f} tokens/s")
    facts.append(tokens(sum(len(output.new_ids) for output in run.outputs)))
    facts += dict.fromkeys(STOP_REASONS[output.stop_reason] for output in run.outputs)
    if len(run.outputs) == 1 and (score := run.outputs[0].score) is not None:
        facts.append(f"score {score:.3f}")
    if not is_greedy(run.options):
        facts.append(f"seed {run.options['seed']}")
    return " · ".join(facts)
