"""This computer's processor."""

import contextlib
import hashlib
import os
import platform
import sys
from pathlib import Path


def logical_cores() -> int:
    """Those that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def physical_cores() -> int:
    import psutil

    return min(psutil.cpu_count(logical=False) or logical_cores(), logical_cores())


def processor_name() -> str:
    return _cpuinfo("model name") or platform.processor() or platform.machine()


def fingerprint() -> str:
    """Differs between computers on which timings would, since a data folder can be shared or copied."""
    facts = (sys.platform, processor_name(), _cpuinfo("flags"), physical_cores(), logical_cores())
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _cpuinfo(field: str) -> str:
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open(errors="replace") as lines:
        return next((line.partition(":")[2].strip() for line in lines if line.startswith(field)), "")
    return ""
