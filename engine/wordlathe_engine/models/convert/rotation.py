"""A fixed orthogonal matrix that spreads each channel over all the others."""

import hashlib
import math

import numpy as np

from wordlathe_engine.models.convert.checkpoint import Array

_LARGEST_HADAMARD = 64
CACHED_VALUES = 2**16
"""A piece of this size stays in the processor's cache through several passes."""


class Rotation:
    """Random signs, then the Kronecker product of a Hartley and a Hadamard matrix.

    That exists for every size, has no large entry, and costs a + b products a value where a dense matrix of
    size a × b costs a × b.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._hadamard = _hadamard(math.gcd(size, _LARGEST_HADAMARD))
        self._hartley = _hartley(size // len(self._hadamard))
        # A hash rather than a random generator, whose stream may change between NumPy releases.
        bits = np.frombuffer(hashlib.shake_128(b"wordlathe").digest(size), np.uint8) & 1
        self._signs = 1 - 2 * bits.astype(np.float32)

    def rows(self, values: Array) -> Array:
        """Turn every run of `size` values along the last axis."""
        runs = values.reshape(-1, self._size)
        turned = np.empty(runs.shape, np.float32)
        a, b = len(self._hartley), len(self._hadamard)
        step = max(1, CACHED_VALUES // self._size)
        for start in range(0, len(runs), step):
            part = (runs[start : start + step] * self._signs).reshape(-1, b) @ self._hadamard
            if a > 1:
                part = self._hartley @ part.reshape(-1, a, b)
            turned[start : start + step] = part.reshape(-1, self._size)
        return turned.reshape(values.shape)

    def columns(self, values: Array) -> Array:
        """Turn every run of `size` values along the first axis."""
        a, b = len(self._hartley), len(self._hadamard)
        signed_hadamards = self._hadamard * self._signs.reshape(a, 1, b)
        turned: Array = signed_hadamards @ values.reshape(len(values) // self._size, a, b, -1)
        if a > 1:
            turned = self._hartley @ turned.reshape(len(turned), a, -1)
        return turned.reshape(values.shape)


def _hadamard(size: int) -> Array:
    index = np.arange(size)
    signs: Array = (-1.0) ** np.bitwise_count(index[:, None] & index)
    return (signs / math.sqrt(size)).astype(np.float32)


def _hartley(size: int) -> Array:
    angles = 2 * np.pi * np.outer(np.arange(size), np.arange(size)) / size
    waves: Array = np.cos(angles) + np.sin(angles)
    return (waves / math.sqrt(size)).astype(np.float32)
