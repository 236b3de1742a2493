"""Running a task's remote calls across the runners, with progress and a Stop that takes effect at once."""

from collections.abc import Generator, Iterable
from contextlib import closing
from functools import partial
from typing import Any

from wordlathe_engine.errors import Cancelled
from wordlathe_engine.progress import Cancel
from wordlathe_engine.runner.pool import Pool
from wordlathe_engine.runner.protocol import RemoteCall
from wordlathe_engine.runner.runner import Runner


def run_remote_calls(
    pool: Pool, remote_calls: Iterable[RemoteCall], cancel: Cancel, is_long: bool = False
) -> Generator[tuple[int, Any]]:
    """Each call's number and result, in the order that they finish."""

    def ask(number: int, remote_call: RemoteCall, runner: Runner) -> Generator[tuple[int, Any] | None]:
        with closing(runner.ask(remote_call)) as asking:
            while not cancel.is_set():
                try:
                    yield next(asking)
                except StopIteration as end:
                    yield number, end.value
                    return
        raise Cancelled

    return pool.spread(
        (partial(ask, number, remote_call) for number, remote_call in enumerate(remote_calls)), is_long
    )
