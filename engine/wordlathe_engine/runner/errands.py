"""Running a task's errands across the runners, with progress and a Stop that takes effect at once."""

from collections.abc import Generator, Iterable
from contextlib import closing
from functools import partial
from typing import Any

from wordlathe_engine.errors import Cancelled
from wordlathe_engine.progress import Cancel
from wordlathe_engine.runner.pool import Pool
from wordlathe_engine.runner.protocol import Errand
from wordlathe_engine.runner.runner import Runner


def run_errands(
    pool: Pool, errands: Iterable[Errand], cancel: Cancel, is_long: bool = False
) -> Generator[tuple[int, Any], None, None]:
    """Each errand's number and result, in the order that they finish."""

    def ask(number: int, errand: Errand, runner: Runner) -> Generator[tuple[int, Any] | None, None, None]:
        with closing(runner.ask(errand)) as asking:
            while not cancel.is_set():
                try:
                    yield next(asking)
                except StopIteration as end:
                    yield number, end.value
                    return
        raise Cancelled

    return pool.spread((partial(ask, number, errand) for number, errand in enumerate(errands)), is_long)
