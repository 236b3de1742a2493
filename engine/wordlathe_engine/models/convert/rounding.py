"""Rounding weights to int8, with a scale for each row.

A processor without VNNI adds two neighbouring products of a weight and an activation (0 to 255) in 16 bits,
which saturate. That does far more harm than losing half a bit, so no two neighbouring weights here add up to
more than ±128, and 255 × 128 fits.
"""

from collections.abc import Iterator

import numpy as np

from wordlathe_engine.models.convert.affine import Affine
from wordlathe_engine.models.convert.checkpoint import Array
from wordlathe_engine.models.convert.rotation import CACHED_VALUES

_MAX_NUDGE = 0.25
_MAX_VALUE = 127
_MAX_PAIR = 127.4  # Nudging and rounding both values adds at most 1.5.


def quantize(layer: Affine) -> Iterator[tuple[Array, Array]]:
    """Blocks of rows, each with the factors that its rows were multiplied by."""
    step = max(1, CACHED_VALUES // layer.weight.shape[1])
    for start in range(0, len(layer.weight), step):
        rows = layer.weight[start : start + step]
        pairs = rows[:, :-1:2] + rows[:, 1::2]
        steps = np.maximum(np.abs(rows).max(1) / _MAX_VALUE, np.abs(pairs).max(1, initial=0) / _MAX_PAIR)
        scales = 1 / np.where(steps < 1e-30, 1, steps)
        scaled = rows * scales[:, None]
        if layer.usual_input is not None:
            scaled += _nudges(scaled, layer.usual_input)
        yield np.rint(scaled, out=scaled).astype(np.int8), scales


def _nudges(scaled: Array, direction: Array) -> Array:
    """Small shifts that tip the closest calls, so that each row's errors nearly cancel along `direction`."""
    errors = (scaled - np.rint(scaled)) @ direction
    limit = _MAX_NUDGE / max(np.abs(direction).max(), 1e-9)
    nudges: Array = errors.clip(-limit, limit)[:, None] * direction
    return nudges
