"""Reading a CTranslate2 folder's table of contents, without loading its weights or the library."""

import io
import math
import os
import re
import struct
from pathlib import Path
from typing import BinaryIO, TypeAlias

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import read_optional_object
from wordlathe_engine.models.model import Model, ModelKind

# Each variable's shape and bytes per item.
_Variables: TypeAlias = dict[str, tuple[tuple[int, ...], int]]

HEAD_BYTES = 256
_NEWEST_VERSION = 6
_KINDS: dict[str, ModelKind] = {
    "TransformerDecoderSpec": "decoder",
    "TransformerSpec": "encoder-decoder",
    "TransformerBase": "encoder-decoder",
    "TransformerBig": "encoder-decoder",
}
_ATTENTION_OUTPUT = re.compile(r"decoder/layer_\d+/self_attention/linear_1/weight")
# Tokenizers with no limit carry a huge placeholder.
_LONGEST_REAL_CONTEXT = 10_000_000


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


def count_parameters(folder: Path) -> int:
    """Refuses a damaged file. Tied weights count twice, as they may once they are on a GPU."""
    return sum(math.prod(shape) for shape, _ in _contents(folder)[1].values())


def inspect_folder(folder: Path) -> Model:
    kind, variables = _contents(folder)
    matrices = {name: (shape, width) for name, (shape, width) in variables.items() if len(shape) == 2}
    tables = [
        shape[0] for name, (shape, _) in matrices.items() if name.endswith("position_encodings/encodings")
    ]
    heads = sum(shape[1] for name, (shape, _) in matrices.items() if _ATTENTION_OUTPUT.fullmatch(name))
    return Model(
        name=str(folder),
        revision=None,
        kind=kind,
        folder=folder,
        precision="int8" if any(width == 1 for _, width in matrices.values()) else "source",
        context_length=min(tables) if tables else _stated_context(folder) if kind == "decoder" else None,
        cache_bytes_per_token=8 * heads,
        float16_safe=not any(name.endswith("relative_attention_bias") for name in variables),  # T5 overflows.
    )


def _contents(folder: Path) -> tuple[ModelKind, _Variables]:
    try:
        with (folder / "model.bin").open("rb") as stream:
            kind = kind_from_head(str(folder), stream.read(HEAD_BYTES))
            stream.seek(0)
            return kind, _variables(stream)
    except (struct.error, KeyError, FileNotFoundError):
        raise _damaged(str(folder)) from None


def _variables(stream: BinaryIO) -> _Variables:
    version = _number(stream, "I")
    _text(stream)
    _number(stream, "I")
    variables = {}
    for _ in range(_number(stream, "I")):
        name = _text(stream)
        shape = tuple(_number(stream, "I") for _ in range(_number(stream, "B")))
        item, count = _number(stream, "B"), _number(stream, "I")
        # Before version 4 these two were the item's size and count; now they are its type and the bytes.
        width = item if version < 4 else {0: 4, 1: 1, 2: 2, 3: 4, 4: 2, 5: 2}[item]
        stream.seek(count * width if version < 4 else count, os.SEEK_CUR)
        variables[name] = (shape, width)
    for _ in range(_number(stream, "I") if version >= 3 else 0):
        alias = _text(stream)
        variables[alias] = variables[_text(stream)]
    if stream.tell() > stream.seek(0, os.SEEK_END):
        raise struct.error
    return variables


def _stated_context(folder: Path) -> int | None:
    for file, key in (
        ("config.json", "max_position_embeddings"),
        ("tokenizer_config.json", "model_max_length"),
    ):
        length = read_optional_object(folder / file).get(key)
        if isinstance(length, int) and 0 < length <= _LONGEST_REAL_CONTEXT:
            return length
    return None


def _number(stream: BinaryIO, code: str) -> int:
    return int(struct.unpack(f"<{code}", stream.read(struct.calcsize(code)))[0])


def _text(stream: BinaryIO) -> str:
    length = _number(stream, "H")
    return bytes(struct.unpack(f"{length}s", stream.read(length))[0])[:-1].decode(errors="replace")


def _damaged(name: str) -> WordlatheError:
    return WordlatheError(
        f"model.bin in {name} is damaged or is not a CTranslate2 model.",
        "Fetch or copy it again. In a Git clone, run `git lfs pull`.",
    )
