"""A rough pass over a few tokens, to see what the layers of a decoder-only model usually receive.

Arbitrary tokens serve as well as real text, since most of that pattern belongs to the weights. The pass
ignores windows and scaling and assumes the usual activations, which is safe: its estimates only choose among
equivalent weights.
"""

from typing import cast

import numpy as np

from wordlathe_engine.models.convert.affine import Affine
from wordlathe_engine.models.convert.blueprint import Settings
from wordlathe_engine.models.convert.checkpoint import Array

_TOKEN_COUNT = 128
_COMMON_IDS = range(300, 4300)  # Past the bytes and markers, tokenizers list their commonest pieces first.


def probe_tokens(vocabulary_size: int) -> list[int]:
    # RandomState, because its stream is frozen across NumPy releases.
    picks = np.random.RandomState(0).choice(_COMMON_IDS, _TOKEN_COUNT)
    return [int(token) % vocabulary_size for token in picks]


class Probe:
    """Follows the rotated residual stream, whose norms have no gain."""

    def __init__(self, embeddings: Array, epsilon: float) -> None:
        self._stream = embeddings
        self._epsilon = epsilon

    def usual_direction(self) -> Array:
        """The unit vector along the stream's mean, which holds about half of a token's energy."""
        mean = self._normalised(self._stream).mean(axis=0)
        direction: Array = np.nan_to_num(mean / (np.linalg.norm(mean) or 1))
        return direction

    def attend(
        self, layers: list[Affine], head_norms: list[Affine], settings: Settings, head_size: int
    ) -> None:
        """`layers` are the query, key, value and output projections."""
        inputs, count = self._normalised(self._stream), len(self._stream)
        query, key, value = (
            layer(inputs).reshape(count, -1, head_size).swapaxes(0, 1) for layer in layers[:3]
        )
        if head_norms:
            query, key = (
                self._normalised(x) * n.weight for x, n in zip((query, key), head_norms, strict=True)
            )
        if "rotary_dim" in settings:
            query, key = (_with_positions(x, settings) for x in (query, key))
        scores = query.reshape(len(key), -1, count, head_size) @ key[:, None].mT * head_size**-0.5
        scores += np.triu(np.full((count, count), -np.inf, np.float32), 1)
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        context = weights @ value[:, None] / weights.sum(-1, keepdims=True)
        self._stream = self._stream + layers[3](context.transpose(2, 0, 1, 3).reshape(count, -1))

    def feed_forward(self, gate: Affine | None, inner: Affine, output: Affine) -> Array:
        """Returns how large each channel runs, with its peaks counting most."""
        inputs = self._normalised(self._stream)
        activations = inner(inputs)
        if gate:
            gates = gate(inputs)
            activations *= gates * _sigmoid(gates)  # SiLU
        else:
            activations *= _sigmoid(1.702 * activations)  # Nearly GELU
        self._stream = self._stream + output(activations)
        # An error matters in proportion to the stream that it joins.
        squares = np.square(activations / self._size(self._stream))
        activity: Array = np.square(squares).mean(axis=0) ** 0.25
        return activity

    def _normalised(self, values: Array) -> Array:
        return values / self._size(values)

    def _size(self, values: Array) -> Array:
        size: Array = np.sqrt(np.square(values).mean(-1, keepdims=True) + self._epsilon)
        return size


def _sigmoid(values: Array) -> Array:
    result: Array = (1 + np.tanh(values / 2)) / 2  # This form cannot overflow.
    return result


def _with_positions(heads: Array, settings: Settings) -> Array:
    half = cast(int, settings["rotary_dim"]) // 2
    frequencies = cast(float, settings["rotary_base"]) ** (-np.arange(half, dtype=np.float32) / half)
    angles = np.outer(np.arange(heads.shape[1], dtype=np.float32), frequencies)
    cos, sin = np.cos(angles), np.sin(angles)
    first, second, rest = np.split(heads, [half, 2 * half], axis=-1)
    return np.concatenate([first * cos - second * sin, second * cos + first * sin, rest], axis=-1)
