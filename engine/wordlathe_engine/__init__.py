"""Local text generation, with no Qt. docs/python-api.md has an example."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wordlathe_engine.engine import Engine
    from wordlathe_engine.errors import UsageError, WordlatheError
    from wordlathe_engine.progress import Progress, finish
    from wordlathe_engine.tasks.events import Failed, Finished, Started, Text
    from wordlathe_engine.tasks.request import Request
    from wordlathe_engine.tasks.run import Run
    from wordlathe_engine.text.message import Message

__all__ = [
    "Engine",
    "Failed",
    "Finished",
    "Message",
    "Progress",
    "Request",
    "Run",
    "Started",
    "Text",
    "UsageError",
    "WordlatheError",
    "finish",
]
_MODULES = ("errors", "progress", "text.message", "tasks.request", "tasks.run", "tasks.events", "engine")


def __getattr__(name: str) -> Any:
    """Imported on first use, so that a child process pays only for the modules it needs."""
    if name in __all__:
        for module in _MODULES:
            if found := vars(import_module(f"{__name__}.{module}")).get(name):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
