"""A few milliseconds' proof that ONNX Runtime's matrix kernels compute rightly on this processor."""

import tempfile
from pathlib import Path

import numpy as np

from wordlathe_engine.backends.interface import BackendUnusable
from wordlathe_engine.backends.step.onnx_graph import Graph
from wordlathe_engine.backends.step.products import Products
from wordlathe_engine.models.variables import Variable

_OUTPUTS, _INPUTS, _TOKENS = 48, 192, 9
_MOST_ERROR = 0.02


def check_kernels(is_int8: bool) -> None:
    """The weights are as large as a model's can be, where a kernel that adds in 16 bits would saturate."""
    waves = np.sin(np.arange((_OUTPUTS + _TOKENS) * _INPUTS, dtype=np.float32) ** 2).reshape(-1, _INPUTS)
    x, matrices = waves[:_TOKENS], [np.rint(waves[_TOKENS:] * most).astype(np.int8) for most in (64, 127)]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (file := Path(folder, "weights")).write_bytes(b"".join(each.tobytes() for each in matrices))
        bounded, full = (
            Variable(each.shape, "int8", at * each.size, each.size, None) for at, each in enumerate(matrices)
        )
        graph, ones = Graph(file), np.ones(_OUTPUTS, np.float32)
        products, name = Products(graph), graph.input("x")
        if is_int8:
            results = [
                products.by_token(name, bounded, ones),
                products.by_token_twice(name, bounded, ones),
                products.by_block(name, full, ones),
            ]
        else:
            results = [products.exact(name, bounded)]
        for each in results:
            graph.output(each)
        session = graph.open(1)
        for tokens in (x[:1], x):
            for found, matrix in zip(
                session.run(None, {name: tokens}), matrices[:1] + matrices, strict=False
            ):
                right = tokens @ matrix.T
                if not np.linalg.norm(found - right) <= _MOST_ERROR * np.linalg.norm(right):
                    raise BackendUnusable(
                        "ONNX Runtime computes wrongly on this processor.", "Choose the ctranslate2 back end."
                    )
