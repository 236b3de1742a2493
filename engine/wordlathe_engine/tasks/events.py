"""What a generation yields. `index` says which prompt of a batch an event is about."""

from dataclasses import dataclass

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.tasks.prompt import Prompt
from wordlathe_engine.tasks.run import Run


@dataclass(frozen=True)
class Started:
    index: int
    prompt: Prompt
    results: int
    seed: int
    not_streamed_because: str
    """Empty when text will arrive token by token."""
    notices: list[str]


@dataclass(frozen=True)
class Reading:
    """So many of the prompt's tokens are read. Only for a request that `reports_reading`."""

    index: int
    done: int
    total: int


@dataclass(frozen=True)
class Text:
    index: int
    result: int
    text: str


@dataclass(frozen=True)
class Finished:
    index: int
    run: Run


@dataclass(frozen=True)
class Failed:
    """Only from `generate_many`, where the other requests go on."""

    index: int
    error: WordlatheError


type Event = Started | Reading | Text | Finished
