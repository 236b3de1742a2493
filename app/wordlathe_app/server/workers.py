"""Each request's own thread. The event loop only carries bytes, so one request never holds up another."""

import threading
import time
import traceback
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import msgspec

from wordlathe_app.server import limits
from wordlathe_app.server.completion import Completion
from wordlathe_app.server.errors import ApiError, as_api_error
from wordlathe_app.server.offers import Offers
from wordlathe_app.server.served_request import DISCONNECTED, ServedRequest
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.options import Values
from wordlathe_engine.progress import Cancel
from wordlathe_engine.scheduler import Scheduler


class Outgoing(NamedTuple):
    """A whole reply, or one event of a stream."""

    data: bytes
    status: int = 200
    is_event: bool = False
    is_last: bool = True


class Workers:
    def __init__(
        self,
        scheduler: Scheduler,
        offers: Offers,
        settings: Callable[[str], Values | None],
        report: Callable[[ServedRequest], object],
    ) -> None:
        self._scheduler, self._offers, self._settings, self._report = scheduler, offers, settings, report
        self._lock = threading.Lock()
        self._running: dict[Cancel, threading.Thread] = {}
        self._is_stopping = False

    def check_room(self) -> None:
        if self._is_stopping:
            raise as_api_error(Cancelled())
        if len(self._running) >= limits.REQUESTS:
            message = f"{limits.REQUESTS} requests are running or waiting already. Try again shortly."
            raise ApiError(message, status=429, code="rate_limit_exceeded")

    def start(self, path: str, is_chat: bool, data: bytes, send: Callable[[Outgoing], object]) -> Cancel:
        """Set what it returns when the client leaves."""
        cancel = Cancel()
        thread = threading.Thread(
            target=self._work, args=(ServedRequest(path), is_chat, data, send, cancel), name="server request"
        )
        with self._lock:
            self.check_room()
            self._running[cancel] = thread
            thread.start()
        return cancel

    def stop(self) -> None:
        """End every request, each with an error for its client, and wait for them."""
        with self._lock:
            self._is_stopping, running = True, dict(self._running)
        for cancel in running:
            cancel.set()
        for thread in running.values():
            thread.join()

    def _work(
        self,
        exchange: ServedRequest,
        is_chat: bool,
        data: bytes,
        send: Callable[[Outgoing], object],
        cancel: Cancel,
    ) -> None:
        completion, has_streamed, began = None, False, time.monotonic()
        try:
            completion = Completion(data, is_chat, self._offers)
            exchange = replace(exchange, model=completion.offer.id, prompt=completion.requests[0].prompt)
            self._report(exchange)
            model = completion.offer.model
            chunks = self._scheduler.run(
                lambda: completion.chunks(self._scheduler.engine, cancel),
                owner=self,
                cancel=cancel,
                model=model,
                settings=self._settings(model),
            )
            with closing(chunks):
                for chunk in chunks:
                    if completion.streams and isinstance(chunk, dict):
                        has_streamed = True
                        send(_event(msgspec.json.encode(chunk), is_last=False))
            last = _event(b"[DONE]") if has_streamed else Outgoing(msgspec.json.encode(completion.whole()))
            exchange = replace(exchange, status=200)
        except Exception as error:
            if not isinstance(error, ApiError | WordlatheError):
                traceback.print_exc()
            failure = as_api_error(error)
            body = msgspec.json.encode(failure.body)
            last = _event(body) if has_streamed else Outgoing(body, failure.status)
            if isinstance(error, Cancelled) and not self._is_stopping:
                exchange = replace(exchange, status=DISCONNECTED)
            else:
                exchange = replace(exchange, status=failure.status, error=failure.message)
        self._report(_with_results(exchange, completion, time.monotonic() - began))
        with self._lock:
            send(last)
            del self._running[cancel]


def _event(data: bytes, is_last: bool = True) -> Outgoing:
    return Outgoing(b"data: " + data + b"\n\n", is_event=True, is_last=is_last)


def _with_results(exchange: ServedRequest, completion: Completion | None, seconds: float) -> ServedRequest:
    if completion is None:
        return exchange
    usage = completion.usage()
    return replace(
        exchange,
        prompt=completion.requests[0].prompt,
        run=completion.runs.get(0),
        prompt_tokens=usage["prompt_tokens"],
        new_tokens=usage["completion_tokens"],
        seconds=seconds,
    )
