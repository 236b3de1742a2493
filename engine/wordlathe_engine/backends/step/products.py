"""Multiplying tokens by a weight matrix. Every kernel here gives a token the same result in any company."""

import numpy as np

from wordlathe_engine.backends.step.onnx_graph import Graph
from wordlathe_engine.models.variables import Variable

_MIDPOINT = np.uint8(128)
_STEP, _FINER = np.float32(1 / 127), np.float32(1 / 254)
_BLOCK = 64


class Products:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._rounded: dict[str, tuple[str, str]] = {}

    def exact(self, x: str, weight: Variable) -> str:
        g = self._graph
        return g.op("Gemm", x, g.cast(g.stored(weight), "float32"), transB=1)

    def by_token(self, x: str, weight: Variable, scales: np.ndarray) -> str:
        """int8 with one scale for each token. It needs inputs without outliers, and bounded weights."""
        if x not in self._rounded:
            scaled, largest = self._to_unit_range(x)
            self._rounded[x] = self._round(scaled, _STEP), largest
        rounded, largest = self._rounded[x]
        return self._graph.op("Mul", self._multiply(rounded, weight, scales), largest)

    def by_token_twice(self, x: str, weight: Variable, scales: np.ndarray) -> str:
        """`by_token`, with each token's rounding errors as a further row. That leaves room for outliers."""
        g, (scaled, largest) = self._graph, self._to_unit_range(x)
        coarse = self._round(scaled, _STEP)
        error = g.op(
            "Sub", scaled, g.op("DequantizeLinear", coarse, g.constant(_STEP), g.constant(_MIDPOINT))
        )
        both = g.op("Concat", coarse, self._round(error, _STEP * _FINER), axis=0)
        rough, correction = g.ops("Split", [self._multiply(both, weight, scales)], 2, axis=0, num_outputs=2)
        return g.op("Mul", g.op("Add", rough, g.op("Mul", correction, g.constant(_FINER))), largest)

    def by_block(self, x: str, weight: Variable, scales: np.ndarray) -> str:
        """int8 with one scale for each few values. It takes any inputs and weights, but many tokens take it
        two to three times as long as `by_token`."""
        g, (outputs, inputs) = self._graph, weight.shape
        blocks, unsigned = -(-inputs // _BLOCK), g.stored(weight, "uint8")
        if missing := -inputs % _BLOCK:
            unsigned = g.op("Pad", unsigned, g.constant(np.array([0, 0, 0, missing], np.int64)))
        unsigned = g.reshape(g.op("BitwiseXor", unsigned, g.constant(_MIDPOINT)), outputs, blocks, _BLOCK)
        repeated = g.op("Expand", g.constant(scales[:, None]), g.constant(np.array([1, blocks], np.int64)))
        sizes = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK}
        return g.op("ms.MatMulNBits", x, unsigned, repeated, accuracy_level=4, **sizes)

    def _to_unit_range(self, x: str) -> tuple[str, str]:
        """Each token divided by its largest magnitude, and those magnitudes."""
        g = self._graph
        largest = g.op("ReduceMax", g.op("Abs", x), g.constant(np.array([1], np.int64)))
        return g.op("Div", x, largest), largest

    def _round(self, x: str, step: np.float32) -> str:
        g = self._graph
        return g.op("QuantizeLinear", x, g.constant(step), g.constant(_MIDPOINT))

    def _multiply(self, rounded: str, weight: Variable, scales: np.ndarray) -> str:
        g = self._graph
        matrix = g.stored(weight), g.constant(scales), g.constant(np.zeros(len(scales), np.int8))
        return g.op("ms.QGemm", rounded, g.constant(_STEP), g.constant(_MIDPOINT), *matrix, transB=1)
