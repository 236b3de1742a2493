"""Rewriting weights so that int8 loses less of them, while the float model computes the same logits.

CTranslate2 gives each token's activations one scale, so a few outlying channels drown the rest. Each rewrite
here changes the basis between two matrices, and needs no sample text.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from wordlathe_engine.models.convert.checkpoint import Array
from wordlathe_engine.models.convert.rotation import Rotation

_rotation = cache(Rotation)


@dataclass(frozen=True)
class Affine:
    """A linear layer's matrix, or a norm's gain, with its bias."""

    weight: Array
    bias: Array | None = None


class Unchanged:
    """Leaves every value as the checkpoint has it. The base of the conditionings."""

    keeps_tied_head = True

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
        import os

        A, B = map(float, os.environ.get("CV_AB", "0.5,0.5").split(","))
        activity = _lengths(inner.weight, axis=1)
        if gate:
            activity = activity * _lengths(gate.weight, axis=1)
        scale = _lengths(output.weight, axis=0) ** B / activity**A
        bias = None if inner.bias is None else inner.bias * scale
        return Affine(inner.weight * scale[:, None], bias), Affine(output.weight / scale, output.bias)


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
        return Affine(self._rotation.rows(self._centre(layer.weight * norm.weight, axis=1)), bias)

    def writer(self, layer: Affine) -> Affine:
        bias = None if layer.bias is None else self._centre(layer.bias, axis=0)
        return _turn_outputs(Affine(self._centre(layer.weight, axis=0), bias), self._rotation)

    def _centre(self, values: Array, axis: int) -> Array:
        return values - values.mean(axis, keepdims=True) if self._centred else values


def _turn_outputs(layer: Affine, rotation: Rotation) -> Affine:
    return Affine(rotation.columns(layer.weight), None if layer.bias is None else rotation.rows(layer.bias))


def _lengths(matrix: Array, axis: int) -> Array:
    """Each row's or column's length beside the typical one, bounded so that a dead channel does no harm."""
    lengths = np.sqrt(np.einsum("ij,ij->i" if axis else "ij,ij->j", matrix, matrix))
    relative: Array = np.clip(lengths / (np.median(lengths) or 1), 1 / 16, 16)
    return relative
