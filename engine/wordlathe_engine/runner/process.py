"""The child's side of a runner: its main loop. A back end's library is imported only here."""

import traceback
from collections import deque
from collections.abc import Generator
from typing import Any

from wordlathe_engine.backends.choice import BACKENDS
from wordlathe_engine.backends.interface import Done, NativeModel
from wordlathe_engine.child.link import Link, Returned
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.runner.protocol import Envelope, RemoteCall, Stop, StopStringChecked


def serve_model(link: Link) -> None:
    backend = BACKENDS[link.receive()]
    backend.preload()  # The model may not be known yet.
    number, load = link.receive()
    try:
        model = backend.open(load)
    except WordlatheError as error:
        link.send(Envelope(number, error))
        return
    link.send(Envelope(number, model.loaded))
    _Server(link, model).run()


class _Server:
    def __init__(self, link: Link, model: NativeModel) -> None:
        self.link, self._model = link, model
        self.channels: dict[int, _Channel] = {}
        self._waiting: deque[tuple[Any, _Channel]] = deque()
        self._remote_calls: deque[tuple[Generator[None, None, Any], _Channel]] = deque()

    def run(self) -> None:
        is_busy = False
        while True:
            self.listen(wait=not (is_busy or self._waiting or self._remote_calls))
            while self._waiting:
                self._attend(*self._waiting.popleft())
            if self._remote_calls:
                self._attend(*self._remote_calls.popleft())
            is_busy = self._model.advance()

    def listen(self, wait: bool) -> None:
        while wait or self.link.has_message():
            wait, (number, content) = False, self.link.receive()
            if not isinstance(content, Stop | StopStringChecked):
                self.channels[number] = channel = _Channel(self, number)
                self._waiting.append((content, channel))
            elif number in self.channels:  # Otherwise the work ended before this came.
                self.channels[number].hear(content)

    def _attend(self, work: Any, channel: _Channel) -> None:
        try:
            if isinstance(work, RemoteCall):
                work = work.function(self._model, *work.arguments)
                if not isinstance(work, Generator):
                    channel.send(Returned(work))
                    return
            if not isinstance(work, Generator):
                self._model.start(work, channel)
            elif channel.is_stopped:
                raise Cancelled
            else:
                next(work)
                self._remote_calls.append((work, channel))
        except StopIteration as end:
            channel.send(Returned(end.value))
        except WordlatheError as error:
            channel.send(error)
        except Exception as error:
            traceback.print_exc()
            channel.send(self._model.explain(error))


class _Channel:
    def __init__(self, server: _Server, number: int) -> None:
        self._server, self._number = server, number
        self._unread_answers = 0
        self.is_stopped = False
        self.ended_results: set[tuple[int, int]] = set()

    def send(self, message: object) -> None:
        if isinstance(message, Done | Returned | WordlatheError):
            del self._server.channels[self._number]
        self._server.link.send(Envelope(self._number, message))

    def listen(self, wait: bool = False) -> None:
        self._server.listen(wait=False)
        while wait and not (self._unread_answers or self.is_stopped):
            self._server.listen(wait=True)
        self._unread_answers = 0

    def hear(self, message: Stop | StopStringChecked) -> None:
        self._unread_answers += 1
        if isinstance(message, Stop):
            self.is_stopped = True
        elif message.is_found:
            self.ended_results.add((message.row, message.result))
