"""What every back end does, and the messages that pass between its two halves.

A `Backend` plans calls in the parent, and never imports its library there. Its `NativeModel` runs them in the
runner's process.
"""

import os
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.model import Model
from wordlathe_engine.sampling.request import Choice, Hypothesis, TokenRequest

if TYPE_CHECKING:
    from numpy import ndarray

type BackendName = Literal["step", "ctranslate2"]


class BackendUnusable(WordlatheError):
    """Another back end or device may still run the model."""


@dataclass(frozen=True)
class Load:
    model: Model
    backend: BackendName
    device: str
    device_index: int
    compute_type: str
    threads: int
    cache_bytes: int = 0
    memory_bytes: int = 0
    """What the model and its jobs may take of the device's memory, besides the cache. 0 is any amount."""


@dataclass(frozen=True)
class Loaded:
    device: str
    compute_type: str
    note: str = ""
    free_gpu_bytes: int = 0
    gpu_bytes: int = 0


class Call(Protocol):
    """A batch of requests, in a back end's own terms."""

    @property
    def lockstep(self) -> bool:
        """Whether it waits, after every token, to hear if that ended a stop string."""


@dataclass(frozen=True)
class Read:
    """So much of a row's prompt is read. The first says how much of it was known already."""

    row: int
    done: int
    total: int


@dataclass(frozen=True)
class Step:
    row: int
    result: int
    choice: Choice


@dataclass(frozen=True)
class Ended:
    row: int
    hypotheses: list[Hypothesis]


@dataclass(frozen=True)
class Done:
    cached_bytes: int = 0


class Channel(Protocol):
    """A running call's line to the parent."""

    is_stopped: bool
    ended_results: set[tuple[int, int]]
    """The rows and results that a stop string has ended."""

    def send(self, message: object) -> None: ...

    def listen(self, wait: bool = False) -> None:
        """Bring the two attributes up to date. `wait` is for a call in lockstep."""


class TokenWindow(NamedTuple):
    ids: list[int]
    wanted: Sequence[int]
    """The places in `ids` after which the next token's log-probabilities are wanted, in order."""


class NativeModel(Protocol):
    loaded: Loaded

    def start(self, call: Any, channel: Channel) -> None:
        """Run the call, or leave it to `advance`. Its last message is `Done`."""

    def advance(self) -> bool:
        """Do a little of what was started. False when there is nothing to do."""

    def explain(self, error: Exception) -> WordlatheError: ...

    def read(self, passages: Sequence[TokenWindow]) -> Iterator[tuple[int, ndarray]]:
        """For a decoder: a passage's number and its next wanted lines, in pieces that take little time."""

    def score(
        self, passages: Sequence[TokenWindow], source: list[int] | None
    ) -> Generator[None, None, list[list[float]]]:
        """The log-probability of the token that follows each wanted place. -1 is before the first."""


class Backend(ABC):
    """There is one for each runner."""

    name: ClassVar[BackendName]
    is_concurrent: ClassVar[bool]
    """Whether calls can join those that are running, and be stopped at any point."""

    def __init__(self, load: Load) -> None:
        self.load = load

    @staticmethod
    @abstractmethod
    def open(load: Load) -> NativeModel:
        """In the runner's process, after `preload`."""

    @staticmethod
    @abstractmethod
    def preload() -> None:
        """In the runner's process: import the library."""

    @abstractmethod
    def peak_bytes(self, tokens: int, width: int = 1) -> int:
        """The runner's memory, besides the cache, while it reads that many tokens for `width` beams."""

    @property
    @abstractmethod
    def cached_bytes(self) -> int: ...

    @abstractmethod
    def batches(self, requests: Sequence[TokenRequest]) -> list[list[int]]:
        """The requests' indices, grouped into calls."""

    @abstractmethod
    def call(self, requests: Sequence[TokenRequest]) -> Call:
        """For one of the batches."""

    def repeat(self, call: Call) -> Call:
        """An earlier call, fit for the runner as it is now."""
        return call

    @abstractmethod
    def read_ahead(self, ids: list[int]) -> Call | None:
        """A call that only reads the start of a coming prompt, if that is worth it."""

    def must_restart_to_read(self, ids: list[int]) -> bool:
        return False

    def is_in_the_way(self, call: Call, has_written: bool, prompt: Sequence[int] | None) -> bool:
        """Whether ending the process beats waiting for a call that nobody wants any more.

        `prompt` is the next one, or None when there is none yet.
        """
        return False

    @abstractmethod
    def note(self, event: Call | Done | None) -> None:
        """A call was sent, or is done. None says that the process has ended."""

    def longest_fit(self, memory_bytes: int, width: int = 1) -> int:
        """The most tokens whose `peak_bytes` are within `memory_bytes`."""
        return bisect_right(range(1, 2**24), memory_bytes, key=lambda tokens: self.peak_bytes(tokens, width))


def native_path(path: Path) -> bytes:
    """As the libraries take it. A POSIX path need not be UTF-8, and then cannot be passed as text."""
    return os.fsencode(path)
