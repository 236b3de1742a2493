"""The server in a thread of this process, on a free loopback port."""

import contextlib
import threading
import time
from types import SimpleNamespace

import httpx2
import openai

from wordlathe_app.server.serving import ServerSetup, serve
from wordlathe_engine.progress import Cancel
from wordlathe_engine.scheduler import Scheduler

KEY = "wl-test-key"


def client_for(url, key=KEY):
    """It ignores this computer's proxies, and never tries again."""
    return openai.OpenAI(base_url=url, api_key=key, max_retries=0, http_client=httpx2.Client(trust_env=False))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@contextlib.contextmanager
def running_server(engine, **setup):
    scheduler, cancel, exchanges = Scheduler(engine), Cancel(), []
    events = serve(scheduler, ServerSetup(lambda: KEY, port=0, **setup), cancel)
    url = next(events).url
    thread = threading.Thread(target=lambda: [exchanges.append(event) for event in events])
    thread.start()
    headers = {"Authorization": f"Bearer {KEY}"}
    try:
        with client_for(url) as client, httpx2.Client(base_url=url, headers=headers, trust_env=False) as http:
            http.timeout = 60
            yield SimpleNamespace(
                url=url, client=client, http=http, scheduler=scheduler, exchanges=exchanges, stop=cancel.set
            )
    finally:
        cancel.set()
        thread.join()
