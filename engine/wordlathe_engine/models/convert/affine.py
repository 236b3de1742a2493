"""Weights in memory."""

from dataclasses import dataclass

from wordlathe_engine.models.convert.checkpoint import Array


@dataclass(frozen=True)
class Affine:
    """A linear layer's matrix, or a norm's gain, with its bias."""

    weight: Array
    bias: Array | None = None
    usual_input: Array | None = None
    """A unit vector along which rounding errors should cancel."""

    def __call__(self, inputs: Array) -> Array:
        outputs: Array = inputs @ self.weight.T
        return outputs if self.bias is None else outputs + self.bias
