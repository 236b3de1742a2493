"""From prompts and options to CTranslate2's own arguments, which count and mean things differently."""

from collections.abc import Sequence
from typing import Any

from wordlathe_engine.errors import UsageError
from wordlathe_engine.options import Values
from wordlathe_engine.options.rules import is_scored, why_not_streamed
from wordlathe_engine.runner.protocol import Call
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.prompt import Prompt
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
# A decoder reads a batch only as far as its shortest prompt, and the rest of the others token by token.
_UNEVENNESS = 16
# Every row has its own attention state. A fixed budget keeps batches, and so samples, the same everywhere.
_BATCH_STATE_BYTES = 3 * 2**30


def new_token_budget(loaded: LoadedModel, prompt: Prompt, values: Values) -> int:
    used = len(prompt.ids) if loaded.is_decoder else len(_target_prefix(loaded, prompt, values)) + 1
    if used >= loaded.context_length:
        raise UsageError(
            f"The result already fills this model's context of {loaded.context_length:,} tokens.",
            "Shorten it.",
        )
    return min(int(values["max_length"]), loaded.context_length - used)


def group_into_batches(loaded: LoadedModel, prompts: Sequence[Prompt], values: Values) -> list[list[int]]:
    """Indices of the prompts that can share a call and still get the result each would get alone."""
    sees_forced_tokens = values["repetition_penalty"] != 1 or values["no_repeat_ngram_size"]
    must_be_even = sees_forced_tokens or values["return_alternatives"] or values["include_prompt_in_result"]
    width = max(values["beam_size"], values["num_hypotheses"])

    def fits(batch: list[int], prompt: Prompt) -> bool:
        shortest = prompts[batch[0]]
        size = (len(batch) + 1) * (len(prompt.ids) if values["batch_type"] == "tokens" else 1)
        budget = new_token_budget(loaded, prompt, values)
        state = (len(batch) + 1) * width * (len(prompt.ids) + budget) * loaded.model.cache_bytes_per_token
        # With a one-token prompt in the batch, the others would come back as part of their results.
        slack = 0 if must_be_even or len(shortest.ids) - shortest.static_length < 2 else _UNEVENNESS
        return (
            not values["min_alternative_expansion_prob"]  # Each prompt keeps its own number of alternatives.
            and (not values["max_batch_size"] or size <= values["max_batch_size"])
            and (not loaded.is_decoder or len(prompt.ids) - len(shortest.ids) <= slack)
            and (not loaded.is_decoder or state <= _BATCH_STATE_BYTES)
            and budget == new_token_budget(loaded, shortest, values)
        )

    batches: list[list[int]] = []
    for index in sorted(range(len(prompts)), key=lambda index: len(prompts[index].ids)):
        if batches and fits(batches[-1], prompts[index]):
            batches[-1].append(index)
        else:
            batches.append([index])
    return batches


def shared_start(prompts: Sequence[Prompt]) -> int:
    """How much of a decoder's batch, shortest first, can be read once for all of its rows."""
    is_even = len(prompts[0].ids) == len(prompts[-1].ids)
    return min(
        shared_length(*(prompt.ids for prompt in prompts)), len(prompts[0].ids) - (1 if is_even else 2)
    )


def build_call(loaded: LoadedModel, prompts: Sequence[Prompt], values: Values, cached_length: int) -> Call:
    """`prompts` are one batch, shortest first. Their first `cached_length` tokens go through the cache."""
    first, target, stream = prompts[0], loaded.text.target, not why_not_streamed(values)
    extra_ends = [token for entry in values["end_token"] for token in target.single_tokens(entry)]
    banned = [ids for entry in values["suppress_sequences"] for ids in target.spellings(entry)]
    if values["disable_unk"] and target.unknown_id is not None:
        banned.append([target.unknown_id])  # The library's own switch writes out of bounds for some models.
    arguments: dict[str, Any] = {name: values[name] for name in _AS_THEY_ARE} | {
        "end_token": list(dict.fromkeys(loaded.text.end_ids + first.end_ids + extra_ends)) or None,
        "suppress_sequences": loaded.text.never_written + banned or None,
        "return_end_token": True,  # To tell why each result ended.
        "return_scores": is_scored(values) or (stream and first.keeps_log_probs),
    }
    most = new_token_budget(loaded, first, values)
    least = min(values["min_length"], most)

    if loaded.is_decoder:
        echoes = values["include_prompt_in_result"]
        uncached_split = shared_start(prompts) if len(prompts) > 1 else first.static_length
        split = first.static_length if echoes else cached_length or uncached_split
        static, prefix = first.ids[:split], []
        hidden = len(first.ids) - split - 1 if echoes else 0
        already = len(first.ids) - 1 if values["return_alternatives"] else hidden
        arguments |= {
            "max_length": already + most,
            "min_length": already + least,
            "include_prompt_in_result": echoes,
            "cache_static_prompt": 0 < split == cached_length,
        }
    else:
        split, static, prefix = 0, [], _target_prefix(loaded, first, values)
        hidden = len(first.target_start)
        arguments |= {
            "max_decoding_length": len(prefix) + most,
            "min_decoding_length": len(prefix) + least if least else 0,
            "max_input_length": 0,  # The prompt was cut already, in the open.
            "coverage_penalty": values["coverage_penalty"],
            "prefix_bias_beta": values["prefix_bias_beta"] if len(prefix) > hidden else 0,
            "use_vmap": values["use_vmap"],
            # The library's own replace_unknowns can copy only pieces, and an unknown piece has no text.
            "return_attention": values["return_attention"] or values["replace_unknowns"],
        }
    return Call(
        rows=[prompt.ids[split:] for prompt in prompts],
        arguments=arguments,
        seed=values["seed"],
        static_prompt=static,
        target_prefix=prefix,
        hidden=hidden,
        stream=stream,
        lockstep=stream and bool(values["stop"]),
    )


def _target_prefix(loaded: LoadedModel, prompt: Prompt, values: Values) -> list[int]:
    is_continuing = len(prompt.target_start) > len(loaded.text.forced_start)
    asked = [] if is_continuing else loaded.text.target.encode(values["target_prefix"].rstrip(" "))
    return prompt.target_start + asked
