"""CTranslate2's sampler, redone on a step's recorded candidates, to show what any options would draw from."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

from wordlathe_engine.engine import Engine
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.options import Values
from wordlathe_engine.options.rules import is_greedy
from wordlathe_engine.progress import Cancel
from wordlathe_engine.runner.protocol import Candidates
from wordlathe_engine.tasks.events import Finished
from wordlathe_engine.tasks.request import Request

SAMPLER_OPTIONS = ("sampling_temperature", "sampling_topk", "sampling_topp", "repetition_penalty")
_SHAPE_THE_PROMPT = ("static_prompt", "cache_static_prompt", "max_input_length", "suppress_sequences")


@dataclass(frozen=True)
class Chance:
    token: int | None
    """None stands for all the tokens that are not named."""
    model: float
    """Its probability before temperature, top-k and top-p."""
    drawn: float
    """The probability that it is the one sampled."""
    kept: float = 0
    """How many of the tokens it stands for can be drawn."""
    cut_by: str = ""
    """What rules it out, if anything: top-k, top-p or temperature 0."""


def chances(
    candidates: Candidates, values: Values, written: Collection[int], used_penalty: float
) -> list[Chance]:
    """Likeliest first, with the unnamed rest last. `candidates` were recorded under `used_penalty`.

    The order is the library's: repetition penalty, top-k, temperature, top-p.
    """
    change = values["repetition_penalty"] / used_penalty
    groups: list[tuple[float, int, int | None]] = [
        ((logit * change if logit < 0 else logit / change) if token in written else logit, 1, token)
        for token, logit in zip(candidates.ids, candidates.logits, strict=True)
    ]
    groups += [
        (logit, count, None)
        for logit, count in zip(candidates.rest_logits, candidates.rest_counts, strict=True)
    ]
    groups.sort(key=lambda group: -group[0])
    logits, counts = [group[0] for group in groups], [float(group[1]) for group in groups]

    greedy = is_greedy(values)
    temperature = 1.0 if greedy else values["sampling_temperature"]
    after_k = _keep_first(counts, [1.0] * len(counts), 1 if greedy else values["sampling_topk"] or math.inf)
    each = _softmax(logits, after_k, temperature)
    after_p = _keep_first(after_k, each, values["sampling_topp"] if values["sampling_topp"] < 1 else math.inf)
    model, drawn = _softmax(logits, counts, 1.0), _softmax(logits, after_p, temperature)

    narrowed_by = "temperature 0" if values["sampling_temperature"] == 0 else "top-k"
    named: list[Chance] = []
    rest: list[Chance] = []
    for at, (_, count, token) in enumerate(groups):
        cut_by = "" if after_p[at] else "top-p" if after_k[at] else narrowed_by
        (rest if token is None else named).append(
            Chance(token, model[at] * count, drawn[at] * after_p[at], after_p[at], cut_by)
        )
    return [*named, merge(rest)] if rest else named


def merge(several: list[Chance]) -> Chance:
    cut_by = "" if any(not chance.cut_by for chance in several) else several[0].cut_by
    model, drawn, kept = (
        sum(getattr(chance, part) for chance in several) for part in ("model", "drawn", "kept")
    )
    return Chance(None, model, drawn, kept, cut_by)


def explain(found: list[Chance], values: Values) -> str:
    """What the options do at this step, in plain words."""
    if is_greedy(values):
        return "The likeliest token always wins, since top-k is 1 or the temperature is 0."
    temperature, top_k, top_p = (values[name] for name in SAMPLER_OPTIONS[:3])
    steps = [f"Top-k keeps the {top_k:,} likeliest"] if top_k else []
    if temperature != 1:
        steps.append(
            f"temperature {temperature:g} {'sharpens' if temperature < 1 else 'evens out'} their odds"
        )
    if top_p < 1:
        steps.append(f"top-p keeps the fewest that make up {top_p:.0%}")
    kept = round(sum(chance.kept for chance in found))
    sentence = f"{', '.join(steps) or 'Nothing is cut'}: {kept:,} can be drawn."
    return sentence[0].upper() + sentence[1:]


def recompute_candidates(engine: Engine, request: Request, cancel: Cancel) -> Candidates:
    """For a step whose own were not kept. At int8 they can differ enough to change the likeliest token."""
    kept = {name: value for name, value in request.options.items() if name in _SHAPE_THE_PROMPT}
    one_step = {"max_length": 1, "beam_size": 1, "sampling_topk": 1, "return_end_token": True}
    asked = replace(request, options=kept | one_step | {"return_logits_vocab": True})
    (run,) = (event.run for event in engine.generate(asked, cancel=cancel) if isinstance(event, Finished))
    if not run.outputs[0].candidates:
        raise Cancelled
    return run.outputs[0].candidates[0]


def _softmax(logits: list[float], counts: list[float], temperature: float) -> list[float]:
    """The probability of one token of each group."""
    weights = [math.exp((logit - logits[0]) / temperature) for logit in logits]
    total = sum(weight * count for weight, count in zip(weights, counts, strict=True))
    return [weight / total for weight in weights]


def _keep_first(counts: list[float], sizes: list[float], budget: float) -> list[float]:
    """How many of each group stay, when tokens are taken in order until their sizes reach `budget`."""
    kept = []
    for count, size in zip(counts, sizes, strict=True):
        taken = 0 if budget <= 0 else count if size * count <= budget else math.ceil(budget / size)
        kept.append(taken)
        budget -= taken * size
    return kept
