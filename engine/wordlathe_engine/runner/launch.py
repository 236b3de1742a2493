"""Starting a runner's process, when it is needed or a moment before."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from wordlathe_engine.child import Child
from wordlathe_engine.runner.process import serve_model

# Each step copies the attention state into new memory. Reusing blocks, in huge pages, saves the page faults.
# glibc gives blocks of a few megabytes huge pages only if they come from a heap that grows in large steps.
_MALLOC = {"hugetlb": 1, "mmap_threshold": 32 << 20, "top_pad": 16 << 20}
_MEMORY_SETTINGS = {
    "CT2_CPU_ALLOCATOR_CACHE_MB": "1024",
    "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{name}={value}" for name, value in _MALLOC.items()),
}
_early: list[Child] = []


def launch(tuned: Mapping[str, str]) -> Child:
    """`tuned` holds CTranslate2's variables. Any that the user has set stay as they are."""
    if _early and not tuned:
        return _early.pop()
    ours = {name: os.environ.get(name) or value for name, value in {**_MEMORY_SETTINGS, **tuned}.items()}
    return Child(serve_model, ours | {"OPENBLAS_NUM_THREADS": "1"})


@contextmanager
def head_start() -> Iterator[None]:
    """Have the first runner import its libraries while this process imports its own."""
    _early.append(launch({}))
    try:
        yield
    finally:
        while _early:
            _early.pop().kill()
