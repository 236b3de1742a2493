"""One step of a decoder: new tokens in, logits out, and the attention state extended in place."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wordlathe_engine.backends.step.attention import Extension, arrange
from wordlathe_engine.backends.step.graph import DecoderGraph
from wordlathe_engine.backends.step.layout import Layout, chunk_for
from wordlathe_engine.backends.step.state import AttentionState
from wordlathe_engine.backends.step.weights import Weights
from wordlathe_engine.files import read_optional_object


class Decoder:
    def __init__(self, folder: Path, layout: Layout, threads: int) -> None:
        self.layout, self.chunk = layout, chunk_for(threads)
        self._weights = Weights(folder, layout)
        epsilon = read_optional_object(folder / "config.json").get("layer_norm_epsilon")
        built = DecoderGraph(layout, self._weights, epsilon)
        self._session = built.graph.open(threads, packs_in_parallel=layout.is_int8)
        self._rotaries, self._windows = built.rotaries, built.windows
        self._inputs = {each.name for each in self._session.get_inputs()}
        self._binding = self._session.io_binding()
        self._bound: tuple[Any, ...] = ()

    def extend(self, state: AttentionState, extensions: Sequence[Extension]) -> np.ndarray:
        """The wanted logits of each extension in turn. Whatever a slot held from `start` on is replaced."""
        slots = range(min(each.slot for each in extensions), max(each.slot for each in extensions) + 1)
        inputs = arrange(self.layout, extensions, slots, self._windows)
        state.reserve(slots.stop, int(inputs["total"][0]))
        self._bind(state, slots)
        inputs["tokens"] = np.concatenate([self._embed(each.ids, each.start) for each in extensions])
        positions = np.concatenate([each.start + np.arange(len(each.ids)) for each in extensions])
        for number, rotary in enumerate(self._rotaries):
            inputs[f"cos{number}"], inputs[f"sin{number}"] = rotary.tables(positions)
        for name in self._inputs & inputs.keys():
            self._binding.bind_cpu_input(name, inputs[name])
        logits = np.empty((len(inputs["wanted"]), self.layout.vocabulary_size), np.float32)
        self._binding.bind_output("logits", "cpu", 0, np.float32, logits.shape, logits.ctypes.data)
        for slot, start, _, _ in extensions:
            state.tokens[slot] = state.tokens[slot][:start]  # In case the step fails halfway.
        self._session.run_with_iobinding(self._binding)
        for slot, _, ids, _ in extensions:
            state.tokens[slot] = np.concatenate([state.tokens[slot], ids])
        return logits[: sum(len(each.wanted) for each in extensions)]

    def _embed(self, ids: np.ndarray, start: int) -> np.ndarray:
        layout, weights = self.layout, self._weights
        rows = weights.floats("embeddings/weight", ids)
        if layout.is_int8:
            rows /= weights.floats("embeddings/weight_scale", ids)[:, None]
        # It is a switch for the usual factor, or the factor itself.
        scale = layout.setting("scale_embeddings", True)
        rows *= rows.shape[1] ** (0.5 * scale) if isinstance(scale, int) else scale
        if layout.has("position_encodings/encodings"):
            rows += weights.floats("position_encodings/encodings", slice(start, start + len(ids)))
        return rows

    def _bind(self, state: AttentionState, slots: range) -> None:
        """By address, so that the operator reads and extends one buffer, and the binding keeps none alive."""
        if (bound := (state.allocation, slots)) != self._bound:
            self._bound = bound
            for index, layer in enumerate(state.layers):
                for name, part in zip(
                    (f"keys{index}", f"values{index}"), layer[:, slots.start : slots.stop], strict=True
                ):
                    place = ("cpu", 0, part.dtype.type, part.shape, part.ctypes.data)
                    self._binding.bind_input(name, *place)
                    self._binding.bind_output(f"new_{name}", *place)
