"""The HTTP side: routes, the checks before them, and carrying a worker's reply to its client."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from wordlathe_app.server import access, limits
from wordlathe_app.server.errors import ApiError, as_api_error
from wordlathe_app.server.offers import Offer, Offers
from wordlathe_app.server.served_request import ServedRequest
from wordlathe_app.server.workers import Outgoing, Workers
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.progress import Cancel

_SERVED = "/v1/models, /v1/chat/completions and /v1/completions"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


def make_app(
    workers: Workers,
    offers: Offers,
    host: str,
    key: Callable[[], str],
    report: Callable[[ServedRequest], object],
) -> ASGIApp:
    started = int(time.time())

    def describe(offer: Offer) -> dict[str, object]:
        return {"id": offer.id, "object": "model", "created": started, "owned_by": "wordlathe"}

    def models(_: Request) -> Response:
        return JSONResponse({"object": "list", "data": [describe(offer) for offer in offers.all()]})

    def model(request: Request) -> Response:
        return JSONResponse(describe(offers.find(request.path_params["id"])))

    async def complete(request: Request, is_chat: bool) -> Response:
        workers.check_room()
        try:
            data = await _read(request)
        except ClientDisconnect:
            return Response(status_code=400)
        outbox, loop = asyncio.Queue[Outgoing](), asyncio.get_running_loop()

        def post(part: Outgoing) -> None:
            loop.call_soon_threadsafe(outbox.put_nowait, part)

        return _Relay(outbox, workers.start(request.scope["path"], is_chat, data, post))

    async def refuse(request: Request, error: Exception) -> Response:
        path = request.scope["path"]
        if isinstance(error, HTTPException):
            cause = f"There is no {request.method} {path!r:.100}. This server has {_SERVED}."
            error = ApiError(cause, status=error.status_code, code="unknown_url")
        failure = as_api_error(error)
        report(ServedRequest(path[:100], failure.status, failure.message))
        return JSONResponse(failure.body, failure.status, _HEADERS.get(failure.status))

    routes = Starlette(
        routes=[
            Route("/v1/models", models),
            Route("/v1/models/{id:path}", model),
            Route("/v1/chat/completions", partial(complete, is_chat=True), methods=["POST"]),
            Route("/v1/completions", partial(complete, is_chat=False), methods=["POST"]),
        ],
        exception_handlers=dict.fromkeys((ApiError, WordlatheError, HTTPException), refuse),
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        respond: ASGIApp = routes
        try:
            access.check_host(headers.get("host", ""), host)
            access.check_key(headers.get("authorization", ""), key())
        except ApiError as error:
            respond = await refuse(Request(scope), error)
        await respond(scope, receive, send)

    return guarded


async def _read(request: Request) -> bytes:
    data, declared = bytearray(), int(request.headers.get("content-length", 0))
    if declared <= limits.BODY_BYTES:
        async for chunk in request.stream():
            data += chunk
            if len(data) > limits.BODY_BYTES:
                break
        else:
            return bytes(data)
    message = f"The request is larger than the limit of {limits.BODY_BYTES / 1e6:g} MB."
    raise ApiError(message, status=413, code="request_too_large")


class _Relay(Response):
    """Its status and type are those of the worker's first word. A client that leaves cancels the worker."""

    def __init__(self, outbox: asyncio.Queue[Outgoing], cancel: Cancel) -> None:
        super().__init__()
        self._outbox, self._cancel = outbox, cancel

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        watcher = asyncio.create_task(self._watch(receive))
        try:
            part = await self._outbox.get()
            if not part.is_event:
                await Response(part.data, part.status, media_type="application/json")(scope, receive, send)
                return
            headers = [
                (b"content-type", b"text/event-stream; charset=utf-8"),
                (b"cache-control", b"no-store"),
            ]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            while True:
                await send({"type": "http.response.body", "body": part.data, "more_body": not part.is_last})
                if part.is_last:
                    return
                part = await self._outbox.get()
        finally:
            watcher.cancel()
            self._cancel.set()

    async def _watch(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self._cancel.set()
