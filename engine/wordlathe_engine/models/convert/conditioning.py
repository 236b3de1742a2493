"""Rewriting weights so that int8 loses less of them, while the float model computes the same logits.

CTranslate2 gives each token's activations one scale, so a few outlying channels drown the rest. Each rewrite
here changes the basis between two matrices. For the residual stream's rotation, each norm's gain and bias
move into the layers that read it. Balancing the feed-forward channels needs a gated or ReLU block. Logits
are not shifted, so the repetition penalty acts as it does on the source weights.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from wordlathe_engine.models.convert.affine import Affine
from wordlathe_engine.models.convert.checkpoint import Array
from wordlathe_engine.models.convert.probe import Probe
from wordlathe_engine.models.convert.rotation import Rotation

_rotation = cache(Rotation)


class Unchanged:
    """Leaves every value as the checkpoint has it. The base of the conditionings."""

    keeps_tied_head = True
    probe: Probe | None = None

    def norm(self, norm: Affine) -> Affine:
        return norm

    def embeddings(self, rows: Array) -> Array:
        return rows

    def reader(self, layer: Affine, norm: Affine | None) -> Affine:
        """A layer that reads the residual stream through `norm`."""
        return layer

    def writer(self, layer: Affine) -> Affine:
        """A layer whose output is added to the residual stream."""
        return layer

    def heads(self, value: Affine, output: Affine, head_size: int) -> tuple[Affine, Affine]:
        return value, output

    def channels(self, gate: Affine | None, inner: Affine, output: Affine) -> tuple[Affine, Affine]:
        """The feed-forward layer to whose scale the activations are proportional, and the one after it."""
        return inner, output


class WithinBlocks(Unchanged):
    """What holds for every transformer: a change of basis inside each head and each feed-forward block."""

    def heads(self, value: Affine, output: Affine, head_size: int) -> tuple[Affine, Affine]:
        rotation = _rotation(head_size)
        return _turn_outputs(value, rotation), Affine(rotation.rows(output.weight), output.bias)

    def channels(self, gate: Affine | None, inner: Affine, output: Affine) -> tuple[Affine, Affine]:
        if self.probe and gate:
            # A channel that was quiet for so few tokens may not stay so, and a loud one may be less so.
            activity = np.maximum(_relative(self.probe.feed_forward(gate, inner, output)), 1) ** 0.8
        else:
            activity = _lengths(inner.weight, axis=1) * (_lengths(gate.weight, axis=1) if gate else 1)
        # As in SmoothQuant, the activations and the weights that read them share the unevenness equally.
        scale = np.sqrt(_lengths(output.weight, axis=0) / activity)
        bias = None if inner.bias is None else inner.bias * scale
        return replace(inner, weight=inner.weight * scale[:, None], bias=bias), Affine(
            output.weight / scale, output.bias
        )


class RotatedStream(WithinBlocks):
    """Also turns the residual stream, as QuaRot does.

    A bare RMSNorm commutes with a rotation, so each norm's gain and bias move into the layers that read it.
    LayerNorm is RMSNorm on a stream whose mean is zero, so `centred` takes the mean from all that is written.
    """

    keeps_tied_head = False

    def __init__(self, width: int, centred: bool) -> None:
        self._rotation = _rotation(width)
        self._centred = centred

    def norm(self, norm: Affine) -> Affine:
        return Affine(np.ones_like(norm.weight))

    def embeddings(self, rows: Array) -> Array:
        return self._rotation.rows(self._centre(rows, axis=1))

    def reader(self, layer: Affine, norm: Affine | None) -> Affine:
        assert norm
        bias = layer.bias
        if norm.bias is not None:
            bias = layer.weight @ norm.bias + (0 if bias is None else bias)
        # A centred stream never shows a row's mean, which would only take up range.
        weight = self._rotation.rows(self._centre(layer.weight * norm.weight, axis=1))
        return Affine(weight, bias, self.probe.usual_direction() if self.probe else None)

    def writer(self, layer: Affine) -> Affine:
        bias = None if layer.bias is None else self._centre(layer.bias, axis=0)
        return _turn_outputs(Affine(self._centre(layer.weight, axis=0), bias), self._rotation)

    def _centre(self, values: Array, axis: int) -> Array:
        return values - values.mean(axis, keepdims=True) if self._centred else values


def _turn_outputs(layer: Affine, rotation: Rotation) -> Affine:
    bias = None if layer.bias is None else rotation.rows(layer.bias)
    return replace(layer, weight=rotation.columns(layer.weight), bias=bias)


def _lengths(matrix: Array, axis: int) -> Array:
    return _relative(np.sqrt(np.einsum("ij,ij->i" if axis else "ij,ij->j", matrix, matrix)))


def _relative(sizes: Array) -> Array:
    """Beside the typical one, and bounded so that a dead or overflowing channel does no harm."""
    relative: Array = np.clip(np.nan_to_num(sizes / (np.median(sizes) or 1), nan=1), 1 / 16, 1024)
    return relative
