"""Reducing a step's logits, 4 bytes for each token of the vocabulary, to what is worth keeping."""

from typing import Any

import numpy as np

from wordlathe_engine.runner.protocol import Candidates
from wordlathe_engine.runner.storage import as_array

KEPT = 100
_BINS = 96
_BANNED_BELOW = -1e4  # Bans set a logit to the lowest number of its type.


def logit_rows(logits: Any) -> list[np.ndarray]:
    return list(as_array(logits).copy())  # The rows outlive the step that brought them.


def summarise(row: np.ndarray, written: set[int], chosen: int) -> Candidates:
    earlier = np.fromiter(written, np.intp)
    kept = np.unique(np.concatenate([_best(row), earlier[_best(row[earlier])], [chosen]]))
    kept = kept[np.argsort(-row[kept], kind="stable")]
    peak = row[kept[0]]
    log_total = peak + np.log(np.exp(row - peak).sum(dtype=np.float64))
    is_rest = row > _BANNED_BELOW
    kept = kept[is_rest[kept]]
    is_rest[kept] = False
    return Candidates(kept.tolist(), _rounded(row[kept]), float(log_total), *_histogram(row[is_rest]))


def _best(values: np.ndarray) -> np.ndarray:
    return np.argpartition(values, -KEPT)[-KEPT:] if len(values) > KEPT else np.arange(len(values))


def _histogram(values: np.ndarray) -> tuple[list[float], list[int]]:
    if not len(values):
        return [], []
    depth = values.max() - values
    # Narrow bins at the top, where nearly all of the probability is.
    bins = (np.sqrt(depth / (depth.max() + 1e-3)) * _BINS).astype(np.intp)
    counts, sums = np.bincount(bins), np.bincount(bins, values)
    return _rounded(sums[counts > 0] / counts[counts > 0]), counts[counts > 0].tolist()


def _rounded(values: np.ndarray) -> list[float]:
    rounded: list[float] = values.astype(np.float64).round(4).tolist()
    return rounded
