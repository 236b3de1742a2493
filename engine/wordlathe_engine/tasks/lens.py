"""The sampling rules, applied to a step's recorded candidates, to show what any options would draw from."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wordlathe_engine.backends.likelihood import ScoringRow, score_rows
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.options import Values
from wordlathe_engine.options.formats import biases
from wordlathe_engine.options.rules import is_greedy
from wordlathe_engine.progress import Cancel
from wordlathe_engine.runner.pool import Pool
from wordlathe_engine.runner.protocol import RemoteCall
from wordlathe_engine.runner.remote_calls import run_remote_calls
from wordlathe_engine.sampling.formats import choice_spellings
from wordlathe_engine.sampling.request import Candidates
from wordlathe_engine.tasks.events import Finished
from wordlathe_engine.tasks.generate import generate, settle_options
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.prompt import build_prompt
from wordlathe_engine.tasks.request import Request
from wordlathe_engine.tasks.token_request import decoding_of
from wordlathe_engine.text.tokenizer import Tokenizer

_PENALTIES = ("repetition_penalty", "presence_penalty", "frequency_penalty")
SAMPLER_OPTIONS = (
    "sampling_temperature",
    "sampling_topk",
    "sampling_topp",
    "sampling_minp",
    *_PENALTIES,
    "logit_bias",
)
_KEPT_WHEN_RECOMPUTED = (
    *("static_prompt", "cache_static_prompt", "max_input_length", "suppress_sequences", "thinking"),
    *("json_schema", "regex", "choices"),
)
FORMAT = "the format"
MOST_CHOICES = 50


@dataclass(frozen=True)
class Chance:
    token: int | None
    """None stands for all the tokens that are not named."""
    model: float
    """Its probability before any format, temperature, top-k, top-p and min-p."""
    drawn: float
    """The probability that it is the one sampled."""
    kept: float = 0
    """How many of the tokens it stands for can be drawn."""
    cut_by: str = ""
    """What rules it out, if anything."""


def chances(
    candidates: Candidates, values: Values, written: Sequence[int], used: Values, tokenizer: Tokenizer
) -> list[Chance]:
    """Likeliest first, with the unnamed rest last. `candidates` were recorded under the options `used`."""
    import numpy as np

    from wordlathe_engine.sampling.rules import narrow, penalised, unpenalised

    now, times = decoding_of(values), Counter(written)
    named = candidates.ids + candidates.barred_ids
    logits, repeats = (
        np.array(candidates.logits + candidates.barred_logits),
        np.array([times[token] for token in named]),
    )
    before, after = (_biases(options, named, tokenizer) for options in (used, values))
    logits -= before
    logits = (
        np.where(
            repeats > 0, penalised(unpenalised(logits, repeats, decoding_of(used)), repeats, now), logits
        )
        + after
    )
    logits, barred = logits[: len(candidates.ids)], logits[len(candidates.ids) :]

    logits = np.concatenate([logits, candidates.rest_logits])
    counts = np.array([1.0] * len(candidates.ids) + candidates.rest_counts)
    order = np.argsort(-logits, kind="stable")
    logits, counts = logits[order], counts[order]
    left = narrow(logits, counts, now)
    weights = np.exp(logits - logits[0]) * counts
    unit = max(1 - candidates.barred_share, 1e-12) / weights.sum()
    causes = ["temperature 0" if now.sampling_temperature == 0 else "top-k", "top-p", "min-p"]
    found = [
        Chance(
            candidates.ids[place] if place < len(candidates.ids) else None,
            float(weights[at] * unit),
            float(left.chances[at]),
            float(left.after_min_p[at]),
            next((cause for cause, kept in zip(causes, left[:3], strict=True) if not kept[at]), ""),
        )
        for at, place in enumerate(order)
    ]
    if candidates.barred_share:
        shares = np.exp(barred - barred.max())
        total = min(
            candidates.barred_share, unit * shares.sum() * math.exp(min(barred.max() - logits[0], 600))
        )
        found += [
            Chance(token, float(total * share / shares.sum()), 0, 0, FORMAT)
            for token, share in zip(candidates.barred_ids, shares, strict=True)
        ]
        found.append(Chance(None, candidates.barred_share - total, 0, 0, FORMAT))
    rest = [chance for chance in found if chance.token is None]
    listed = sorted(
        (chance for chance in found if chance.token is not None), key=lambda chance: -chance.model
    )
    return [*listed, merge(rest)] if rest else listed


def merge(several: list[Chance]) -> Chance:
    cut_by = "" if any(not chance.cut_by for chance in several) else several[0].cut_by
    model, drawn, kept = (
        sum(getattr(chance, part) for chance in several) for part in ("model", "drawn", "kept")
    )
    return Chance(None, model, drawn, kept, cut_by)


def explain(found: list[Chance], values: Values, barred_share: float = 0) -> str:
    """What the options do at this step, in plain words."""
    now, sentences = decoding_of(values), []
    penalties = [
        name.removesuffix("_penalty") for name in _PENALTIES if getattr(now, name) != (name == _PENALTIES[0])
    ]
    if penalties:
        acts = "penalty acts" if len(penalties) == 1 else "penalties act"
        sentences.append(f"The {' and '.join(penalties)} {acts} on tokens that were written already.")
    if values.get("logit_bias"):
        sentences.append("The logit bias moves the tokens that it names.")
    if barred_share:
        sentences.append(f"The format rules out {barred_share:.0%} of what the model would write.")
    if is_greedy(values):
        return " ".join(
            [*sentences, "The likeliest token always wins, since top-k is 1 or the temperature is 0."]
        )
    steps = [f"top-k keeps the {now.sampling_topk:,} likeliest"] if now.sampling_topk else []
    if (temperature := now.sampling_temperature) != 1:
        steps.append(
            f"temperature {temperature:g} {'sharpens' if temperature < 1 else 'evens out'} their odds"
        )
    if now.sampling_topp < 1:
        steps.append(f"top-p keeps the fewest that make up {now.sampling_topp:.0%}")
    if now.sampling_minp:
        steps.append(f"min-p drops those under {now.sampling_minp:.0%} of the likeliest")
    kept = round(sum(chance.kept for chance in found))
    last = f"{', '.join(steps) or 'nothing is cut'}: {kept:,} can be drawn."
    return " ".join([*sentences, last[0].upper() + last[1:]])


def recompute_candidates(loaded: LoadedModel, pool: Pool, request: Request, cancel: Cancel) -> Candidates:
    """For a step whose own were not kept. On CTranslate2 at int8, they can differ a little."""
    kept = {name: value for name, value in request.options.items() if name in _KEPT_WHEN_RECOMPUTED}
    one_step = {"max_length": 1, "beam_size": 1, "sampling_topk": 1, "return_end_token": True}
    asked = replace(request, options=kept | one_step | {"return_logits_vocab": True})
    (run,) = (event.run for event in generate(loaded, pool, [asked], cancel) if isinstance(event, Finished))
    if not run.outputs[0].candidates:
        raise Cancelled
    return run.outputs[0].candidates[0]


def choice_chances(
    loaded: LoadedModel, pool: Pool, request: Request, cancel: Cancel
) -> list[tuple[str, float]]:
    """The request's choices, likeliest first, with their probabilities if the result is one of them."""
    values, _ = settle_options(loaded, request.options)
    prompt, choices = build_prompt(loaded, replace(request, continued=()), values), values["choices"]
    spellings = choice_spellings(choices, loaded.text.target)
    # Only a choice that starts another needs its end to tell the two apart.
    for ids in spellings:
        if any(other[: len(ids)] == ids and len(other) > len(ids) for other in spellings):
            ids += (prompt.end_ids or loaded.text.end_ids)[:1]
    remote_call = RemoteCall(
        score_rows, ([ScoringRow(prompt.ids + ids, len(prompt.ids)) for ids in spellings], None)
    )
    ((_, scored),) = run_remote_calls(pool, [remote_call], cancel)
    totals = [sum(log_probs) for log_probs, _ in scored]
    weights = [
        sum(math.exp(total - max(totals)) for total in totals[at :: len(choices)])
        for at in range(len(choices))
    ]
    return sorted(
        ((choice, weight / sum(weights)) for choice, weight in zip(choices, weights, strict=True)),
        key=lambda pair: -pair[1],
    )


def _biases(values: Values, tokens: list[int], tokenizer: Tokenizer) -> list[float]:
    known = biases(values.get("logit_bias", ()), tokenizer)
    return [known.get(token, 0.0) for token in tokens]
