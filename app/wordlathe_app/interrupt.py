"""Ctrl+C, a request to terminate, and a terminal that closes."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wordlathe_engine.progress import Cancel

_HANG_UP = getattr(signal, "SIGHUP", None)
# One event can bring two signals at once: to the process, and to its group.
_INSISTING_AFTER_S = 2
_received: list[int] = []


def heeded_signals() -> list[int]:
    """Under nohup, a hang-up stays ignored."""
    hang_up = [_HANG_UP] if _HANG_UP and signal.getsignal(_HANG_UP) != signal.SIG_IGN else []
    return [signal.SIGINT, signal.SIGTERM, *hang_up]


def stopped_status() -> int:
    """As a shell reports a process that the signal ended."""
    return 128 + (_received.pop() if _received else signal.SIGINT)


@contextmanager
def signals_as_interrupt() -> Iterator[None]:
    """Every such signal unwinds the stack as Ctrl+C does, so that files and child processes are tidied."""

    def interrupt() -> None:
        raise KeyboardInterrupt

    with _handling(interrupt):
        yield


@contextmanager
def interrupt_as_cancel() -> Iterator[Cancel]:
    """A signal ends the task in good order, so that the text so far is printed and recorded.

    Another, some seconds later, ends it at once.
    """
    cancel, first = Cancel(), 0.0

    def stop() -> None:
        nonlocal first
        if not first:
            first = time.monotonic()
            cancel.set()
        elif time.monotonic() - first > _INSISTING_AFTER_S:
            raise KeyboardInterrupt

    with _handling(stop):
        yield cancel


@contextmanager
def _handling(action: Callable[[], None]) -> Iterator[None]:
    terminals = [stream.fileno() for stream in (sys.stdout, sys.stderr) if stream and stream.isatty()]

    def handle(number: int, _: object) -> None:
        _received[:] = [number]
        for terminal in terminals if number == _HANG_UP else ():  # It is gone, and writing to it would fail.
            os.dup2(os.open(os.devnull, os.O_WRONLY), terminal)
        action()

    previous = {number: signal.signal(number, handle) for number in heeded_signals()}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
