"""What a model costs in memory and on disk, and what this computer has."""

import shutil
from pathlib import Path

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.model import Precision

# The window, the runner and the attention state of a few thousand tokens.
_WORKING_BYTES = 1_000_000_000
# The CPU computes source weights in float32, however they are stored.
_LOADED_BYTES_PER_PARAMETER = {"int8": 1.1, "source": 4.1}
_SHARE_OF_MEMORY = 0.75


def format_bytes(count: float) -> str:
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size * 0.9995:
            return f"{count / size:.{1 if count < size * 9.95 else 0}f} {unit}"
    return f"{count:.0f} B"


def total_memory() -> int:
    import psutil

    return psutil.virtual_memory().total


def available_memory() -> int:
    import psutil

    return psutil.virtual_memory().available


def resident_bytes(pid: int) -> int:
    import psutil

    try:
        return psutil.Process(pid).memory_info().rss
    except psutil.Error:
        return 0


def memory_budget() -> int:
    """What a model may take, leaving room for the system and other programs. It is the same at every hour."""
    return int(total_memory() * _SHARE_OF_MEMORY)


def loaded_bytes(parameters: int, precision: Precision) -> int:
    """What both back ends take for the weights alone."""
    return int(parameters * _LOADED_BYTES_PER_PARAMETER[precision])


def memory_needed(parameters: int, precision: Precision = "int8") -> int:
    """An estimate, for running on the CPU."""
    return loaded_bytes(parameters, precision) + _WORKING_BYTES


def fits(parameters: int, precision: Precision = "int8", memory: int | None = None) -> bool:
    """Whether the model leaves room for the system and other programs."""
    return memory_needed(parameters, precision) <= (memory or total_memory()) * _SHARE_OF_MEMORY


def memory_needed_for_check(parameters: int) -> int:
    return memory_needed(parameters, "source") + parameters  # The source's predictions are kept meanwhile.


def nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if path.exists())


def free_disk(folder: Path) -> int:
    return shutil.disk_usage(nearest_existing(folder)).free


def require_disk(name: str, needed: int, folder: Path) -> None:
    if needed > (free := free_disk(folder)):
        raise WordlatheError(
            f"{name} needs about {format_bytes(needed)} of disk space, and {format_bytes(free)} is free "
            f"in {folder}.",
            "Make room, for example by removing another model, or set WORDLATHE_HOME to a larger disk.",
        )


def folder_bytes(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        try:
            total += 0 if path.is_dir() else path.lstat().st_size
        except OSError:  # Another process is tidying up.
            continue
    return total
