"""The figures of `wordlathe bench`."""

import time
from dataclasses import dataclass
from statistics import median

from wordlathe_engine import computer
from wordlathe_engine.engine import Engine, precision_for
from wordlathe_engine.errors import UsageError
from wordlathe_engine.options import Values
from wordlathe_engine.progress import Cancel, Progress, Work
from wordlathe_engine.speed.timing import Timing, Workload, time_request

MOST_ROUNDS = 100
SAMPLES = 8
_SHORT_PROMPT, _LONG_PROMPT, _REPLY, _SAMPLE = 16, 512, 64, 32


@dataclass(frozen=True)
class Figure:
    """The median of the rounds, and their range."""

    median: float
    low: float
    high: float


@dataclass(frozen=True)
class Benchmark:
    model: str
    backend: str
    device: str
    compute_type: str
    threads: int
    tuning: str
    processor: str
    rounds: int
    prompt_tokens: int
    """The length of the prompt that `reading_tokens_per_s` was measured on."""
    load_s: float
    first_token_s: Figure
    stream_tokens_per_s: Figure
    reading_tokens_per_s: Figure
    samples_tokens_per_s: Figure
    notes: list[str]


def run_bench(
    engine: Engine, reference: str, settings: Values, rounds: int = 3, cancel: Cancel | None = None
) -> Work[Benchmark]:
    """Loads the model anew, and leaves it loaded."""
    if not 1 <= rounds <= MOST_ROUNDS:
        raise UsageError(f"Cannot time {rounds} rounds.", f"Ask for 1 to {MOST_ROUNDS}.")
    cancel = cancel or Cancel()
    precision = precision_for(settings.get("compute_type", "auto"))
    yield from engine.library.prepare(reference, precision, cancel=cancel)
    engine.close()
    started = time.perf_counter()
    loaded = yield from engine.load(reference, settings, cancel=cancel, fetch=False)
    load_s = time.perf_counter() - started

    _, pool = engine.ready()
    workload = Workload(loaded.model, loaded.text)
    requests = {
        "stream": workload.request(_SHORT_PROMPT, _REPLY),
        "reading": workload.request(_LONG_PROMPT, 1),
        "samples": workload.request(_SHORT_PROMPT, _SAMPLE, SAMPLES),
    }
    time_request(pool, workload.request(_SHORT_PROMPT, 2), cancel)
    timings: dict[str, list[Timing]] = {name: [] for name in requests}
    for done, name in enumerate([*requests] * rounds):
        yield Progress("Measuring", done, rounds * len(requests))
        timings[name].append(time_request(pool, requests[name], cancel))

    prompt_tokens = len(requests["reading"].ids)
    return Benchmark(
        model=loaded.model.name,
        backend=loaded.backend,
        device=loaded.device,
        compute_type=loaded.compute_type,
        threads=loaded.threads,
        tuning=pool.tuning.describe(),
        processor=computer.processor_name(),
        rounds=rounds,
        prompt_tokens=prompt_tokens,
        load_s=load_s,
        first_token_s=_figure([each.first_token_s for each in timings["stream"]]),
        stream_tokens_per_s=_figure([_writing_rate(each, 1) for each in timings["stream"]]),
        reading_tokens_per_s=_figure([prompt_tokens / each.first_token_s for each in timings["reading"]]),
        samples_tokens_per_s=_figure([_writing_rate(each, SAMPLES) for each in timings["samples"]]),
        notes=loaded.notes,
    )


def _writing_rate(timing: Timing, rows: int) -> float:
    return (timing.tokens - rows) / (timing.total_s - timing.first_token_s)


def _figure(values: list[float]) -> Figure:
    return Figure(median(values), min(values), max(values))
