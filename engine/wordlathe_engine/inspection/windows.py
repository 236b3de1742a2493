"""Covering a long sequence with windows, so that every token is scored exactly once."""

from collections.abc import Iterator
from typing import NamedTuple


class Window(NamedTuple):
    start: int
    first_scored: int
    """The tokens before this one are only context."""
    end: int


def plan_windows(length: int, first_scored: int, capacity: int, stride: int) -> Iterator[Window]:
    """Each window holds up to `capacity` tokens, and after the first scores up to `stride` new ones."""
    stride = max(1, min(stride, capacity - 1))
    while first_scored < length:
        end = min(length, max(capacity, first_scored + stride))
        yield Window(max(0, end - capacity), first_scored, end)
        first_scored = end
