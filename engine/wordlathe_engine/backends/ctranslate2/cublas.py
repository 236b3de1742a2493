"""Finding cuBLAS, the one CUDA library that CTranslate2 does not carry.

CTranslate2 asks the system's loader for it by its bare name, at the first inference. The loader knows nothing
of Python packages, but it answers with a library of that name that the process has opened already.
"""

import ctypes
import functools
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wordlathe_engine.backends.ctranslate2.faults import GpuUnusable

MAJOR = 12


@dataclass(frozen=True)
class Cublas:
    location: str
    version: str


@functools.cache
def open_cublas() -> Cublas:
    """Call it in the process that is to run the model."""
    *helpers, name = file_names()
    places = [[folder / file for file in (*helpers, name)] for folder in folders()]
    attempts = [list(map(str, files)) for files in places if all(map(os.path.isfile, files))]
    failures = []
    for files in attempts:
        try:
            return _open(files)
        except (OSError, AttributeError) as error:
            failures.append(error)
    try:
        return _open([name])
    except OSError, AttributeError:
        why = f"cannot be loaded ({failures[0]})" if failures else "was not found"
        raise GpuUnusable(f"NVIDIA's cuBLAS {MAJOR} library, {name}, {why}.", _remedy()) from None


def file_names() -> tuple[str, str]:
    """In the order to open them: the second needs the first."""
    if sys.platform == "win32":
        return f"cublasLt64_{MAJOR}.dll", f"cublas64_{MAJOR}.dll"
    return f"libcublasLt.so.{MAJOR}", f"libcublas.so.{MAJOR}"


def folders() -> list[Path]:
    """Our own copy first. Never a relative folder, which would load code from wherever the user is."""
    roots = [Path(entry) for entry in sys.path]
    if getattr(sys, "frozen", False):
        program = Path(sys.executable).parent
        roots = [Path(getattr(sys, "_MEIPASS", program)), program]
    own = [root / "nvidia" / "cublas" / part for root in roots for part in ("lib", "bin")]
    return list(dict.fromkeys(folder for folder in (*own, *_system_folders()) if folder.is_absolute()))


def _system_folders() -> Iterator[Path]:
    stated = [Path(os.environ.get(name, "")) for name in ("CUDA_PATH", "CUDA_HOME")]
    if sys.platform == "win32":
        toolkits = Path(os.environ.get("PROGRAMFILES", ""), "NVIDIA GPU Computing Toolkit", "CUDA")
        for root in (Path(sys.prefix, "Library"), *stated, *_newest_first(toolkits, f"v{MAJOR}.*")):
            yield root / "bin"
        yield from map(Path, os.get_exec_path())
    else:
        yield Path(sys.prefix, "lib")  # A conda environment.
        toolkits = Path("/usr/local")
        for root in (
            *stated,
            *_newest_first(toolkits, f"cuda-{MAJOR}.*"),
            toolkits / "cuda",
            Path("/opt/cuda"),
        ):
            yield root / "lib64"


def _newest_first(parent: Path, pattern: str) -> list[Path]:
    return sorted(parent.glob(pattern), key=lambda path: (len(path.name), path.name), reverse=True)


def _open(files: list[str]) -> Cublas:
    *_, library = (ctypes.CDLL(file) for file in files)
    parts = [ctypes.c_int() for _ in ("major", "minor", "patch")]
    for which, part in enumerate(parts):
        library.cublasGetProperty(which, ctypes.byref(part))
    return Cublas(files[-1], ".".join(str(part.value) for part in parts))


def _remedy() -> str:
    if getattr(sys, "frozen", False):
        return f"Install the CUDA edition of Wordlathe, or NVIDIA's CUDA Toolkit {MAJOR}."
    return f"Install it with `pip install nvidia-cublas-cu{MAJOR}`, which is what the cuda extra adds."
