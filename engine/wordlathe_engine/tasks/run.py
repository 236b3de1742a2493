"""A run: the record of one prompt's generation. History, replay and export all read it."""

import json
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, Literal, TypedDict

from msgspec import Meta, to_builtins

from wordlathe_engine.backends.interface import BackendName
from wordlathe_engine.backends.recording import RecordedCall
from wordlathe_engine.options import GENERATION_OPTIONS, Option
from wordlathe_engine.records import Count, convert
from wordlathe_engine.sampling.request import Candidates, TokenId, TokenRequest
from wordlathe_engine.tasks.token_request import decoding_of
from wordlathe_engine.text.stream import UNFINISHED

type StopReason = Literal["end", "stop_string", "length", "context", "cancelled", "loop"]

_NAME = "A run"
_FOR_REPLAY = ("request", "call", "row", "ended_rows")

STOP_REASONS: dict[StopReason, str] = {
    "end": "the model ended the text",
    "stop_string": "stopped at a stop string",
    "length": "reached the maximum length",
    "context": "the context is full",
    "cancelled": "stopped by you",
    "loop": "stopped because it kept repeating itself",
}


@dataclass(frozen=True)
class Output:
    text: str
    ids: list[TokenId]
    stop_reason: StopReason
    starts: list[Count]
    """Where each of `new_ids` starts in `new_text`. The bytes of one character share a start."""
    score: float | None = None
    log_probs: list[float] | None = None
    candidates: list[Candidates] | None = None
    attention: list[list[float]] | None = None
    """Like `log_probs` and `candidates`, one entry for each of `new_ids`."""
    prompt_characters: Count = 0
    prompt_tokens: Count = 0
    """How much of `text` and `ids` is the prompt, under `include_prompt_in_result`."""

    def __post_init__(self) -> None:
        lengths = {len(column) for column in (self.log_probs, self.candidates, self.attention) if column}
        if {len(self.starts), *lengths} != {len(self.new_ids)}:
            raise ValueError("an output's lists differ in length")

    @property
    def new_text(self) -> str:
        """What was streamed: `text` without the prompt, or a last character whose bytes were cut short."""
        return self.text[self.prompt_characters :].rstrip(UNFINISHED)

    @property
    def new_ids(self) -> list[int]:
        return self.ids[self.prompt_tokens :]


@dataclass(frozen=True)
class Timings:
    first_token_s: float | None
    """From the request reaching a loaded model. None if it was stopped before any token."""
    tokens_per_s: float | None
    total_s: float


@dataclass(frozen=True)
class Run:
    model: str
    revision: str | None
    device: str
    compute_type: str
    backend: BackendName
    prompt: str
    """Exactly what the model read, chat markers included."""
    options: dict[str, Any]
    """Effective values, with the seed that was used."""
    outputs: Annotated[list[Output], Meta(min_length=1)]
    timings: Timings
    request: TokenRequest
    notices: list[str] = field(default_factory=list)
    reused_tokens: Count = 0
    """How much of the prompt the step back end had read already."""
    call: RecordedCall | None = None
    """On CTranslate2, where the other rows of a batch change what this one draws."""
    row: Count = 0
    """Which of the call's rows this run is."""
    ended_rows: list[Annotated[list[Count], Meta(min_length=3, max_length=3)]] = field(default_factory=list)
    """Row, result and step of each stop string in the call."""

    def __post_init__(self) -> None:
        if self.call and self.row >= len(self.call.rows):
            raise ValueError("its row is not in its call")

    @property
    def prompt_ids(self) -> list[int]:
        return self.request.ids

    def is_reproduced_by(self, again: Run) -> bool:
        """A result that was stopped only has to be the start of the new one."""
        return all(
            old.ids == (new.ids[: len(old.ids)] if old.stop_reason in ("cancelled", "loop") else new.ids)
            for old, new in zip(self.outputs, again.outputs, strict=False)
        )

    def to_json(self) -> dict[str, Any]:
        """Its public fields. `to_record` adds what it takes to repeat it."""
        public = {name: value for name, value in vars(self).items() if name not in _FOR_REPLAY}
        return {**json.loads(_dumped(public)), "prompt_ids": self.prompt_ids}

    def to_record(self) -> dict[str, Any]:
        return {**json.loads(self.serialised()), "prompt_ids": self.prompt_ids}

    def serialised(self) -> str:
        return _dumped(self)

    @classmethod
    def from_json(cls, record: object) -> Run:
        """From `to_record`, of this release or an earlier one. Raises DamagedRecord."""
        fields = convert(record, dict[str, Any], _NAME)
        defaults = {option.name: option.default for option in GENERATION_OPTIONS}
        options = defaults | convert(fields.get("options"), _options_type(), "A run's options")
        if "backend" not in fields:  # Before there was a second one, a run kept only its call.
            old = convert(fields, _CallOnly, _NAME)
            request = old.call.request_of(old.row, decoding_of(options), options["max_length"])
            fields = fields | {"backend": "ctranslate2", "request": to_builtins(request)}
        return convert(fields | {"options": options}, cls, _NAME)


@dataclass(frozen=True)
class _CallOnly:
    call: RecordedCall
    row: Count = 0

    def __post_init__(self) -> None:
        if self.row >= len(self.call.rows):
            raise ValueError("its row is not in its call")


@cache
def _options_type() -> type[dict[str, Any]]:
    """The options' own types and ranges."""

    def type_of(option: Option) -> Any:
        low, high = option.limits
        kind = {
            "int": Annotated[int, Meta(ge=int(low), le=int(high))],
            "float": Annotated[float, Meta(ge=low, le=high)],
            "bool": bool,
            "texts": list[str],
        }.get(option.type, str)
        return kind | None if option.default is None else kind  # type: ignore[operator]

    types = {option.name: type_of(option) for option in GENERATION_OPTIONS}
    return TypedDict("Options", types, total=False)  # type: ignore[operator, no-any-return]


def _dumped(record: object) -> str:
    """Not through `asdict`, which copies every number on its own and takes twenty times as long."""
    # A function in Python lets other threads in. With `vars` itself, the window waits for all of it.
    return json.dumps(record, default=lambda part: vars(part))
