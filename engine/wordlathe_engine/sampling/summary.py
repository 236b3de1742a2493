"""Reducing a step's logits, 4 bytes for each token of the vocabulary, to what is worth keeping."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from wordlathe_engine.sampling.request import Candidates
from wordlathe_engine.sampling.rules import likeliest, log_total

KEPT = 100
_KEPT_BARRED = 20
_BINS = 96
_BANNED_BELOW = -1e4  # CTranslate2's bans set a logit to the lowest number of its type.


def summarise(row: np.ndarray, adjusted: Collection[int], chosen: int) -> Candidates:
    """`adjusted` are the tokens that a penalty or a bias may act on."""
    special = np.fromiter(adjusted, np.intp)
    kept = np.unique(np.concatenate([likeliest(row, KEPT), special[likeliest(row[special], KEPT)], [chosen]]))
    kept = kept[np.argsort(-row[kept], kind="stable")]
    is_rest = row > _BANNED_BELOW
    kept = kept[is_rest[kept]]
    is_rest[kept] = False
    return Candidates(kept.tolist(), _rounded(row[kept]), log_total(row), *_histogram(row[is_rest]))


def with_barred(candidates: Candidates, row: np.ndarray, allowed: np.ndarray) -> Candidates:
    """`row` holds the logits before the format ruled any out."""
    barred = np.flatnonzero(~allowed & (row > _BANNED_BELOW))
    if not len(barred):
        return candidates
    best, total = barred[likeliest(row[barred], _KEPT_BARRED)], log_total(row[barred])
    share = math.exp(total - np.logaddexp(total, candidates.log_total))
    return replace(
        candidates, barred_ids=best.tolist(), barred_logits=_rounded(row[best]), barred_share=share
    )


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
