"""A request as a back end sees it, and what comes of it. Everything is in token ids."""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

type TokenId = Annotated[int, Meta(ge=0, lt=2**31)]
type Length = Annotated[int, Meta(ge=0, lt=2**31)]


@dataclass(frozen=True)
class Decoding:
    """The options that a back end acts on, under their own names."""

    sampling_temperature: float = 1.0
    sampling_topk: int = 1
    sampling_topp: float = 1.0
    sampling_minp: float = 0.0
    seed: int = 0
    beam_size: int = 1
    patience: float = 1.0
    length_penalty: float = 1.0
    coverage_penalty: float = 0.0
    repetition_penalty: float = 1.0
    presence_penalty: float = 0.0
    frequency_penalty: float = 0.0
    no_repeat_ngram_size: int = 0
    num_hypotheses: int = 1
    return_alternatives: bool = False
    return_logits_vocab: bool = False
    return_attention: bool = False
    include_prompt_in_result: bool = False
    cache_static_prompt: bool = False
    drafting: bool = False
    prefix_bias_beta: float = 0.0
    use_vmap: bool = False
    max_batch_size: int = 0
    batch_type: str = "examples"
    end_ids: tuple[TokenId, ...] = ()
    banned: tuple[tuple[TokenId, ...], ...] = ()
    biases: tuple[tuple[TokenId, float], ...] = ()
    grammar: str = ""
    """In one of llguidance's notations."""
    is_scored: bool = False
    is_streamed: bool = True
    has_stop_strings: bool = False

    @property
    def is_greedy(self) -> bool:
        return self.sampling_topk == 1 or self.sampling_temperature == 0


@dataclass(frozen=True)
class TokenRequest:
    ids: list[TokenId]
    """A decoder's prompt, or an encoder-decoder's source."""
    decoding: Decoding
    max_length: Length
    min_length: Length = 0
    """Both count new tokens."""
    static_length: Length = 0
    """How many of `ids` are the user's static prompt."""
    continued: Length = 0
    """How many of the last `ids` are the result so far, which a format has to take in."""
    target_prefix: list[TokenId] = field(default_factory=list)
    hidden: Length = 0
    """How many tokens of `target_prefix` are not reported, since they are not new."""
    sample: Length = 0

    @property
    def echo(self) -> list[int]:
        """The part of the prompt that starts the result."""
        return self.ids[self.static_length :] if self.decoding.include_prompt_in_result else []


@dataclass(frozen=True)
class Candidates:
    """One step's logits, after penalties, bans and any format, and before sampling, in a few kilobytes.

    It names the likeliest tokens, and the likeliest of those that a penalty or a bias acts on, best first.
    """

    ids: list[TokenId]
    logits: list[float]
    log_total: float
    """log Σ exp(logit) over all that may be written: a candidate's probability is exp(logit − log_total)."""
    rest_logits: list[float]
    rest_counts: list[Length]
    """All other such tokens, as a histogram from the likeliest down."""
    barred_ids: list[TokenId] = field(default_factory=list)
    barred_logits: list[float] = field(default_factory=list)
    """The likeliest of the tokens that the format ruled out."""
    barred_share: float = 0.0
    """The probability that the model gave to all of those together."""


@dataclass(frozen=True)
class Choice:
    token: int
    log_prob: float | None = None
    candidates: Candidates | None = None


@dataclass(frozen=True)
class Hypothesis:
    ids: list[int]
    score: float | None
    attention: list[list[float]] | None = None
