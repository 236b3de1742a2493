from .command import as_command
from .script import as_python

__all__ = ["as_command", "as_python"]
