"""Ctrl+C."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from wordlathe_engine.progress import Cancel


@contextmanager
def interrupt_as_cancel() -> Iterator[Cancel]:
    """Ctrl+C ends the task in good order, so that the text so far is printed and recorded."""
    cancel = Cancel()
    previous = signal.signal(signal.SIGINT, lambda *_: cancel.set())
    try:
        yield cancel
    finally:
        signal.signal(signal.SIGINT, previous)
