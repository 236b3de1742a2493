"""When an option has no effect, and which combinations CTranslate2 would refuse or crash on."""

import math

from wordlathe_engine.options.option import Finding, Mend, Rule, Situation, Values
from wordlathe_engine.text.reasoning import can_think

CUDA_TOP_P_LIMIT = 8192
LOGITS_LIMIT_BYTES = 4 * 2**30
USE_SAMPLING = Mend("Set top-k to 40", {"sampling_topk": 40})
USE_ONE_BEAM = Mend("Set beams to 1", {"beam_size": 1})


def is_greedy(values: Values) -> bool:
    return bool(values["sampling_topk"] == 1 or values["sampling_temperature"] == 0)


def searches_beams(values: Values) -> bool:
    return bool(values["beam_size"] > 1 or values["prefix_bias_beta"] > 0)


def is_scored(values: Values) -> bool:
    return bool(values["return_scores"] or values["num_hypotheses"] > 1)


def why_not_streamed(values: Values) -> str:
    """Empty when tokens can be shown as they are chosen."""
    if searches_beams(values):
        return "Beam search"
    if values["return_alternatives"]:
        return "Expanding alternatives"
    if values["use_vmap"]:  # The callback would report ids of the reduced vocabulary.
        return "The vocabulary map"
    return "Replacing unknown words" if values["replace_unknowns"] else ""


def top_k_is_one(values: Values, _: Situation) -> Finding | None:
    if values["sampling_topk"] == 1:
        return Finding("No effect while top-k is 1: the likeliest token always wins.", USE_SAMPLING)
    return None


def temperature_is_zero(values: Values, _: Situation) -> Finding | None:
    if values["sampling_temperature"] == 0 and values["sampling_topk"] != 1:
        mend = Mend("Set temperature to 0.7", {"sampling_temperature": 0.7})
        return Finding("No effect at temperature 0: the likeliest token always wins.", mend)
    return None


def one_beam(values: Values, _: Situation) -> Finding | None:
    if values["beam_size"] == 1:
        return Finding("Only beam search uses this.", Mend("Set beams to 4", {"beam_size": 4}))
    return None


def nothing_is_scored(values: Values, situation: Situation) -> Finding | None:
    return None if is_scored(values) else one_beam(values, situation)


def search_ends_early(values: Values, _: Situation) -> Finding | None:
    if values["length_penalty"] == 0 and values["coverage_penalty"] == 0:
        mend = Mend("Set length penalty to 1", {"length_penalty": 1.0})
        return Finding("With no length penalty the search ends when its best beam does.", mend)
    return None


def needs(name: str, reason: str, mend_label: str = "") -> Rule:
    def rule(values: Values, _: Situation) -> Finding | None:
        return (
            None if values[name] else Finding(reason, Mend(mend_label, {name: True}) if mend_label else None)
        )

    return rule


def no_unknown_token(_: Values, situation: Situation) -> Finding | None:
    if situation.text and situation.text.target.unknown_id is None:
        return Finding("This model can spell any text, so it has no unknown token.")
    return None


def unknown_is_banned(values: Values, _: Situation) -> Finding | None:
    if values["disable_unk"]:
        return Finding("The unknown token is banned.", Mend("Allow it", {"disable_unk": False}))
    return None


def has_format(values: Values) -> bool:
    return any(map(values.get, ("json_schema", "regex", "choices")))


def cannot_think(values: Values, situation: Situation) -> Finding | None:
    if situation.text and not can_think(situation.text.chat_template or ""):
        return Finding("This model does not think before it replies.")
    return Finding("A reply with a format leaves no room to think.") if has_format(values) else None


def step_only(_: Values, situation: Situation) -> Finding | None:
    if situation.backend == "ctranslate2":
        return Finding("CTranslate2, which runs this model here, cannot do this. The step back end can.")
    return None


def format_decides_the_end(values: Values, _: Situation) -> Finding | None:
    return Finding("Under a format, the text ends where the format does.") if has_format(values) else None


def no_vmap(_: Values, situation: Situation) -> Finding | None:
    return None if situation.has_vmap else Finding("This model's folder has no vmap.txt.")


def one_prompt(_: Values, situation: Situation) -> Finding | None:
    return None if situation.several_prompts else Finding("Only a job of several prompts is batched.")


def not_token_by_token(values: Values, _: Situation) -> Finding | None:
    if cause := why_not_streamed(values):
        mend = USE_ONE_BEAM if values["beam_size"] > 1 else None
        return Finding(f"{cause} does not report each step's candidates.", mend)
    return None


def on_cpu(values: Values, _: Situation) -> Finding | None:
    return Finding("Only GPUs are numbered.") if values["device"] == "cpu" else None


def top_k_fits(values: Values, situation: Situation) -> Finding | None:
    top_k, needed = values["sampling_topk"], 2 * values["beam_size"]
    if searches_beams(values) and 1 < top_k < needed:
        reason = f"Sampling with {values['beam_size']} beams needs a top-k of at least {needed}."
        return Finding(reason, Mend(f"Set top-k to {needed}", {"sampling_topk": needed}))
    if situation.text and top_k > (size := len(situation.text.target.pieces)):
        return Finding(f"This model has only {size:,} tokens.", Mend("Use all of them", {"sampling_topk": 0}))
    if top_k > 1 and values["use_vmap"]:
        reason = "The vocabulary map may leave fewer tokens than top-k asks for."
        return Finding(reason, Mend("Set top-k to 1", {"sampling_topk": 1}))
    return None


def top_p_fits_gpu(values: Values, situation: Situation) -> Finding | None:
    narrowed = 0 < values["sampling_topk"] <= CUDA_TOP_P_LIMIT
    if situation.device == "cuda" and values["sampling_topp"] < 1 and not (narrowed or has_format(values)):
        mend = Mend(f"Set top-k to {CUDA_TOP_P_LIMIT}", {"sampling_topk": CUDA_TOP_P_LIMIT})
        return Finding(f"On a GPU, top-p needs a top-k from 1 to {CUDA_TOP_P_LIMIT}.", mend)
    return None


def hypotheses_can_differ(values: Values, _: Situation) -> Finding | None:
    wanted, beams = values["num_hypotheses"], values["beam_size"]
    if values["return_alternatives"] or wanted == 1 or not (searches_beams(values) or is_greedy(values)):
        return None
    kept = math.floor(beams * values["patience"] + 0.5)
    if wanted <= min(kept, beams):
        return None
    source = (
        f"This search keeps only {min(kept, beams)}" if beams > 1 else "Greedy search has only one result"
    )
    changes = {"beam_size": wanted, "patience": max(1.0, values["patience"])}
    return Finding(f"{source}, not {wanted}.", Mend(f"Set beams to {wanted}", changes))


def alternatives_are_possible(values: Values, _: Situation) -> Finding | None:
    if not values["return_alternatives"]:
        return None
    if values["prefix_bias_beta"] > 0:
        return Finding(
            "Alternatives need a fixed prefix.", Mend("Force the prefix", {"prefix_bias_beta": 0.0})
        )
    if values["num_hypotheses"] == 1:
        return Finding("Alternatives need more than one result.", Mend("Ask for 4", {"num_hypotheses": 4}))
    return None


def minimum_fits(values: Values, _: Situation) -> Finding | None:
    if values["min_length"] > values["max_length"]:
        mend = Mend(f"Raise the maximum to {values['min_length']}", {"max_length": values["min_length"]})
        return Finding(f"The minimum is above the maximum length of {values['max_length']}.", mend)
    return None


def logits_fit_memory(values: Values, situation: Situation) -> Finding | None:
    if not (values["return_logits_vocab"] and situation.text) or situation.backend == "step":
        return None
    most = LOGITS_LIMIT_BYTES // (4 * len(situation.text.target.pieces) * values["num_hypotheses"])
    if values["max_length"] > most:
        mend = Mend(f"Lower the maximum to {most}", {"max_length": most})
        return Finding(f"Keeping the logits of {values['max_length']:,} tokens needs over 4 GB.", mend)
    return None


def ends_are_single_tokens(values: Values, situation: Situation) -> Finding | None:
    if situation.text is None:
        return None
    longer = [entry for entry in values["end_token"] if not situation.text.target.single_tokens(entry)]
    if not longer:
        return None
    changes = {
        "end_token": [entry for entry in values["end_token"] if entry not in longer],
        "stop": [*values["stop"], *longer],
    }
    return Finding(f"{longer[0]!r} is not one token in this model.", Mend("Make it a stop string", changes))


def bans_can_be_spelled(values: Values, situation: Situation) -> Finding | None:
    if situation.text is None or situation.text.target.unknown_id is None:
        return None
    entries = values["suppress_sequences"]
    unspellable = [entry for entry in entries if not situation.text.target.spellings(entry)]
    if not unspellable:
        return None
    mend = Mend("Remove it", {"suppress_sequences": [entry for entry in entries if entry != unspellable[0]]})
    return Finding(f"This model cannot write {unspellable[0]!r} at all.", mend)
