"""Reading a safetensors checkpoint a tensor at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes  # noqa: F401  # Teaches NumPy bfloat16.
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import read_optional_object
from wordlathe_engine.models.convert.blueprint import Tensor
from wordlathe_engine.models.convert.config import FETCH_AGAIN

type Array = NDArray[Any]

BLOCK_VALUES = 2**21
_SHARD = re.compile(r"[^/\\:\0]+\.safetensors")
_WRAPPERS = re.compile(r"^((model|transformer|language_model)\.)+")


class _Entry(NamedTuple):
    file: Path
    key: str
    shape: tuple[int, ...]
    dtype: str


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._entries: dict[str, _Entry] = {}
        for file in weight_files(folder):
            with _opened(file) as content:
                for key in content.offset_keys():
                    part = content.get_slice(key)
                    entry = _Entry(file, key, tuple(part.get_shape()), part.get_dtype())
                    self._entries[_WRAPPERS.sub("", key)] = entry

    def check(self, tensors: list[Tensor], spare: tuple[str, ...]) -> None:
        """Refuse a checkpoint that holds less, more or other than the config describes."""
        for tensor in tensors:
            self._find(tensor)
        known = {name for tensor in tensors for name in (tensor.name, *tensor.fallbacks)}
        for name, entry in self._entries.items():
            if name not in known and not any(fnmatchcase(name, pattern) for pattern in spare):
                raise _mismatch(f"they hold {entry.key}, for which it has no place")

    def read(self, tensor: Tensor) -> Array:
        """In the type it is stored in."""
        entry = self._find(tensor)
        if entry is None:
            return np.zeros(tensor.shape, np.float32)
        rows = slice(*tensor.rows) if tensor.rows else slice(None)
        return _read(entry, slice(None)).T[rows] if tensor.transposed else _read(entry, rows)

    def blocks(self, table: Tensor) -> Iterator[Array]:
        """A table a few rows at a time. A vocabulary's is by far the largest tensor of a model."""
        entry = self._find(table)
        assert entry
        count, width = entry.shape
        step = max(1, BLOCK_VALUES // width)
        for start in range(0, count, step):
            yield _read(entry, slice(start, min(start + step, count)))

    def same(self, first: Tensor, second: Tensor) -> bool:
        """Whether two tables are equal. Some checkpoints store a tied one twice."""
        return self._find(first) == self._find(second) or all(
            np.array_equal(a, b) for a, b in zip(self.blocks(first), self.blocks(second), strict=True)
        )

    def _find(self, tensor: Tensor) -> _Entry | None:
        entry = next((self._entries[n] for n in (tensor.name, *tensor.fallbacks) if n in self._entries), None)
        if entry is None:
            if tensor.zero_if_absent:
                return None
            raise _mismatch(f"they lack {tensor.name}")
        if entry.shape != tensor.shape:
            raise _mismatch(f"{entry.key} has the shape {list(entry.shape)}, not {list(tensor.shape)}")
        if entry.dtype not in ("F32", "F16", "BF16"):
            raise WordlatheError(
                f"The weight {entry.key} is stored as {entry.dtype}, which is not supported.",
                "Choose a copy of the model in float32, float16 or bfloat16.",
            )
        return entry


def weight_files(folder: Path) -> list[Path]:
    single, index = folder / "model.safetensors", folder / "model.safetensors.index.json"
    if single.is_file():
        return [single]
    if not index.is_file():
        raise WordlatheError(
            f"{folder} has no model.safetensors.",
            "Choose a copy of the model in safetensors format. Pickled weights (.bin, .pt) can run code, so "
            "they are never opened.",
        )
    shards = read_optional_object(index).get("weight_map")
    names = list(shards.values()) if isinstance(shards, dict) else []
    if not names or not all(isinstance(name, str) and _SHARD.fullmatch(name) for name in names):
        raise WordlatheError(f"{index} does not list safetensors files in its own folder.", FETCH_AGAIN)
    files = [folder / name for name in sorted(set(names))]
    for file in files:
        if not file.is_file():
            raise WordlatheError(f"{file}, a part of the model's weights, is missing.", FETCH_AGAIN)
    return files


def _read(entry: _Entry, rows: slice) -> Array:
    # A mapping that stayed open would keep every page it had touched in this process's memory.
    with _opened(entry.file) as content:
        values: Array = content.get_slice(entry.key)[rows]
    if not _finite(values):
        raise WordlatheError(f"{entry.file} is damaged: {entry.key} holds NaN or infinity.", FETCH_AGAIN)
    return values


def _finite(values: Array) -> bool:
    if values.itemsize == 4:
        return bool(np.isfinite(values).all())
    # NumPy is slow at 16-bit floats. Only NaN and the infinities have magnitude bits as high as infinity's.
    infinity = np.array(np.inf, values.dtype).view(np.uint16)
    return bool(values.view(np.int16).max() < infinity and values.view(np.uint16).max() < infinity | 0x8000)


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    try:
        with safe_open(file, framework="numpy") as content:
            yield content
    except SafetensorError as error:
        raise WordlatheError(f"{file} is damaged or incomplete ({error}).", FETCH_AGAIN) from error
    except OSError as error:
        raise WordlatheError(f"Cannot read {file}: {error.strerror or error}.", FETCH_AGAIN) from error


def _mismatch(detail: str) -> WordlatheError:
    return WordlatheError(
        f"The model's weights do not match its config.json: {detail}.",
        "Check that all of its files come from the same model.",
    )
