from .engine import Engine
from .errors import UsageError, WordlatheError
from .models.library import Library
from .progress import Progress, finish
from .tasks.events import Failed, Finished, Started, Text
from .tasks.request import Request
from .tasks.run import Run
from .text.message import Message

__all__ = [
    "Engine",
    "Failed",
    "Finished",
    "Library",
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
