"""The arithmetic under the conditioning."""

import numpy as np
import pytest

from wordlathe_engine.models.convert.affine import Affine
from wordlathe_engine.models.convert.rotation import Rotation
from wordlathe_engine.models.convert.rounding import quantize


def rounded(layer):
    values, scales = map(np.concatenate, zip(*quantize(layer), strict=True))
    return values.astype(int), scales


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@pytest.mark.parametrize("size", [1, 7, 64, 96, 576, 896])
def test_a_rotation_is_orthogonal_and_spreads_every_channel(size):
    rotation, identity = Rotation(size), np.eye(size, dtype=np.float32)
    matrix = rotation.rows(identity)
    assert np.allclose(matrix @ matrix.T, identity, atol=1e-5)
    assert np.allclose(rotation.columns(identity), matrix.T, atol=1e-6)
    assert np.abs(matrix).max() <= 1.001 * np.sqrt(2 / size)


@pytest.mark.parametrize("direction", [None, np.full(64, 1 / 8, np.float32), np.eye(64, dtype=np.float32)[0]])
def test_no_pair_of_products_can_saturate_16_bits(direction):
    weight = np.vstack([noise(5000, 64), np.ones((1, 64)), np.zeros((1, 64)), np.eye(64)], dtype=np.float32)
    values, scales = rounded(Affine(weight, usual_input=direction))
    assert 255 * np.abs(values[:, ::2] + values[:, 1::2]).max() < 2**15
    assert np.abs(values).max() == 127
    assert np.abs(values - weight * scales[:, None]).max() <= 0.76


def test_rounding_errors_cancel_along_the_usual_input():
    weight, direction = noise(500, 1024), Rotation(1024).rows(np.eye(1024, dtype=np.float32)[3])

    def errors(usual_input):
        values, scales = rounded(Affine(weight, usual_input=usual_input))
        return values / scales[:, None] - weight

    assert (errors(direction) @ direction).std() < 0.5 * (errors(None) @ direction).std()
    assert errors(direction).std() < 1.01 * errors(None).std()
