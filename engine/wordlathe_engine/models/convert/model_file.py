"""Writing CTranslate2's model.bin as a stream. Its own writer needs the whole model in memory."""

import math
import struct
from collections.abc import Iterable
from itertools import chain
from typing import BinaryIO

import numpy as np

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.convert.affine import Affine
from wordlathe_engine.models.convert.blueprint import Settings
from wordlathe_engine.models.convert.checkpoint import Array
from wordlathe_engine.models.convert.rounding import quantize

# CTranslate2 keeps reading older layouts, so these stay as they are when it moves on.
_BINARY_VERSION = 6
DECODER_SPEC = ("TransformerDecoderSpec", 8)
ENCODER_DECODER_SPEC = ("TransformerSpec", 7)

_TYPE_IDS = {"float32": 0, "int8": 1, "int32": 3, "float16": 4, "bfloat16": 5}
_SETTING_TYPES = {bool: np.int8, int: np.int32, float: np.float32, tuple: np.float32}
_MAX_VARIABLE_BYTES = 2**32 - 1


class ModelFile:
    def __init__(self, stream: BinaryIO, spec: tuple[str, int], int8: bool) -> None:
        self._stream = stream
        self._int8 = int8
        self._count = 0
        self._aliases: list[tuple[str, str]] = []
        self._pack("I", _BINARY_VERSION)
        self._text(spec[0])
        self._pack("I", spec[1])
        self._count_position = stream.tell()
        self._pack("I", 0)

    def add_settings(self, scope: str, settings: Settings) -> None:
        for name, value in settings.items():
            self.add(f"{scope}/{name}", np.array(value, _SETTING_TYPES[type(value)]))

    def add(self, name: str, values: Array) -> None:
        self._variable(name, values.shape, [values])

    def add_weight(self, scope: str, shape: tuple[int, ...], blocks: Iterable[Affine]) -> None:
        """A matrix, given as blocks of rows."""
        if not self._int8:
            self._variable(f"{scope}/weight", shape, (block.weight for block in blocks))
            return
        scales: list[Array] = []

        def quantized() -> Iterable[Array]:
            for values, scale in chain.from_iterable(map(quantize, blocks)):
                scales.append(scale)
                yield values

        self._variable(f"{scope}/weight", shape, quantized())
        self.add(f"{scope}/weight_scale", np.concatenate(scales))

    def alias_weight(self, scope: str, original: str) -> None:
        self._aliases.append((f"{scope}/weight", f"{original}/weight"))

    def finish(self) -> None:
        self._pack("I", len(self._aliases))
        for name in chain.from_iterable(self._aliases):
            self._text(name)
        self._stream.seek(self._count_position)
        self._pack("I", self._count)

    def _variable(self, name: str, shape: tuple[int, ...], blocks: Iterable[Array]) -> None:
        for index, block in enumerate(blocks):
            if index == 0:
                size = math.prod(shape) * block.itemsize
                if size > _MAX_VARIABLE_BYTES:
                    raise WordlatheError(
                        f"The weight {name} is larger than the 4 GB that CTranslate2 can store in one piece.",
                        "Use int8, or a bfloat16 copy of the model.",
                    )
                self._text(name)
                self._pack(f"B{len(shape)}IBI", len(shape), *shape, _TYPE_IDS[block.dtype.name], size)
            self._stream.write(np.ascontiguousarray(block).view(np.uint8).data)
        self._count += 1

    def _text(self, text: str) -> None:
        self._pack(f"H{len(text) + 1}s", len(text) + 1, text.encode())

    def _pack(self, layout: str, *values: object) -> None:
        self._stream.write(struct.pack(f"<{layout}", *values))
