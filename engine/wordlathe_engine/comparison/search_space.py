"""What a search for the best settings may change, and which cases it may look at."""

import hashlib
from dataclasses import dataclass, replace
from functools import partial

from wordlathe_engine.comparison.axes import CHAT, DERIVED, FORMAT, FREE, MODEL, SYSTEM, TEMPLATE, Axis
from wordlathe_engine.comparison.checks import normalised
from wordlathe_engine.comparison.sweep import Sweep
from wordlathe_engine.errors import UsageError
from wordlathe_engine.options import review
from wordlathe_engine.options.rules import has_format, is_greedy
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.text.reasoning import can_think

DEFAULT_BUDGET_S, MAX_BUDGET_S, FEWEST_CASES = 300, 86_400, 4


@dataclass(frozen=True)
class Suggestion:
    axis: Axis
    description: str


def suggestions(sweep: Sweep, loaded: LoadedModel) -> list[Suggestion]:
    """The changes that most often help with answers like these, less any that the sweep makes already."""
    now = review(sweep.options, loaded.situation(several_prompts=True)).effective
    references = [case.reference for case in sweep.cases if case.reference]
    are_answers = bool(references) and sweep.check is not None and sweep.check.kind != "regex"
    is_prose = are_answers and sweep.check is not None and sweep.check.kind == "chrf"
    form = sweep.format if are_answers and loaded.is_decoder else {}
    offers = [
        (
            bool(form) and not has_format(now) and now["beam_size"] == 1,
            Axis(FORMAT, [DERIVED]),
            "Allow only the expected labels" if "choices" in form else "Allow only JSON like the expected",
        ),
        (not is_greedy(now), Axis("sampling_topk", [1]), "Always take the likeliest token"),
        (not sweep.chat and bool(loaded.text.chat_template), Axis(CHAT, [True]), "Send it as a chat message"),
        (
            loaded.is_decoder
            and are_answers
            and not (has_format(now) or now["stop"] or (form and sweep.chat) or "\n" in "".join(references)),
            Axis("stop", [["\n"]]),
            "Stop at the end of the first line",
        ),
        (
            is_prose and now["repetition_penalty"] == 1,
            Axis("repetition_penalty", [1.1]),
            "Discourage repetition",
        ),
        (not loaded.is_decoder and now["beam_size"] == 1, Axis("beam_size", [4]), "Search with four beams"),
        (
            can_think(loaded.text.chat_template or "") and now["thinking"],
            Axis("thinking", [False]),
            "Answer without thinking",
        ),
    ]
    varied = {axis.name for axis in sweep.axes}
    return [Suggestion(axis, text) for helps, axis, text in offers if helps and axis.name not in varied]


def check_budget(seconds: float) -> float:
    if not 0 < seconds <= MAX_BUDGET_S:
        raise UsageError(f"The time for a search must be above 0, and at most {MAX_BUDGET_S:,} seconds.")
    return seconds


def as_search(sweep: Sweep, more: list[Axis]) -> Sweep:
    """Its first setting is the start: each axis begins with what the sweep has without it."""
    start = {
        MODEL: sweep.model,
        SYSTEM: sweep.system,
        TEMPLATE: sweep.template,
        CHAT: sweep.chat,
        FORMAT: None if has_format(sweep.options) else FREE,
    } | sweep.options
    axes = []
    for axis in (*sweep.axes, *more):
        if axis.name == "seed":
            raise UsageError("A lucky seed does not carry over to new cases.", "Use samples instead.")
        first = start.get(axis.name)
        axes.append(Axis(axis.name, [first, *(value for value in axis.values if value != first)]))
    return replace(sweep, axes=axes)


def changes(sweep: Sweep, setting: int) -> int:
    start = sweep.settings[0].choices
    return sum(value != start[name] for name, value in sweep.settings[setting].choices.items())


def distinct_settings(sweep: Sweep, loaded: LoadedModel | None) -> list[int]:
    """Fewest changes first, and none whose further change has no effect on the `loaded` model."""
    first: dict[str, int] = {}
    for at in sorted(range(len(sweep.settings)), key=partial(changes, sweep)):
        setting = sweep.settings[at]
        options = setting.options
        if loaded and loaded.model.name == setting.model and setting.loading == sweep.settings[0].loading:
            options = review(options, loaded.situation(several_prompts=True)).effective
        first.setdefault(repr(replace(setting, choices={}, options=options)), at)
    return [*first.values()]


def split(sweep: Sweep) -> tuple[list[int], list[int]]:
    """The cases to search on and those to hold out: half each, with each label shared out evenly.

    It follows from the cases' text, so that searching again cannot find a luckier split.
    """
    check, cases = sweep.check, sweep.cases
    distinct = {
        case.input: at for at, case in reversed([*enumerate(cases)]) if check and check.applies_to(case)
    }
    if len(distinct) < FEWEST_CASES:
        raise UsageError(
            f"A search needs {FEWEST_CASES} or more different cases to check, and has {len(distinct)}.",
            "Add cases with expected answers: 40 or more tell settings apart well.",
        )
    shuffled = sorted(
        distinct.values(), key=lambda at: hashlib.sha256(repr(cases[at].input).encode()).digest()
    )
    by_label = sorted(shuffled, key=lambda at: normalised(cases[at].reference)) if sweep.labels else shuffled
    held_out = set(by_label[1::2])
    return [at for at in shuffled if at not in held_out], [at for at in shuffled if at in held_out]
