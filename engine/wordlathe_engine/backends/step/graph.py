"""A decoder's layers as one graph. It takes the new tokens of any number of rows, one after another."""

import numpy as np

from wordlathe_engine.backends.step.layout import Layout
from wordlathe_engine.backends.step.onnx_graph import Graph
from wordlathe_engine.backends.step.products import Products
from wordlathe_engine.backends.step.rotary import Rotary, read_rotary
from wordlathe_engine.backends.step.weights import Weights

_RMS_EPSILON = 1e-6
# By CTranslate2's ActivationType.
_ACTIVATIONS: list[tuple[str, dict[str, float]]] = [
    ("Relu", {}),
    ("ms.FastGelu", {}),
    ("ms.QuickGelu", {"alpha": 1.0}),
    ("ms.Gelu", {}),
]


class DecoderGraph:
    """`attention.py` makes the inputs that arrange the tokens for attention."""

    def __init__(self, layout: Layout, weights: Weights, epsilon: float | None) -> None:
        self.graph = g = Graph(weights.file)
        self.rotaries: list[Rotary] = []
        self.windows: set[int] = set()
        self._layout, self._weights, self._epsilon = layout, weights, epsilon
        self._products = Products(g)
        # Our converter rotates the stream where it can, which takes out its outliers and leaves even gains.
        self._is_rotated = len(set(weights.floats("layer_norm/gamma").tolist()) - {0.0}) == 1

        stream, added = g.input("tokens"), ""
        for index in range(layout.layers):
            stream, added = self._layer(index, stream, added)
        logits = self._linear("projection", self._add_and_norm("layer_norm", stream, added)[1])
        if cap := layout.setting("final_logit_softcapping"):
            limit = g.constant(np.float32(cap))
            logits = g.op("Mul", g.op("Tanh", g.op("Div", logits, limit)), limit)
        g.ops("Identity", [logits], [g.output("logits")])

    def _layer(self, index: int, stream: str, added: str) -> tuple[str, str]:
        """The residual stream, and what is still to be added to it."""
        g, scope, is_last = self.graph, f"layer_{index}", index == self._layout.layers - 1
        norms_outputs = self._layout.has(f"{scope}/pre_feedforward_layer_norm/gamma")
        first, second = (
            ("input_layer_norm", "pre_feedforward_layer_norm")
            if norms_outputs
            else ("self_attention/layer_norm", "ffn/layer_norm")
        )
        stream, x = self._add_and_norm(f"{scope}/{first}", stream, added)
        added = self._attention(index, x, "collect_wanted" if is_last else "collect")
        if is_last:  # Nothing later looks at the tokens whose logits are not wanted.
            stream = g.op("Gather", stream, g.input("wanted", "int64"))
        if norms_outputs:
            added = self._norm(f"{scope}/post_attention_layer_norm", added)
        stream, x = self._add_and_norm(f"{scope}/{second}", stream, added)
        added = self._feed_forward(f"{scope}/ffn", x)
        return stream, self._norm(f"{scope}/post_feedforward_layer_norm", added) if norms_outputs else added

    def _attention(self, index: int, x: str, collect: str) -> str:
        g, layout, scope = self.graph, self._layout, f"layer_{index}/self_attention"
        size, padded, dtype = layout.head_size, layout.padded_head_size, layout.state_dtype
        heads = self._norm_heads(scope, self._linear(f"{scope}/linear_0", x))
        heads = g.reshape(heads, -1, 1, size)
        if layout.rotary_size:
            if (rotary := read_rotary(layout, self._weights, scope)) not in self.rotaries:
                self.rotaries.append(rotary)
            tables = (g.input(f"{name}{self.rotaries.index(rotary)}") for name in ("cos", "sin"))
            turns = g.input("turns", "int64")
            heads = g.op(
                "ms.RotaryEmbedding",
                heads,
                turns,
                *tables,
                num_heads=1,
                rotary_embedding_dim=layout.rotary_size,
            )
        if padded > size:
            heads = g.op("Pad", heads, g.constant(np.array([0, 0, 0, 0, 0, padded - size], np.int64)))
        packed = g.reshape(g.op("Gather", g.cast(heads, dtype), g.input("spread", "int64")), 0, 0, -1)
        self.windows.add(window := int(layout.setting(f"{scope}/sliding_window")))
        state = [f"keys{index}", f"values{index}"]
        inputs = [
            packed,
            "",
            "",
            *(g.input(name, dtype) for name in state),
            g.input("last", "int32"),
            g.input("total", "int32"),
        ]
        inputs += [*[""] * 3, g.input(f"mask{window}", dtype), *[""] * 5, g.input("counts", "int32")]
        mixed, *_ = g.ops(
            "ms.GroupQueryAttention",
            inputs,
            [f"mixed{index}", *(g.output(f"new_{name}", dtype) for name in state)],
            num_heads=layout.key_heads,
            kv_num_heads=layout.key_heads,
            scale=float(layout.setting(f"{scope}/queries_scale", size**-0.5)),
            softcap=float(layout.setting(f"{scope}/attn_logit_softcapping")),
        )
        heads = g.op("Gather", g.reshape(mixed, -1, padded), g.input(collect, "int64"))
        if padded > size:
            heads = g.op("Gather", heads, g.constant(np.arange(size, dtype=np.int64)), axis=1)
        return self._linear(f"{scope}/linear_1", g.cast(g.reshape(heads, -1, layout.heads * size), "float32"))

    def _norm_heads(self, scope: str, packed: str) -> str:
        g, layout = self.graph, self._layout
        if not layout.has(f"{scope}/q_norm/gamma"):
            return packed
        counts = [layout.heads, layout.key_heads, layout.key_heads]
        heads = g.reshape(packed, -1, sum(counts), layout.head_size)
        queries, keys, values = g.ops("Split", [heads, g.constant(np.array(counts, np.int64))], 3, axis=1)
        return g.op(
            "Concat",
            self._norm(f"{scope}/q_norm", queries),
            self._norm(f"{scope}/k_norm", keys),
            values,
            axis=1,
        )

    def _feed_forward(self, scope: str, x: str) -> str:
        kind, attributes = _ACTIVATIONS[int(self._layout.setting("activation"))]
        inner = self.graph.op(kind, self._linear(f"{scope}/linear_0", x), **attributes)
        if self._layout.has(f"{scope}/linear_0_noact/weight"):
            inner = self.graph.op("Mul", inner, self._linear(f"{scope}/linear_0_noact", x))
        return self._linear(f"{scope}/linear_1", inner, has_outliers=True)

    def _linear(self, scope: str, x: str, has_outliers: bool = False) -> str:
        weights, products = self._weights, self._products
        weight = self._layout.variables[f"decoder/{scope}/weight"]
        if self._layout.is_int8:
            scales = 1 / weights.floats(f"{scope}/weight_scale")
            conditioned = products.by_token_twice if has_outliers else products.by_token
            x = (conditioned if self._is_rotated else products.by_block)(x, weight, scales)
        else:
            x = products.exact(x, weight)
        if self._layout.has(f"{scope}/bias"):
            x = self.graph.op("Add", x, self.graph.constant(weights.floats(f"{scope}/bias")))
        return x

    def _add_and_norm(self, scope: str, stream: str, added: str) -> tuple[str, str]:
        g = self.graph
        if added and not self._layout.has(f"{scope}/beta"):
            gain = g.constant(self._weights.floats(f"{scope}/gamma"))
            epsilon = float(self._epsilon or _RMS_EPSILON)
            normed, *_, stream = g.ops(
                "ms.SkipSimplifiedLayerNormalization",
                [stream, added, gain],
                [f"{scope}/normed", "", "", f"{scope}/sum"],
                epsilon=epsilon,
            )
            return stream, normed
        stream = g.op("Add", stream, added) if added else stream
        return stream, self._norm(scope, stream)

    def _norm(self, scope: str, x: str) -> str:
        g = self.graph
        parts = [f"{scope}/{part}" for part in ("gamma", "beta") if self._layout.has(f"{scope}/{part}")]
        kind, usual = (
            ("LayerNormalization", 1e-5)
            if len(parts) == 2
            else ("SimplifiedLayerNormalization", _RMS_EPSILON)
        )
        constants = (g.constant(self._weights.floats(part)) for part in parts)
        return g.op(kind, x, *constants, epsilon=float(self._epsilon or usual))
