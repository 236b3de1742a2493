"""A model.bin's variables, mapped into memory."""

import mmap
from pathlib import Path

import numpy as np

from wordlathe_engine.backends.step.layout import Layout


class Weights:
    def __init__(self, folder: Path, layout: Layout) -> None:
        self._variables = layout.variables
        self.file = folder / "model.bin"
        with self.file.open("rb") as stream:
            self._map = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)

    def floats(self, name: str, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        shape, dtype, offset, size, _ = self._variables[f"decoder/{name}"]
        data = np.frombuffer(self._map, np.uint8, size, offset)
        if dtype == "bfloat16":  # NumPy has no such type. It is the upper half of a float32.
            return (data.view(np.uint16).reshape(shape)[rows].astype(np.uint32) << 16).view(np.float32)
        return data.view(dtype).reshape(shape)[rows].astype(np.float32)
