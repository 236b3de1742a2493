"""Multiplying tokens by a weight matrix. Every kernel here gives a token the same result in any company."""

import numpy as np

from wordlathe_engine.backends.step.onnx_graph import Graph
from wordlathe_engine.models.variables import Variable

_MIDPOINT = np.uint8(128)


class Products:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._rounded: dict[str, tuple[str, str]] = {}

    def exact(self, x: str, weight: Variable) -> str:
        g = self._graph
        return g.op("Gemm", x, g.cast(g.stored(weight), "float32"), transB=1)

    def by_token(self, x: str, weight: Variable, scales: np.ndarray) -> str:
        """int8 with one scale for each token. It needs inputs without outliers, and bounded weights."""
        g = self._graph
        one, midpoint = g.constant(np.float32(1)), g.constant(_MIDPOINT)
        if x not in self._rounded:
            largest = g.op("ReduceMax", g.op("Abs", x), g.constant(np.array([1], np.int64)))
            step = g.op("Mul", largest, g.constant(np.float32(1 / 127)))
            self._rounded[x] = g.op("QuantizeLinear", g.op("Div", x, step), one, midpoint), step
        rounded, step = self._rounded[x]
        matrix = g.stored(weight), g.constant(scales), g.constant(np.zeros(len(scales), np.int8))
        return g.op("Mul", g.op("ms.QGemm", rounded, one, midpoint, *matrix, transB=1), step)

    def by_block(self, x: str, weight: Variable, scales: np.ndarray, block: int = 64) -> str:
        """int8 with one scale for each few values, which confines an outlier's harm. Many tokens take it
        two to three times as long as `by_token`."""
        g, (outputs, inputs) = self._graph, weight.shape
        blocks, unsigned = -(-inputs // block), g.stored(weight, "uint8")
        if missing := -inputs % block:
            unsigned = g.op("Pad", unsigned, g.constant(np.array([0, 0, 0, missing], np.int64)))
        unsigned = g.reshape(g.op("BitwiseXor", unsigned, g.constant(_MIDPOINT)), outputs, blocks, block)
        repeated = g.op("Expand", g.constant(scales[:, None]), g.constant(np.array([1, blocks], np.int64)))
        sizes = {"K": inputs, "N": outputs, "bits": 8, "block_size": block}
        return g.op("ms.MatMulNBits", x, unsigned, repeated, accuracy_level=4, **sizes)
