"""Building an ONNX graph and opening it.

It writes the few protobuf messages itself: the `onnx` package would add 21 MB, and its import to every load.
"""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wordlathe_engine.backends.interface import native_path
from wordlathe_engine.backends.step.runtime import (
    GraphOptimizationLevel,
    InferenceSession,
    SessionOptions,
)
from wordlathe_engine.models.variables import Variable

ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7, "float16": 10, "bfloat16": 16}
_MICROSOFT = "com.microsoft"
_FOLDER_SETTING = "session.model_external_initializers_file_folder_path"


class Graph:
    def __init__(self, file: Path) -> None:
        self._file = file.resolve()
        self._fields: list[bytes] = []
        self._tensors: dict[bytes, str] = {}
        self._inputs: set[str] = set()

    def input(self, name: str, dtype: str = "float32") -> str:
        if name not in self._inputs:
            self._inputs.add(name)
            self._fields.append(_field(11, _value_info(name, dtype)))
        return name

    def output(self, name: str, dtype: str = "float32") -> str:
        self._fields.append(_field(12, _value_info(name, dtype)))
        return name

    def constant(self, values: Any) -> str:
        array = np.asarray(values)
        return self._tensor(array.shape, array.dtype.name, _field(9, array.tobytes()))

    def stored(self, variable: Variable, dtype: str = "") -> str:
        """ONNX Runtime maps it from the file, and lets go once it has packed it."""
        place = {"location": self._file.name, "offset": variable.offset, "length": variable.size}
        entries = (_field(13, _field(1, key) + _field(2, str(value))) for key, value in place.items())
        return self._tensor(variable.shape, dtype or variable.dtype, b"".join(entries) + _field(14, 1))

    def op(self, kind: str, *inputs: str, **attributes: float | list[int]) -> str:
        """An operator of ONNX Runtime's own is named with `ms.` before it."""
        return self.ops(kind, inputs, 1, **attributes)[0]

    def ops(
        self, kind: str, inputs: Sequence[str], outputs: int | Sequence[str], **attributes: float | list[int]
    ) -> list[str]:
        name = self._new_name()
        names = [f"{name}.{at}" for at in range(outputs)] if isinstance(outputs, int) else list(outputs)
        node = [*(_field(1, each) for each in inputs), *(_field(2, each) for each in names)]
        node += [_field(4, kind.removeprefix("ms.")), _field(7, _MICROSOFT * kind.startswith("ms."))]
        node += [_field(5, _attribute(key, value)) for key, value in attributes.items()]
        self._fields.append(_field(1, b"".join(node)))
        return names

    def cast(self, x: str, dtype: str) -> str:
        return self.op("Cast", x, to=ELEMENT_TYPES[dtype])

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, self.constant(np.array(shape, np.int64)))

    def open(self, threads: int, packs_in_parallel: bool = False) -> Any:
        options = SessionOptions()
        options.log_severity_level = 4  # Failures are raised anyway.
        options.intra_op_num_threads = threads
        # Only constant folding. The fused operators are chosen here, so that no release changes the results.
        options.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.enable_mem_pattern = False  # It keeps a plan for every shape, and each step has a new one.
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
        # Threads that spin for longer gain nothing, and take cores from the window and from other programs.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "100")
        # It is quicker, but holds on to all of the unpacked weights until the end.
        options.add_session_config_entry("session.prepack.enable_parallel", str(int(packs_in_parallel)))
        options.add_session_config_entry(_FOLDER_SETTING, native_path(self._file.parent))
        opsets = (_field(8, _field(1, domain) + _field(2, n)) for domain, n in (("", 21), (_MICROSOFT, 1)))
        model = _field(1, 10) + b"".join(opsets) + _field(7, _field(2, "decoder") + b"".join(self._fields))
        return InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def _tensor(self, shape: Sequence[int], dtype: str, content: bytes) -> str:
        tensor = b"".join(_field(1, size) for size in shape) + _field(2, ELEMENT_TYPES[dtype]) + content
        if tensor not in self._tensors:
            self._tensors[tensor] = name = self._new_name()
            self._fields.append(_field(5, tensor + _field(8, name)))
        return self._tensors[tensor]

    def _new_name(self) -> str:
        return f"t{len(self._fields)}"


def _value_info(name: str, dtype: str) -> bytes:
    return _field(1, name) + _field(2, _field(1, _field(1, ELEMENT_TYPES[dtype])))


def _attribute(name: str, value: float | list[int]) -> bytes:
    if isinstance(value, list):
        return _field(1, name) + b"".join(_field(8, each) for each in value) + _field(20, 7)
    is_whole = isinstance(value, int)
    return _field(1, name) + _field(3 if is_whole else 2, value) + _field(20, 2 if is_whole else 1)


def _field(number: int, value: float | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value % 2**64)
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(number: int) -> bytes:
    data = bytearray()
    while number > 0x7F:
        data.append(number & 0x7F | 0x80)
        number >>= 7
    data.append(number)
    return bytes(data)
