"""What the parent and the runner say to each other, around a back end's own messages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple


class Envelope(NamedTuple):
    """Each piece of work has a number, which every message about it carries."""

    number: int
    content: Any


@dataclass(frozen=True)
class RemoteCall:
    """Any use of the model besides generating: `function(native_model, *arguments)`.

    The function lives at the top level of a module, and its result comes back as `Returned`. If it is a
    generator, it can be stopped, and lets other work run, wherever it yields.
    """

    function: Callable[..., object]
    arguments: tuple[object, ...] = ()


@dataclass(frozen=True)
class StopStringChecked:
    row: int
    result: int
    is_found: bool


@dataclass(frozen=True)
class Stop:
    """End every row at its next step."""
