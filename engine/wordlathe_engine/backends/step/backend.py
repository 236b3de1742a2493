"""The step back end's half in the parent."""

import math
from collections.abc import Sequence
from importlib import import_module

from wordlathe_engine.backends.interface import Backend, Call, Done, Load, NativeModel
from wordlathe_engine.backends.step.call import StepCall
from wordlathe_engine.backends.step.layout import chunk_for, read_layout
from wordlathe_engine.models.sizes import available_memory, loaded_bytes
from wordlathe_engine.sampling.request import Decoding, TokenRequest

_ROWS_IN_A_CALL = 256
_PROCESS_BYTES = 110_000_000  # Python, the libraries and a step's activations.


class StepBackend(Backend):
    name = "step"
    is_concurrent = True

    def __init__(self, load: Load) -> None:
        super().__init__(load)
        layout = read_layout(load.model.folder)
        assert layout
        self._bytes_per_token = layout.state_bytes_per_token
        self._score_bytes_per_token = 4 * layout.heads * chunk_for(load.threads)
        # Embeddings are looked up in the file, and all else is packed.
        packed = (
            each for name, each in layout.variables.items() if not name.startswith("decoder/embeddings")
        )
        values = sum(math.prod(each.shape) for each in packed)
        self._loaded_bytes = _PROCESS_BYTES + loaded_bytes(values, "int8" if layout.is_int8 else "source")
        self._cached_bytes = 0

    @staticmethod
    def open(load: Load) -> NativeModel:
        from wordlathe_engine.backends.step.model import StepModel

        return StepModel(load, StepBackend(load).peak_bytes(0))

    @staticmethod
    def preload() -> None:
        import_module("wordlathe_engine.backends.step.model")

    def peak_bytes(self, tokens: int, width: int = 1) -> int:
        return self._loaded_bytes + int(
            1.1 * tokens * (width * self._bytes_per_token + self._score_bytes_per_token)
        )

    @property
    def cached_bytes(self) -> int:
        return self._cached_bytes

    def batches(self, requests: Sequence[TokenRequest]) -> list[list[int]]:
        """Prompts that start alike come together, so that what they share is read once."""
        order = sorted(range(len(requests)), key=lambda index: requests[index].ids)
        return [order[start : start + _ROWS_IN_A_CALL] for start in range(0, len(order), _ROWS_IN_A_CALL)]

    def call(self, requests: Sequence[TokenRequest]) -> StepCall:
        return StepCall(list(requests))

    def read_ahead(self, ids: list[int]) -> Call | None:
        ids = ids[: available_memory() // 2 // self._bytes_per_token]
        return (
            StepCall([TokenRequest(ids, Decoding(cache_static_prompt=True), max_length=0)]) if ids else None
        )

    def note(self, event: Call | Done | None) -> None:
        if not isinstance(event, StepCall):
            self._cached_bytes = event.cached_bytes if isinstance(event, Done) else 0
