"""The peak memory of all our processes, beside the back end's own estimate for the runner."""

import os
import threading
from contextlib import contextmanager

from side_by_side import prose_of, resident_mb, run_parts

from wordlathe_engine import Engine, Request, finish


@contextmanager
def watching(title):
    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(0.02):
            peak[0] = max(peak[0], resident_mb(os.getpid()))

    (thread := threading.Thread(target=watch)).start()
    yield
    done.set()
    thread.join()
    print(f"{title}: {peak[0]:,.0f} MB", flush=True)


def measure(arguments, tokens):
    with Engine() as engine:
        with watching("loading"):
            finish(engine.load(arguments.model))
        estimate = engine.pool.main.backend.peak_bytes(tokens + 32) / 1e6
        with watching(f"{tokens:,} tokens (estimate for the runner: {estimate:,.0f} MB)"):
            engine.run(Request(prose_of(engine, tokens), {"max_length": 32, "min_length": 32}))


def short_prompt(arguments):
    measure(arguments, 32)


def long_prompt(arguments):
    measure(arguments, 8000)


if __name__ == "__main__":
    run_parts(__doc__, short_prompt, long_prompt)
