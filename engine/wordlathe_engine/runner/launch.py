"""Starting a runner's process, when it is needed or a moment before."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from wordlathe_engine.backends.environment import ENVIRONMENTS
from wordlathe_engine.child import Child
from wordlathe_engine.child.link import Link

_early: dict[str, Child] = {}


def launch(backend: str, tuned: Mapping[str, str]) -> Child:
    """`tuned` holds the library's variables. Any that the user has set stay as they are."""
    if backend in _early and not tuned:
        return _early.pop(backend)
    ours = {name: os.environ.get(name) or value for name, value in {**ENVIRONMENTS[backend], **tuned}.items()}
    child = Child(_serve, ours | {"OPENBLAS_NUM_THREADS": "1"})
    child.send(backend)
    return child


@contextmanager
def head_start(backend: str) -> Iterator[None]:
    """Have the likely runner import its libraries while this process imports its own."""
    _early[backend] = launch(backend, {})
    try:
        yield
    finally:
        while _early:
            _early.popitem()[1].kill()


def _serve(link: Link) -> None:
    from wordlathe_engine.runner.process import serve_model

    serve_model(link)
