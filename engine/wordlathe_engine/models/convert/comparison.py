"""Running two conversions of one model over a text and comparing their next-token distributions."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.convert.checkpoint import Array
from wordlathe_engine.models.convert.quality import Quality
from wordlathe_engine.models.model import Model, ModelKind
from wordlathe_engine.progress import Progress, Report
from wordlathe_engine.text.profile import TextProfile, read_profile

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
    int8_folder: Path, source_folder: Path, text: str, report: Report, window: int = WINDOW
) -> Quality:
    report(Progress(STAGE))
    kind: ModelKind = "decoder" if (source_folder / "vocabulary.json").exists() else "encoder-decoder"
    profile = read_profile(Model(str(source_folder), None, kind, source_folder, "source", None))
    if kind == "decoder":
        load, predict = ctranslate2.Generator, _continue
    else:
        load, predict, window = ctranslate2.Translator, _answer, SOURCE_WINDOW
    ids = profile.source.encode(text)
    windows = [profile.source.frame(ids[start : start + window]) for start in range(0, len(ids), window)]
    rows = []
    try:
        source, int8 = (
            load(str(folder), compute_type=compute_type, intra_threads=min(os.cpu_count() or 1, 8))
            for folder, compute_type in ((source_folder, "float32"), (int8_folder, "int8"))
        )
        for done, part in enumerate(windows):
            report(Progress(STAGE, done, len(windows)))
            rows += [_measure(prediction) for prediction in predict(source, int8, part, profile)]
    except (RuntimeError, ValueError, IndexError, MemoryError) as error:
        raise WordlatheError(
            f"The quality check could not run the model: {error}.",
            "Close other programs to free memory, or remove the model and fetch it again.",
        ) from error
    report(Progress(STAGE, len(windows), len(windows)))
    kl, agreement, source_loss, int8_loss = np.mean(rows, axis=0).tolist()
    return Quality(kl, agreement, math.exp(source_loss), math.exp(int8_loss), len(rows))


def _continue(source: Any, int8: Any, ids: list[int], profile: TextProfile) -> Iterator[Prediction]:
    source_logits, int8_logits = (np.array(model.forward_batch([ids]))[0] for model in (source, int8))
    return map(Prediction, ids[1:], source_logits, int8_logits)


def _answer(source: Any, int8: Any, ids: list[int], profile: TextProfile) -> Iterator[Prediction]:
    """No one answer is right for every model, so both are judged on one that the source weights sample."""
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

    ctranslate2.set_random_seed(sum(ids))
    start = [profile.target.pieces[token] for token in profile.forced_start]
    answer, source_logits = run(
        source, sampling_topk=TOP_K, max_decoding_length=MAX_ANSWER, target_prefix=[start]
    )
    _, int8_logits = run(int8, max_decoding_length=len(answer), target_prefix=[answer])
    tokens = [profile.target.ids[piece] for piece in answer]
    return map(Prediction, *(column[len(start) :] for column in (tokens, source_logits, int8_logits)))


def _measure(prediction: Prediction) -> tuple[float, bool, float, float]:
    """KL divergence, whether the top tokens agree, and each model's loss."""
    source, int8 = _log_softmax(prediction.source_logits), _log_softmax(prediction.int8_logits)
    kl = float((np.exp(source) * (source - int8)).sum())
    return (
        kl,
        source.argmax() == int8.argmax(),
        -float(source[prediction.token]),
        -float(int8[prediction.token]),
    )


def _log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max()
    result: Array = shifted - np.log(np.exp(shifted).sum())
    return result
