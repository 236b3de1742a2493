"""Asking NVIDIA's driver about GPUs. A faulty driver can crash its caller, so ask from a child process."""

import contextlib
import ctypes
import sys
from dataclasses import dataclass
from pathlib import Path

from wordlathe_engine.backends.ctranslate2.cublas import MAJOR
from wordlathe_engine.backends.ctranslate2.faults import GpuUnusable, NoGpu

UPDATE_DRIVER = "Install NVIDIA's current driver and restart the computer."
_NO_DEVICE = 100
_STUB_LIBRARY = 34  # The toolkit's stand-in, for linking on a computer with no driver.
_CAPABILITY_ATTRIBUTES = (75, 76)
_PCI_DEVICES = Path("/sys/bus/pci/devices")


@dataclass(frozen=True)
class Gpu:
    index: int
    name: str
    capability: str
    total_bytes: int


class Driver:
    def __init__(self) -> None:
        library = _open_library()
        if library is None or (status := library.cuInit(0)) == _STUB_LIBRARY:
            if _has_card():
                raise GpuUnusable("This computer has an NVIDIA GPU, but not NVIDIA's driver.", UPDATE_DRIVER)
            raise NoGpu("No NVIDIA driver was found, so there is no CUDA device.", "Choose the CPU.")
        if status == _NO_DEVICE:
            raise NoGpu(
                "NVIDIA's driver sees no CUDA device.", "Choose the CPU, or check CUDA_VISIBLE_DEVICES."
            )
        self._library = library
        self._check("cuInit", status)
        major, minor = divmod(self._number("cuDriverGetVersion"), 1000)
        self.version = f"{major}.{minor // 10}"
        """The newest CUDA that it runs."""
        if major < MAJOR:
            raise GpuUnusable(
                f"NVIDIA's driver is for CUDA {self.version}, and CUDA {MAJOR} is needed.", UPDATE_DRIVER
            )

    def gpus(self) -> list[Gpu]:
        return [self._describe(index) for index in range(self._number("cuDeviceGetCount"))]

    def free_bytes(self, index: int) -> int:
        """It starts the context that CTranslate2 goes on to use, so the context's own memory is counted."""
        context, free, total = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t()
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), self._number("cuDeviceGet", index))
        self._call("cuCtxPushCurrent_v2", context)
        self._call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
        self._call("cuCtxPopCurrent_v2", ctypes.byref(context))
        return free.value

    def _describe(self, index: int) -> Gpu:
        device = self._number("cuDeviceGet", index)
        name, total = ctypes.create_string_buffer(256), ctypes.c_size_t()
        self._call("cuDeviceGetName", name, len(name), device)
        self._call("cuDeviceTotalMem_v2", ctypes.byref(total), device)
        major, minor = (self._number("cuDeviceGetAttribute", each, device) for each in _CAPABILITY_ATTRIBUTES)
        return Gpu(index, name.value.decode(errors="replace"), f"{major}.{minor}", total.value)

    def _number(self, function: str, *arguments: int) -> int:
        result = ctypes.c_int()
        self._call(function, ctypes.byref(result), *arguments)
        return result.value

    def _call(self, function: str, *arguments: object) -> None:
        self._check(function, self._library[function](*arguments))

    def _check(self, function: str, status: int) -> None:
        if status:
            text = ctypes.c_char_p()
            self._library.cuGetErrorString(status, ctypes.byref(text))
            reason = (text.value or b"unknown error").decode(errors="replace")
            raise GpuUnusable(
                f"NVIDIA's driver failed in {function}: {reason} ({status}).",
                "Close other programs that use the GPU. If that does not help, restart the computer.",
            )


def has_driver() -> bool:
    """Safe in any process: it does not start the driver."""
    return _open_library() is not None


def may_have_gpu() -> bool:
    return has_driver() or _has_card()


def _open_library() -> ctypes.CDLL | None:
    with contextlib.suppress(OSError):
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    return None


def _has_card() -> bool:
    """Linux lists a display controller whether or not it has a driver. Windows installs the driver itself."""
    with contextlib.suppress(OSError):
        return any(
            (device / "vendor").read_text().strip() == "0x10de"
            and (device / "class").read_text().startswith("0x03")
            for device in _PCI_DEVICES.iterdir()
        )
    return False
