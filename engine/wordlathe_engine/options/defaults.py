"""Where options start: the model's generation_config.json over our own defaults."""

import contextlib
from typing import Any

from wordlathe_engine.errors import UsageError
from wordlathe_engine.options.option import Situation, Values
from wordlathe_engine.options.table import MAX_TOKENS, OPTIONS

_SAMPLING = {"temperature": "sampling_temperature", "top_k": "sampling_topk", "top_p": "sampling_topp"}
# Later keys win. A decoder's `max_length` and `min_length` count the prompt, so they do not carry over.
_FOR_ENCODER_DECODERS = {"max_length": "max_length", "min_length": "min_length"}
_FOR_ALL = {
    **_SAMPLING,
    "num_beams": "beam_size",
    "repetition_penalty": "repetition_penalty",
    "no_repeat_ngram_size": "no_repeat_ngram_size",
    "length_penalty": "length_penalty",
    "max_new_tokens": "max_length",
    "min_new_tokens": "min_length",
}
_NEED_ONE_BEAM = ("return_alternatives", "return_logits_vocab")


def model_defaults(situation: Situation, chosen: Values) -> dict[str, Any]:
    """The value of every option that the user has not `chosen`. A default gives way to a choice."""
    config = situation.text.generation_config if situation.text else {}
    is_decoder = situation.kind == "decoder"
    defaults = {name: option.default for name, option in OPTIONS.items()}
    for key, name in (({} if is_decoder else _FOR_ENCODER_DECODERS) | _FOR_ALL).items():
        if config.get(key) is not None:
            with contextlib.suppress(UsageError):  # A value outside our limits leaves our default.
                defaults[name] = OPTIONS[name].check(config[key])

    if not is_decoder:  # Sentences are short, and larger batches translate a document much faster.
        defaults["max_batch_size"] = 128
    # A translator stays greedy until top-k itself is set, so that a chat's temperature never loosens it.
    wants_sampling = is_decoder and any(name in chosen for name in _SAMPLING.values())
    if wants_sampling or "sampling_topk" in chosen or any(map(chosen.get, _NEED_ONE_BEAM)):
        defaults["beam_size"] = 1
    beams = chosen.get("beam_size", defaults["beam_size"])
    if not wants_sampling and (not is_decoder or config.get("do_sample") is False or beams > 1):
        defaults["sampling_topk"] = 1
    if situation.open_ended and is_decoder and beams == 1:
        defaults["max_length"] = MAX_TOKENS
    defaults["min_length"] = min(defaults["min_length"], chosen.get("max_length", defaults["max_length"]))
    return defaults
