"""Running the server, as a task like any other: it yields events until it is cancelled."""

import contextlib
import queue
import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass

from wordlathe_app.server import access, limits
from wordlathe_app.server.served_request import ServedRequest
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.options import Values
from wordlathe_engine.progress import Cancel
from wordlathe_engine.scheduler import Scheduler

_POLL_S = 0.05
_LAST_WORDS_S = 1


@dataclass(frozen=True)
class ServerSetup:
    """Any thread may call the functions, and their answers may change while the server runs."""

    key: Callable[[], str]
    host: str = access.LOOPBACK
    port: int = access.DEFAULT_PORT
    default_model: str = ""
    """For a request that names none, and a preset that has none."""
    load_settings: Callable[[str], Values | None] = lambda _: None
    """For the model of this name. With None, it stays as it is loaded, or gets the defaults."""


@dataclass(frozen=True)
class Listening:
    url: str


def serve(scheduler: Scheduler, setup: ServerSetup, cancel: Cancel) -> Generator[Listening | ServedRequest]:
    import uvicorn

    from wordlathe_app.server.endpoints import make_app
    from wordlathe_app.server.offers import Offers
    from wordlathe_app.server.workers import Workers

    reports = queue.SimpleQueue[ServedRequest]()
    offers = Offers(scheduler.engine.library, setup.default_model)
    workers = Workers(scheduler, offers, setup.load_settings, reports.put)
    config = uvicorn.Config(
        make_app(workers, offers, setup.host, setup.key, reports.put),
        loop="asyncio",
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=limits.CONNECTIONS,
        timeout_keep_alive=60,
        timeout_graceful_shutdown=_LAST_WORDS_S,
    )
    server = uvicorn.Server(config)
    with access.listen(setup.host, setup.port) as listener:
        url = access.base_url(setup.host, listener.getsockname()[1])
        thread = threading.Thread(target=server.run, args=([listener],), name="server")
        thread.start()
        try:
            yield Listening(url)
            while not cancel.is_set():
                if not thread.is_alive():
                    raise WordlatheError("The server stopped unexpectedly.", "Start it again.")
                with contextlib.suppress(queue.Empty):
                    yield reports.get(timeout=_POLL_S)
        finally:
            workers.stop()
            server.should_exit = True
            thread.join()
    while not reports.empty():
        yield reports.get()
