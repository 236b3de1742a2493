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
    at_work: set[Runner] = set()

    def ask(number: int, errand: Errand, runner: Runner) -> Generator[tuple[int, Any] | None, None, None]:
        for _ in runner.ready():
            if cancel.is_set():
                raise Cancelled
            yield None
        asking = runner.ask(errand)
        while not cancel.is_set():
            at_work.add(runner)
            try:
                yield next(asking)
            except StopIteration as end:
                at_work.remove(runner)
                yield number, end.value
                return
        raise Cancelled

    try:
        jobs = (partial(ask, number, errand) for number, errand in enumerate(errands))
        with closing(pool.spread(jobs, is_long)) as results:
            yield from results
    finally:
        # An errand cannot be interrupted, and on a large model it may have minutes to go.
        for runner in at_work.intersection(pool.runners):
            runner.close()
            runner.start()
