"""The parent's side of a runner: a handle that outlives crashes and restarts of the process."""

import itertools
import queue
import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from wordlathe_engine.backends.choice import BACKENDS
from wordlathe_engine.backends.interface import Call, Done, Load, Loaded, Step
from wordlathe_engine.child import Child, ChildDied
from wordlathe_engine.child.link import Returned
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.runner.launch import launch
from wordlathe_engine.runner.protocol import Envelope, RemoteCall, Stop, StopStringChecked

_GRACE_S = 0.05
_POLL_S = 0.01
# Each time this process wakes it holds up the model's threads, and while tokens come they wake it anyway.
_STREAM_POLL_S = 0.05


@dataclass(eq=False)
class Exchange:
    """One piece of work, from its sending to its last message."""

    child: Child
    number: int
    work: Any
    inbox: queue.SimpleQueue[Any] = field(default_factory=queue.SimpleQueue)
    ended: threading.Event = field(default_factory=threading.Event)
    has_written: bool = False

    def say(self, message: Stop | StopStringChecked) -> None:
        self.child.send(Envelope(self.number, message))


class Runner:
    """Methods that wait yield None every few milliseconds, so the caller can give up or do other work.

    Several threads may use it at once if its back end is concurrent.
    """

    def __init__(self, load: Load, environment: Mapping[str, str]) -> None:
        self.backend = BACKENDS[load.backend](load)
        self.loaded: Loaded | None = None
        self._environment = environment
        self._child: Child | None = None
        self._lock = threading.RLock()
        self._numbers = itertools.count()
        self._open: dict[int, Exchange] = {}
        self._reading_ahead: Exchange | None = None
        self._load_error: WordlatheError | None = None
        self._is_spoiled = False

    @property
    def load(self) -> Load:
        return self.backend.load

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    def is_busy(self) -> bool:
        return bool(self._open) and self._child is not None and self._child.alive

    def settle(self, load: Load) -> None:
        """Use `load` from now on. It describes what is running already."""
        self.backend = BACKENDS[load.backend](load)

    def start(self) -> None:
        """Begin loading, unless the process is there already."""
        with self._lock:
            if self._child and (self._is_spoiled or not self._child.alive):
                self.close()
            if self._child is None:
                self._child = launch(self.load.backend, self._environment)
                self._child.route = self._route
                self._post(self.load)

    def close(self) -> None:
        with self._lock:
            if self._child:
                self._child.kill()
            self._child = self._load_error = None
            self._is_spoiled = False
            self._open.clear()
            self.backend.note(None)

    def ready(self, prompt: Sequence[int] = ()) -> Iterator[None]:
        """Wait until the model can take work. Earlier work is awaited only if it helps with `prompt`."""
        if self._reading_ahead and self.backend.is_concurrent:
            self._reading_ahead.say(Stop())  # What it has read stays.
            self._reading_ahead = None
        if self._is_in_the_way(prompt, _GRACE_S):
            self.close()
        if not any(isinstance(each.work, Load) for each in self._awaited()) and not self._load_error:
            self.start()
        while (awaited := self._awaited()) or self._load_error:
            if error := self._load_error:
                self.close()
                raise error
            if not awaited[0].ended.wait(_POLL_S):
                try:
                    self._check(awaited[0])
                except ChildDied:
                    if isinstance(awaited[0].work, Load):
                        raise
            if not self._load_error and not any(isinstance(each.work, Load) for each in self._awaited()):
                self.start()  # Work that nobody waits for may have failed. That is not this request's loss.
            yield None

    def send(self, work: Call | RemoteCall) -> Exchange:
        """Exhaust `ready` first."""
        with self._lock:
            self.start()
            return self._post(work)

    def replies(self, exchange: Exchange) -> Generator[Any]:
        """Closing the generator early abandons the work."""
        try:
            while True:
                is_patient = exchange.has_written and not exchange.work.lockstep
                try:
                    message = exchange.inbox.get(timeout=_STREAM_POLL_S if is_patient else _POLL_S)
                except queue.Empty:
                    self._check(exchange)
                    message = None
                if isinstance(message, WordlatheError):
                    if self._is_spoiled:
                        self.close()
                    raise message
                yield message
                if isinstance(message, Done | Returned):
                    return
        finally:
            if exchange.number in self._open:
                self._abandon(exchange)

    def ask(self, remote_call: RemoteCall) -> Generator[None, None, Any]:
        yield from self.ready()
        replies = self.replies(self.send(remote_call))
        try:
            while (message := next(replies)) is None:
                yield None
        finally:
            replies.close()
        return message.value

    def prepare(self, ids: list[int]) -> None:
        """Have the runner read `ids` in the background, if that is worth it."""
        self.start()
        backend = self.backend
        if backend.must_restart_to_read(ids) or (backend.read_ahead(ids) and self._is_in_the_way(ids, 0)):
            self.close()
            self.start()
        if self._reading_ahead and backend.is_concurrent:
            self._reading_ahead.say(Stop())
        if all(isinstance(each.work, Load) for each in self._awaited()) and (call := backend.read_ahead(ids)):
            self._reading_ahead = self.send(call)

    def _awaited(self) -> list[Exchange]:
        """What has to end before new work can begin."""
        exchanges = list(self._open.values())
        return [each for each in exchanges if isinstance(each.work, Load) or not self.backend.is_concurrent]

    def _post(self, work: Load | Call | RemoteCall) -> Exchange:
        assert self._child
        exchange = Exchange(self._child, next(self._numbers), work)
        self._open[exchange.number] = exchange
        if not isinstance(work, Load | RemoteCall):
            self.backend.note(work)
        self._child.send(Envelope(exchange.number, work))
        return exchange

    def _route(self, envelope: Envelope) -> None:
        """On the thread that reads the pipe."""
        number, message = envelope
        if (exchange := self._open.get(number)) is None:
            return
        if isinstance(message, Step):
            exchange.has_written = True
        elif isinstance(message, Loaded):
            self.loaded = message
        elif isinstance(message, Done):
            self.backend.note(message)
        elif isinstance(message, WordlatheError):
            if isinstance(exchange.work, Load):
                self._load_error = message
            # After any failure the cache's content is unknown, and a GPU may be left in a bad state.
            self._is_spoiled = not self.backend.is_concurrent
        if isinstance(message, Done | Returned | Loaded | WordlatheError):
            self._open.pop(number, None)
            exchange.ended.set()
        exchange.inbox.put(message)

    def _check(self, exchange: Exchange) -> None:
        """Raises if the process has ended with nothing more to say of this work."""
        try:
            exchange.child.receive(0)
        except ChildDied as death:
            if exchange.inbox.empty() or not (exchange.ended.is_set() or isinstance(exchange.work, Load)):
                with self._lock:
                    if self._child is exchange.child:
                        self.close()
                raise ChildDied(death.cause.replace("A background", "The model's"), death.next_step) from None

    def _is_in_the_way(self, prompt: Sequence[int] | None, patience_s: float) -> bool:
        """Whether work that cannot be stopped, and that nobody wants, would hold up `prompt`."""
        last = next(reversed(self._awaited()), None)
        if last is None or isinstance(last.work, Load) or last.ended.wait(patience_s):
            return False
        # A remote call on a large model may have minutes to go.
        return isinstance(last.work, RemoteCall) or self.backend.is_in_the_way(
            last.work, last.has_written, prompt
        )

    def _abandon(self, exchange: Exchange) -> None:
        exchange.say(Stop())
        if self._is_in_the_way(None, _GRACE_S):
            self.close()
            self.start()
