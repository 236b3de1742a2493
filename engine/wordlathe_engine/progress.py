"""How long work reports on itself and is stopped."""

import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Progress:
    """`total` is 0 when the amount of work is unknown."""

    stage: str
    done: int = 0
    total: int = 0
    unit: Literal["bytes", "steps"] = "steps"


LOADING = Progress("Loading")

Cancel = threading.Event
type Report = Callable[[Progress], None]
type Work[T] = Generator[Progress, None, T]


def finish[T](work: Generator[object, None, T]) -> T:
    """Run `work` to its end, ignoring what it yields, and return its result."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            result: T = end.value
            return result
