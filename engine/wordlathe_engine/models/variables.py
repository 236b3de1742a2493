"""The table of contents of a CTranslate2 model.bin, read without its weights or the library."""

import io
import os
import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.model import ModelKind

HEAD_BYTES = 256
_NEWEST_VERSION = 6
_KINDS: dict[str, ModelKind] = {
    "TransformerDecoderSpec": "decoder",
    "TransformerSpec": "encoder-decoder",
    "TransformerBase": "encoder-decoder",
    "TransformerBig": "encoder-decoder",
}
_TYPES = dict(enumerate(("float32", "int8", "int16", "int32", "float16", "bfloat16")))
_OLD_TYPES = {4: "float32", 2: "int16", 1: "int8"}
_SCALAR_CODES = {"float32": "f", "int8": "b", "int16": "h", "int32": "i", "float16": "e"}


class Variable(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    offset: int
    size: int
    """In bytes."""
    value: float | None
    """That of a scalar."""


def kind_from_head(name: str, head: bytes) -> ModelKind:
    """The kind of model whose model.bin starts with `head`. Refuses one that does not write text."""
    stream = io.BytesIO(head)
    try:
        version, specification = _number(stream, "I"), _text(stream)
    except struct.error:
        raise _damaged(name) from None
    if version < 2 or not specification.isidentifier():
        raise _damaged(name)
    if version > _NEWEST_VERSION:
        raise WordlatheError(
            f"{name} is in version {version} of CTranslate2's format, which is too new.", "Update Wordlathe."
        )
    if specification not in _KINDS:
        raise WordlatheError(
            f"{name} is a {specification.removesuffix('Spec')} model, which does not write text from text.",
            "Choose a language or translation model.",
        )
    return _KINDS[specification]


def read_variables(folder: Path) -> tuple[ModelKind, dict[str, Variable]]:
    """Refuses a damaged file."""
    try:
        with (folder / "model.bin").open("rb") as stream:
            kind = kind_from_head(str(folder), stream.read(HEAD_BYTES))
            stream.seek(0)
            return kind, _variables(stream)
    except struct.error, KeyError, FileNotFoundError:
        raise _damaged(str(folder)) from None


def _variables(stream: BinaryIO) -> dict[str, Variable]:
    version = _number(stream, "I")
    _text(stream)
    _number(stream, "I")
    variables = {}
    for _ in range(_number(stream, "I")):
        name = _text(stream)
        shape = tuple(_number(stream, "I") for _ in range(_number(stream, "B")))
        item, count = _number(stream, "B"), _number(stream, "I")
        # Before version 4 these two were the item's size and count; now they are its type and the bytes.
        dtype, size = (_OLD_TYPES[item], count * item) if version < 4 else (_TYPES[item], count)
        offset = stream.tell()
        value = _unpack(stream, _SCALAR_CODES[dtype]) if not shape and dtype in _SCALAR_CODES else None
        stream.seek(offset + size)
        variables[name] = Variable(shape, dtype, offset, size, value)
    for _ in range(_number(stream, "I") if version >= 3 else 0):
        alias, original = _text(stream), _text(stream)
        variables[alias] = variables[original]
        if scale := variables.get(f"{original}_scale"):
            variables.setdefault(f"{alias}_scale", scale)
    if stream.tell() > stream.seek(0, os.SEEK_END):
        raise struct.error
    return variables


def _unpack(stream: BinaryIO, code: str) -> float:
    value: float = struct.unpack(f"<{code}", stream.read(struct.calcsize(code)))[0]
    return value


def _number(stream: BinaryIO, code: str) -> int:
    return int(_unpack(stream, code))


def _text(stream: BinaryIO) -> str:
    length = _number(stream, "H")
    return bytes(struct.unpack(f"{length}s", stream.read(length))[0])[:-1].decode(errors="replace")


def _damaged(name: str) -> WordlatheError:
    return WordlatheError(
        f"model.bin in {name} is damaged or is not a CTranslate2 model.",
        "Fetch or copy it again. In a Git clone, run `git lfs pull`.",
    )
