"""Imports that would stall the window at their first use, made in the background once it is on screen."""

from importlib import import_module


def warm_up(_: object) -> None:
    from wordlathe_app.desktop.widgets.markdown import highlight, parsing

    parsing.parse(parsing.Chunk("warm"))
    list(highlight.coloured("pass", "python", "light"))
    import_module("numpy")  # For the lens and Inspect.
