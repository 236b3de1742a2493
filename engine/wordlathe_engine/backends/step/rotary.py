"""Rotary positions: the tables of cosines and sines, as CTranslate2's settings define them."""

import math
from dataclasses import dataclass

import numpy as np

from wordlathe_engine.backends.step.layout import Layout
from wordlathe_engine.backends.step.weights import Weights

_LINEAR, _PER_FREQUENCY, _LLAMA3 = range(3)


@dataclass(frozen=True)
class Rotary:
    frequencies: tuple[float, ...]
    gain: float

    def tables(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A row for each position, after one that turns nothing."""
        angles = np.outer(positions.astype(np.float32), np.array(self.frequencies, np.float32)).astype(
            np.float64
        )
        cos, sin = tables = np.zeros((2, len(positions) + 1, len(self.frequencies)), np.float32)
        cos[0], tables[:, 1:] = 1, self.gain * np.array([np.cos(angles), np.sin(angles)])
        return cos, sin


def read_rotary(layout: Layout, weights: Weights, scope: str) -> Rotary:
    def setting(name: str, default: float = 0) -> float:
        return layout.setting(f"{scope}/{name}", default)

    size, kind = layout.rotary_size, setting("rotary_scaling_type", -1)
    frequencies = setting("rotary_base", 10_000) ** (-np.arange(0, size, 2) / size)
    factor, original = setting("rotary_scaling_factor", 1), setting("original_max_position_embeddings")
    if kind == _LINEAR:
        frequencies /= factor
    elif kind == _PER_FREQUENCY:
        frequencies /= weights.floats(f"{scope}/rotary_scaling_short_factor")
    elif kind == _LLAMA3:
        low, high = setting("rotary_low_freq_factor", 1), setting("rotary_high_freq_factor", 4)
        kept = np.clip((original * frequencies / (2 * math.pi) - low) / (high - low), 0, 1)
        frequencies *= kept + (1 - kept) / factor
    stretch = setting("max_position_embeddings") // original if original and kind != _LLAMA3 else 1
    gain = math.sqrt(1 + math.log(stretch) / math.log(original)) if stretch > 1 else 1.0
    return Rotary(tuple(frequencies.tolist()), gain)
