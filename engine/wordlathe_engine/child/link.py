"""The child's end of the pipe."""

import os
import pickle
import queue
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from wordlathe_engine.errors import WordlatheError


@dataclass(frozen=True)
class Returned:
    value: Any


@dataclass(frozen=True)
class Greeting:
    pid: int


class Link:
    """Messages to and from the parent. The process ends when the parent's end closes."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # A library's stray print must not land in the pipe.
        # On Windows, importing NumPy hangs while another thread waits on standard input's pipe.
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._sending = threading.Lock()

    def receive(self) -> Any:
        return self._inbox.get()

    def has_message(self) -> bool:
        return not self._inbox.empty()

    def send(self, message: object) -> None:
        data = pickle.dumps(message)
        with self._sending:
            try:
                self._output.write(data)
                self._output.flush()
            except OSError:
                os._exit(0)

    def run(self) -> None:
        self.send(Greeting(os.getpid()))
        main: Callable[[Link], None] = pickle.load(self._input)
        threading.Thread(target=self._listen, daemon=True).start()
        main(self)

    def _listen(self) -> None:
        try:
            while True:
                self._inbox.put(pickle.load(self._input))
        except EOFError, OSError:
            os._exit(0)
        except BaseException:
            _crash()


def serve() -> NoReturn:
    """The child's whole life. It skips interpreter shutdown, where CTranslate2 sometimes aborts."""
    try:
        Link().run()
    except BaseException:
        _crash()
    os._exit(0)


def call_once(link: Link) -> None:
    function, arguments = link.receive()
    try:
        link.send(Returned(function(*arguments, report=link.send)))
    except WordlatheError as error:
        link.send(error)


def _crash() -> NoReturn:
    os.write(2, traceback.format_exc().encode(errors="replace"))
    os._exit(1)
