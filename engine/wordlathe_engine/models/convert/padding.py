"""Empty channels that make a decoder's matrices quicker to read, and change nothing that it computes.

For each token, oneDNN's AVX2 kernel reads sixteen rows of a matrix side by side. If their length is a
multiple of the cache line, all sixteen wait for memory at the same moment. A quarter of a line more lets them
take turns. Its AVX-512 kernel loses as much by that as this one gains, and Intel's processors use MKL.
"""

import math
from dataclasses import dataclass

import numpy as np

from wordlathe_engine.computer import is_amd_without_avx512
from wordlathe_engine.models.convert.affine import Affine
from wordlathe_engine.models.convert.blueprint import Blueprint
from wordlathe_engine.models.convert.checkpoint import Array

_CACHE_LINE = 64
_EXTRA = 16  # Also the multiple that a GPU's int8 product needs.
_NARROWEST = 512  # Below it, the extra channels cost more than they save.


@dataclass(frozen=True)
class Padding:
    stream: int = 0
    inner: int = 0
    """How many channels are added to the residual stream, and inside each feed-forward block."""
    dilution: float = 1.0
    """What the stream's mean square is multiplied by. An RMSNorm's gain and epsilon must follow it."""

    def norm(self, norm: Affine) -> Affine:
        return Affine(widened(norm.weight * math.sqrt(self.dilution), self.stream)) if self.stream else norm


def padding_for(blueprint: Blueprint) -> Padding:
    """Of a model at int8. An encoder-decoder runs batches, which do not wait for memory."""
    if blueprint.encoder or not is_amd_without_avx512():
        return Padding()
    width = blueprint.decoder.embeddings.shape[1]
    inner = math.prod(blueprint.decoder.layers[0].feed_forward.output.weight.shape) // width
    # Only a rotated stream is sure to have nothing but bare RMSNorms.
    stream = _extra(width) if blueprint.rotatable else 0
    return Padding(stream, _extra(inner), width / (width + stream))


def padded(layer: Affine, inputs: int = 0, outputs: int = 0) -> Affine:
    if not (inputs or outputs):
        return layer
    return Affine(
        np.pad(layer.weight, ((0, outputs), (0, inputs))),
        None if layer.bias is None else widened(layer.bias, outputs),
        None if layer.usual_input is None else widened(layer.usual_input, inputs),
    )


def widened(values: Array, extra: int) -> Array:
    """Along the last axis."""
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, extra)]) if extra else values


def _extra(width: int) -> int:
    return _EXTRA if width >= _NARROWEST and width % _CACHE_LINE == 0 else 0
