"""Colouring code with Pygments."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.styles import get_style_by_name

_STYLES = {"light": "xcode", "dark": "github-dark"}


def coloured(code: str, language: str, scheme: str) -> Iterator[tuple[str, str | None]]:
    """Runs of text, each with its colour or None."""
    lexer = lexer_for(language.lower())
    if lexer is None:
        yield code, None
        return
    for colour, run in groupby(lexer.get_tokens(code), key=lambda token: _colour(scheme, token[0])):
        yield "".join(text for _, text in run), colour


@lru_cache(64)
def lexer_for(language: str) -> Lexer | None:
    return get_lexer_by_name(language, stripnl=False, ensurenl=False) if language in _languages() else None


@cache
def _languages() -> set[str]:
    return {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}


@lru_cache(512)
def _colour(scheme: str, kind: Any) -> str | None:
    style = get_style_by_name(_STYLES[scheme])
    while not style.styles_token(kind):
        kind = kind.parent
    colour = style.style_for_token(kind)["color"]
    return f"#{colour}" if colour else None
