"""From our requests to CTranslate2's own arguments, which count and mean things differently."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from msgspec import Meta

from wordlathe_engine.sampling.request import Decoding, Length, TokenId, TokenRequest
from wordlathe_engine.text.sequences import shared_length

_AS_THEY_ARE = (
    "beam_size",
    "patience",
    "num_hypotheses",
    "length_penalty",
    "repetition_penalty",
    "no_repeat_ngram_size",
    "return_logits_vocab",
    "return_alternatives",
    "sampling_topk",
    "sampling_topp",
    "sampling_temperature",
)
_SEEDS = 2**32 - 1  # The library reads this one as "random".
_SEED_STRIDE = 1_000_003


@dataclass(frozen=True)
class BatchCall:
    """One whole call to CTranslate2. Repeating it on the same device repeats its result."""

    rows: list[list[TokenId]]
    """A decoder's prompts after `static_prompt`, or an encoder-decoder's sources."""
    arguments: dict[str, Any]
    """Keyword arguments as the library takes them, but with ids in `suppress_sequences`."""
    seed: Annotated[int, Meta(ge=0, lt=_SEEDS)] = 0
    static_prompt: list[TokenId] = field(default_factory=list)
    target_prefix: list[TokenId] = field(default_factory=list)
    hidden: Length = 0
    """How many forced tokens at the start of each result are not new, and so are not reported."""
    stream: bool = False
    lockstep: bool = False
    """So that a stop string ends its row on exactly that token, which the other rows' draws depend on."""
    own_prefixes: list[list[TokenId]] = field(default_factory=list)
    """Each row's `target_prefix`, where they differ."""
    results_at_once: Length = 0
    """Where not all of the samples fit in memory together."""
    constrained: TokenRequest | None = None
    """The one request, if it has a format. We then choose its tokens ourselves."""

    @property
    def fills_cache(self) -> bool:
        return bool(self.static_prompt and self.arguments.get("cache_static_prompt"))

    @property
    def prefixes(self) -> list[list[int]]:
        return self.own_prefixes or [self.target_prefix] * len(self.rows)

    @property
    def prompts(self) -> list[list[int]]:
        return [self.static_prompt + row for row in self.rows]

    def request_of(self, row: int, decoding: Decoding, max_length: int) -> TokenRequest:
        """For a run that was stored with its call alone. `decoding` has no token ids yet."""
        ends, is_decoder = tuple(self.arguments.get("end_token") or ()), "max_length" in self.arguments
        return TokenRequest(
            self.static_prompt + self.rows[row],
            replace(decoding, end_ids=ends, is_streamed=self.stream),
            max_length,
            static_length=len(self.static_prompt) if decoding.include_prompt_in_result else 0,
            target_prefix=self.target_prefix,
            hidden=0 if is_decoder else self.hidden,
        )


def seed_for(seed: int, sample: int) -> int:
    """Samples of one prompt that land in different calls must not share a seed."""
    return (seed + _SEED_STRIDE * sample) % _SEEDS


def spell(rows: list[list[int]], vocabulary: list[str]) -> list[list[str]]:
    """The library takes pieces, not ids."""
    return [[vocabulary[token] for token in row] for row in rows]


def shared_start(requests: Sequence[TokenRequest]) -> int:
    """How much of a decoder's batch, shortest first, can be read once for all of its rows."""
    is_even = len(requests[0].ids) == len(requests[-1].ids)
    return min(shared_length(*(each.ids for each in requests)), len(requests[0].ids) - (1 if is_even else 2))


def decoder_call(requests: Sequence[TokenRequest], cached_length: int, results_at_once: int) -> BatchCall:
    """`requests` are one batch, shortest first. Their first `cached_length` tokens go through the cache."""
    first, decoding = requests[0], requests[0].decoding
    echoes = decoding.include_prompt_in_result
    uncached_split = shared_start(requests) if len(requests) > 1 else first.static_length
    split = first.static_length if echoes else cached_length or uncached_split
    hidden = len(first.ids) - split - 1 if echoes else 0
    already = len(first.ids) - 1 if decoding.return_alternatives else hidden
    arguments = {
        "max_length": already + first.max_length,
        "min_length": already + first.min_length,
        "include_prompt_in_result": echoes,
        "cache_static_prompt": 0 < split == cached_length,
    }
    return BatchCall(
        [each.ids[split:] for each in requests],
        static_prompt=first.ids[:split],
        hidden=hidden,
        results_at_once=results_at_once,
        constrained=first if decoding.grammar else None,
        **_common(first, arguments),
    )


def translator_call(requests: Sequence[TokenRequest]) -> BatchCall:
    first, decoding, prefix = requests[0], requests[0].decoding, requests[0].target_prefix
    prefixes = [each.target_prefix for each in requests]
    arguments = {
        "max_decoding_length": len(prefix) + first.max_length,
        "min_decoding_length": len(prefix) + first.min_length if first.min_length else 0,
        "max_input_length": 0,  # The prompt was cut already, in the open.
        "coverage_penalty": decoding.coverage_penalty,
        "prefix_bias_beta": decoding.prefix_bias_beta if len(prefix) > first.hidden else 0,
        "use_vmap": decoding.use_vmap,
        "return_attention": decoding.return_attention,
    }
    return BatchCall(
        [each.ids for each in requests],
        target_prefix=prefix,
        own_prefixes=prefixes if any(other != prefix for other in prefixes) else [],
        hidden=first.hidden,
        **_common(first, arguments),
    )


def _common(first: TokenRequest, own_arguments: dict[str, Any]) -> dict[str, Any]:
    decoding = first.decoding
    arguments = {name: getattr(decoding, name) for name in _AS_THEY_ARE} | {
        "end_token": list(decoding.end_ids) or None,
        "suppress_sequences": [list(ids) for ids in decoding.banned] or None,
        "return_end_token": True,  # To tell why each result ended.
        "return_scores": decoding.is_scored,
    }
    return {
        "arguments": arguments | own_arguments,
        "seed": seed_for(decoding.seed, first.sample),
        "stream": decoding.is_streamed,
        "lockstep": decoding.is_streamed and decoding.has_stop_strings,
    }
