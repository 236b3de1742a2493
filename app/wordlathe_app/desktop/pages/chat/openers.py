"""The empty state: a few messages to try."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.widgets.basics import button, column, scrolling
from wordlathe_app.desktop.widgets.empty_state import EmptyState

_OPENERS = (
    "Explain why the sky is blue, in two sentences.",
    "Write a Python function that reverses a string.",
    "Suggest three names for a small bakery.",
)


def openers(send: Callable[[str], object]) -> QWidget:
    buttons = column(*(button(text, partial(send, text)) for text in _OPENERS))
    advice = "Ask anything below, drop in a document, or try one of these:"
    return scrolling(EmptyState("Start a chat", advice, buttons))
