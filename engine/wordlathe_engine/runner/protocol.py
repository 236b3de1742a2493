"""What crosses the pipe. Everything is in token ids."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from wordlathe_engine.models.model import Model


@dataclass(frozen=True)
class Load:
    model: Model
    device: str
    device_index: int
    compute_type: str
    threads: int


@dataclass(frozen=True)
class Loaded:
    device: str
    compute_type: str
    note: str = ""


@dataclass(frozen=True)
class Call:
    """One whole call to CTranslate2. Repeating it on the same device repeats its result."""

    rows: list[list[int]]
    """A decoder's prompts after `static_prompt`, or an encoder-decoder's sources."""
    arguments: dict[str, Any]
    """Keyword arguments as the library takes them, but with ids in `suppress_sequences`."""
    seed: int = 0
    static_prompt: list[int] = field(default_factory=list)
    target_prefix: list[int] = field(default_factory=list)
    hidden: int = 0
    """How many forced tokens at the start of each result are not new, and so are not reported."""
    stream: bool = False
    lockstep: bool = False
    """Wait for a `Verdict` after every step, so that a stop string ends its row on exactly that token."""

    @property
    def fills_cache(self) -> bool:
        return bool(self.static_prompt and self.arguments.get("cache_static_prompt"))


@dataclass(frozen=True)
class Candidates:
    """One step's logits, after penalties and bans and before sampling, in a few kilobytes.

    It names the likeliest tokens, and the likeliest of those that the repetition penalty acts on, best first.
    """

    ids: list[int]
    logits: list[float]
    log_total: float
    """log Σ exp(logit) over the whole vocabulary: a candidate's probability is exp(logit − log_total)."""
    rest_logits: list[float]
    rest_counts: list[int]
    """All other tokens, as a histogram from the likeliest down."""


@dataclass(frozen=True)
class Step:
    row: int
    hypothesis: int
    token: int
    log_prob: float | None = None
    candidates: Candidates | None = None


@dataclass(frozen=True)
class Errand:
    """Any other use of the model: `function(native_model, *arguments)`, which cannot be interrupted.

    The function lives at the top level of a module in this package, and its result comes back as `Returned`.
    """

    function: Callable[..., object]
    arguments: tuple[object, ...] = ()


@dataclass(frozen=True)
class Verdict:
    end_row: bool


@dataclass(frozen=True)
class Stop:
    """End every row at its next step."""


@dataclass(frozen=True)
class Hypothesis:
    ids: list[int]
    score: float | None
    attention: list[list[float]] | None


@dataclass(frozen=True)
class Done:
    rows: list[list[Hypothesis]]
