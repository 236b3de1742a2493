"""Reducing a step's logits, 4 bytes for each token of the vocabulary, to what is worth keeping."""

from typing import Any

import ctranslate2
import numpy as np

from wordlathe_engine.runner.protocol import Candidates

KEPT = 64
_BANNED_BELOW = -1e4  # Bans set a logit to the lowest number of its type.


def top_candidates(logits: Any) -> list[Candidates]:
    on_cpu = logits.to(ctranslate2.DataType.float32).to_device(ctranslate2.Device.cpu)
    return [_reduce(row) for row in np.asarray(on_cpu)]


def _reduce(row: np.ndarray) -> Candidates:
    kept = min(KEPT, len(row))
    best = np.argpartition(row, -kept)[-kept:]
    best = best[np.argsort(-row[best], kind="stable")]
    peak = row[best[0]]
    best = best[row[best] > _BANNED_BELOW]
    log_total = peak + np.log(np.exp(row - peak).sum(dtype=np.float64))
    return Candidates(best.tolist(), row[best].tolist(), float(log_total))
