"""Running two conversions of one model over a text and comparing their next-token distributions."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wordlathe_engine.backends.choice import BACKENDS, cpu_backend
from wordlathe_engine.backends.ctranslate2.model import seed_library
from wordlathe_engine.backends.interface import BackendUnusable, Load, TokenWindow
from wordlathe_engine.computer import physical_cores
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.convert.checkpoint import Array
from wordlathe_engine.models.convert.quality import Quality
from wordlathe_engine.models.model import Model, ModelKind
from wordlathe_engine.models.text_files import read_profile
from wordlathe_engine.progress import Progress, Report
from wordlathe_engine.sampling.rules import log_total
from wordlathe_engine.text.profile import TextProfile

STAGE = "Checking quality"
WINDOW = 256
SOURCE_WINDOW = 64
MAX_ANSWER = 32
TOP_K = 10  # Sampling from the whole tail leads to nonsense, which no user asks a model to continue.


class Prediction(NamedTuple):
    token: int
    source_logits: Array
    int8_logits: Array


def compare(
    int8_folder: Path, source_folder: Path, text: str, backend: str, report: Report, window: int = WINDOW
) -> Quality:
    """On the CPU. Call it in a child process."""
    report(Progress(STAGE))
    kind: ModelKind = "decoder" if (source_folder / "vocabulary.json").exists() else "encoder-decoder"
    source = Model(str(source_folder), None, kind, source_folder, "source", None)
    int8 = replace(source, folder=int8_folder, precision="int8")
    profile, window = read_profile(source), window if kind == "decoder" else SOURCE_WINDOW
    ids = profile.source.encode(text)
    windows = [profile.source.frame(ids[start : start + window]) for start in range(0, len(ids), window)]
    try:
        if kind == "decoder":
            rows = [*map(_measure, _continue(source, int8, backend, windows, report))]
        else:
            translators, rows = [_open(model, backend).native for model in (source, int8)], []
            for done, part in enumerate(windows):
                report(Progress(STAGE, done, len(windows)))
                rows += map(_measure, _answer(translators, part, profile))
    except (RuntimeError, ValueError, IndexError, MemoryError) as error:
        raise WordlatheError(
            f"The quality check could not run the model: {error}.",
            "Close other programs to free memory, or remove the model and fetch it again.",
        ) from error
    report(Progress(STAGE, len(windows), len(windows)))
    kl, agreement, source_loss, int8_loss = np.mean(rows, axis=0).tolist()
    return Quality(kl, agreement, math.exp(source_loss), math.exp(int8_loss), len(rows))


def _open(model: Model, backend: str) -> Any:
    compute_type = "int8" if model.precision == "int8" else "float32"
    name = cpu_backend(model, compute_type) if backend == "step" else "ctranslate2"
    load = Load(model, name, "cpu", 0, compute_type, min(physical_cores(), 8))
    try:
        return BACKENDS[name].open(load)
    except BackendUnusable:
        return BACKENDS["ctranslate2"].open(load)


def _continue(
    source: Model, int8: Model, backend: str, windows: list[list[int]], report: Report
) -> Iterator[Prediction]:
    """One model at a time is in memory."""

    def predictions(model: Model, done: int) -> Iterator[Array]:
        native = _open(model, backend)
        for number, ids in enumerate(windows):
            report(Progress(STAGE, done + number, 2 * len(windows)))
            for _, lines in native.read([TokenWindow(ids, range(len(ids) - 1))]):
                yield from lines

    tokens = (token for ids in windows for token in ids[1:])
    return map(Prediction, tokens, list(predictions(source, 0)), predictions(int8, len(windows)), strict=True)


def _answer(translators: list[Any], ids: list[int], profile: TextProfile) -> Iterator[Prediction]:
    """No one answer is right for every model, so both are judged on one that the source weights sample."""
    source, int8 = translators
    pieces = [profile.source.pieces[token] for token in ids]

    def run(model: Any, **options: object) -> tuple[list[str], list[Array]]:
        (result,) = model.translate_batch(
            [pieces],
            beam_size=1,
            min_decoding_length=0,
            return_end_token=True,
            return_logits_vocab=True,
            **options,
        )
        return result.hypotheses[0], [np.array(row) for row in result.logits[0]]

    seed_library(sum(ids))
    start = [profile.target.pieces[token] for token in profile.forced_start]
    answer, source_logits = run(
        source, sampling_topk=TOP_K, max_decoding_length=MAX_ANSWER, target_prefix=[start]
    )
    _, int8_logits = run(int8, max_decoding_length=len(answer), target_prefix=[answer])
    tokens = [profile.target.ids[piece] for piece in answer]
    return map(
        Prediction, *(column[len(start) :] for column in (tokens, source_logits, int8_logits)), strict=True
    )


def _measure(prediction: Prediction) -> tuple[float, bool, float, float]:
    """KL divergence, whether the top tokens agree, and each model's loss."""
    source, int8 = (each - log_total(each) for each in (prediction.source_logits, prediction.int8_logits))
    kl = float((np.exp(source) * (source - int8)).sum())
    return (
        kl,
        source.argmax() == int8.argmax(),
        -float(source[prediction.token]),
        -float(int8[prediction.token]),
    )
