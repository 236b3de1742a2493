"""A run: the record of one prompt's generation. History, replay and export all read it."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from wordlathe_engine.runner.protocol import Call, Candidates
from wordlathe_engine.text.stream import UNFINISHED

StopReason: TypeAlias = Literal["end", "stop_string", "length", "context", "cancelled", "loop"]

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
    ids: list[int]
    stop_reason: StopReason
    starts: list[int]
    """Where each of `new_ids` starts in `new_text`. The bytes of one character share a start."""
    score: float | None = None
    log_probs: list[float] | None = None
    candidates: list[Candidates] | None = None
    attention: list[list[float]] | None = None
    """Like `log_probs` and `candidates`, one entry for each of `new_ids`."""
    prompt_characters: int = 0
    prompt_tokens: int = 0
    """How much of `text` and `ids` is the prompt, under `include_prompt_in_result`."""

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
    prompt: str
    """Exactly what the model read, chat markers included."""
    options: dict[str, Any]
    """Effective values, with the seed that was used."""
    outputs: list[Output]
    timings: Timings
    call: Call
    row: int = 0
    """Which of the call's rows this run is."""
    notices: list[str] = field(default_factory=list)
    ended_rows: list[list[int]] = field(default_factory=list)
    """Row, result and step of each stop string in the call. Ending one row changes what the others draw."""

    @property
    def prompt_ids(self) -> list[int]:
        return self.call.static_prompt + self.call.rows[self.row]

    def is_reproduced_by(self, again: "Run") -> bool:
        """A result that was stopped only has to be the start of the new one."""
        return all(
            old.ids == (new.ids[: len(old.ids)] if old.stop_reason in ("cancelled", "loop") else new.ids)
            for old, new in zip(self.outputs, again.outputs, strict=False)
        )

    def to_json(self) -> dict[str, Any]:
        return {**json.loads(self.serialised()), "prompt_ids": self.prompt_ids}

    def serialised(self) -> str:
        """Not through `asdict`, which copies every number on its own and takes twenty times as long."""
        # A function in Python lets other threads in. With `vars` itself, the window waits for all of it.
        return json.dumps(self, default=lambda record: vars(record))

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Run":
        fields = {key: value for key, value in record.items() if key != "prompt_ids"}
        fields["outputs"] = [_output_from_json(output) for output in record["outputs"]]
        fields["timings"], fields["call"] = Timings(**record["timings"]), Call(**record["call"])
        return cls(**fields)


def _output_from_json(record: dict[str, Any]) -> Output:
    fields = dict(record)
    fields["candidates"] = record["candidates"] and [Candidates(**step) for step in record["candidates"]]
    return Output(**fields)
