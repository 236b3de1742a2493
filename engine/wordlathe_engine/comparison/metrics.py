"""What is measured of each cell."""

from functools import cache, lru_cache
from typing import Any

from wordlathe_engine.tasks.run import Run
from wordlathe_engine.text.reasoning import OPEN, split_reasoning

METRICS = {
    "pass_rate": ("Passed", "{:.0%}"),
    "tokens": ("Length", "{:.0f}"),
    "mean_log_prob": ("Mean log-prob.", "{:.2f}"),
    "repetition": ("Repetition", "{:.0%}"),
    "tokens_per_s": ("Tokens/s", "{:.1f}"),
    "seconds": ("Seconds", "{:.2f}"),
    "chrf": ("chrF", "{:.1f}"),
}
_NGRAM = 3


def answer_of(run: Run) -> str:
    """What is checked: the first result, without a reasoning model's thoughts."""
    return split_reasoning(run.outputs[0].new_text, run.prompt.rstrip().endswith(OPEN))[1]


@lru_cache(maxsize=1024)  # Labels repeat, and a check asks again for what was just measured.
def chrf(text: str, reference: str) -> float:
    return float(_chrf().sentence_score(text, [reference]).score)


def measure(run: Run, reference: str) -> dict[str, float]:
    """Of the run's first result. What cannot be measured is left out."""
    output = run.outputs[0]
    ids = output.new_ids
    ngrams = list(zip(*(ids[at:] for at in range(_NGRAM)), strict=False))
    found = {
        "tokens": len(ids),
        "mean_log_prob": _mean_log_prob(run),
        "repetition": 1 - len(set(ngrams)) / len(ngrams) if ngrams else 0.0,
        "tokens_per_s": run.timings.tokens_per_s if len(ids) > 1 else None,
        "seconds": run.timings.total_s,
        "chrf": chrf(answer_of(run), reference) if reference else None,
    }
    return {name: value for name, value in found.items() if value is not None}


def show_metric(name: str, value: float) -> str:
    return METRICS[name][1].format(value)


def _mean_log_prob(run: Run) -> float | None:
    output, options = run.outputs[0], run.options
    if output.log_probs:
        return sum(output.log_probs) / len(output.log_probs)
    # A search reports only a score. It can be turned back when nothing but the length penalty went into it.
    is_plain = not any(
        options[name] for name in ("coverage_penalty", "return_alternatives", "prefix_bias_beta")
    )
    if output.score is None or not is_plain or output.stop_reason == "stop_string":
        return None
    length = len(output.new_ids) + (output.stop_reason == "end" and not options["return_end_token"])
    forced = run.request.hidden + max(0, len(run.request.echo) - 1)
    return float(output.score * (length + forced) ** options["length_penalty"] / length)


@cache
def _chrf() -> Any:
    from sacrebleu.metrics.chrf import CHRF

    return CHRF()
