"""Ending a generation whose text repeats itself without end."""

from collections import defaultdict, deque
from collections.abc import Generator, Iterable
from dataclasses import replace

from wordlathe_engine.progress import Cancel
from wordlathe_engine.tasks.events import Event, Finished, Text
from wordlathe_engine.text.loops import LoopWatch

_RECENT_EVENTS = 200


def stop_loops(events: Iterable[Event], cancel: Cancel) -> Generator[Event]:
    """For the events of one request. It is cancelled once every result that still grows is in a loop."""
    watches, recent = defaultdict[int, LoopWatch](LoopWatch), deque[int](maxlen=_RECENT_EVENTS)
    is_stopped = False
    for event in events:
        if isinstance(event, Text) and not cancel.is_set():
            recent.append(event.result)
            if watches[event.result].push(event.text) and all(watches[each].is_looping for each in recent):
                is_stopped = True
                cancel.set()
        elif isinstance(event, Finished) and is_stopped:
            outputs = [
                replace(output, stop_reason="loop") if output.stop_reason == "cancelled" else output
                for output in event.run.outputs
            ]
            event = replace(event, run=replace(event.run, outputs=outputs))
        yield event
