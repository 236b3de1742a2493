"""Starting a child process and talking to it."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping
from typing import IO, Any

from wordlathe_engine.child.link import Greeting, Link, Returned, call_once
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.progress import Cancel, Work

# A frozen program has no `-m`: its entry point calls `link.serve` when this is its first argument.
CHILD_FLAG = "--wordlathe-child"
POLL_S = 0.02
_CLOSED = object()


class ChildDied(WordlatheError):
    """The process ended without an answer."""


class Child:
    """A process running `main(link)`, which must be a module-level function. It dies with its parent."""

    def __init__(self, main: Callable[[Link], None], environment: Mapping[str, str] | None = None) -> None:
        frozen = getattr(sys, "frozen", False)
        arguments = [CHILD_FLAG] if frozen else ["-P", "-m", "wordlathe_engine.child"]
        self._process = subprocess.Popen(
            [sys.executable, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **(environment or {})},
            start_new_session=True,  # Ctrl+C is the parent's to handle.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.pid = self._process.pid
        """Corrected once the child answers: a Windows virtual environment starts it through a redirector."""
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.route: Callable[[Any], None] = self._inbox.put
        """Takes each message, on the reader's thread. If it is replaced, `receive` tells only of the end."""
        self._last_words: deque[bytes] = deque(maxlen=20)
        self._readers = [
            threading.Thread(target=read, args=(stream,), name="child reader", daemon=True)
            for read, stream in (
                (self._read_messages, self._process.stdout),
                (self._read_errors, self._process.stderr),
            )
        ]
        for reader in self._readers:
            reader.start()
        self.send(main)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, message: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # The next `receive` reports the death.
            self._process.stdin.write(pickle.dumps(message))
            self._process.stdin.flush()

    def receive(self, timeout: float = POLL_S) -> Any:
        """The next message, or None if none came in time. Raises an error that the child sent."""
        try:
            message = self._inbox.get(timeout=timeout)
        except queue.Empty:
            return None
        if message is _CLOSED:
            self._inbox.put(_CLOSED)
            raise self._cause_of_death()
        if isinstance(message, WordlatheError):
            raise message
        return message

    def kill(self) -> None:
        """End the process and wait until it has let go of its files."""
        self._process.kill()
        self._process.wait()
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        for reader in self._readers:
            reader.join(timeout=1)

    def _read_messages(self, stream: IO[bytes]) -> None:
        try:
            with stream, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    if isinstance(message := pickle.load(stream), Greeting):
                        self.pid = message.pid
                    else:
                        self.route(message)
        finally:
            self._inbox.put(_CLOSED)

    def _read_errors(self, stream: IO[bytes]) -> None:
        with stream:
            self._last_words.extend(line for line in stream if line.strip())

    def _cause_of_death(self) -> ChildDied:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=1)
        self.kill()
        detail = f": {self._last_words[-1].decode(errors='replace').strip()}" if self._last_words else ""
        return ChildDied(
            f"A background process ended unexpectedly (status {self._process.returncode}){detail}.",
            "Try again. If it happens again, close other programs to free memory or choose a smaller model.",
        )


def run_in_child[T](
    function: Callable[..., T],
    *arguments: object,
    cancel: Cancel,
    environment: Mapping[str, str] | None = None,
) -> Work[T]:
    """Call `function(*arguments, report=...)` in a new process, yielding what it reports.

    Cancelling kills the process, so the function must leave nothing that looks finished when it is not.
    """
    child = Child(call_once, environment)
    try:
        child.send((function, arguments))
        while not cancel.is_set():
            message = child.receive()
            if isinstance(message, Returned):
                result: T = message.value
                return result
            if message is not None:
                yield message
        raise Cancelled
    finally:
        child.kill()
