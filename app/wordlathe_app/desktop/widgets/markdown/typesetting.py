"""TeX formulas as outlines, by ziamath. That is too slow for the main thread, so the results are kept."""

import re
import sys
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

INK = "#010203"
EM = 16
_LONGEST, _LARGEST_EMS, _KEPT = 1500, 100, 2000
_MOST_CALLS = 1_000_000  # About a second.
_NOT_CONTENT = re.compile(r"\\begin\{array\}\{[^}]*\}|\\(?:begin|end)\{[^}]*\}|\\\\(?:\[\w*\])?|\\[A-Za-z]+")
_HIDING_OR_DEFINING = re.compile(r"\\(?:tag|[hv]?phantom|[lr]lap|def|let|(?:re)?new[a-z]+|Declare)")


class Formula(NamedTuple):
    tex: str
    is_display: bool


@dataclass(frozen=True)
class Outline:
    """In units of which `EM` make the font's size. It is drawn in the colour `INK`."""

    svg: str
    width: float
    ascent: float
    descent: float


_outlines: dict[Formula, Outline | None] = {}
_typesetting = threading.Lock()  # ziamath reads glyphs from one open font.


def is_ready(formula: Formula) -> bool:
    return formula in _outlines


def outline(formula: Formula) -> Outline | None:
    """None where it cannot be set whole, and has to be shown as written."""
    try:
        return _outlines[formula]
    except KeyError:
        with _typesetting:
            if len(_outlines) >= _KEPT:
                del _outlines[next(iter(_outlines))]
            made = _outlines[formula] = _typeset(formula)
        return made


def _typeset(formula: Formula) -> Outline | None:
    from ziamath.config import config
    from ziamath.zmath import Math

    tex = re.sub(r"(?<!\\)%", r"\\%", formula.tex)  # A model means per cent, not a comment.
    if len(tex) > _LONGEST or _HIDING_OR_DEFINING.search(tex):
        return None
    config.svg2 = False  # Qt does not draw symbols.
    try:
        with _limited():
            math = Math.fromlatex(tex, EM, color=INK, inline=not formula.is_display)
        drawn, svg = "".join(math.mathml.itertext()), math.svg()
        has_glyphs = all(math.font.glyphindex(char) for char in set(drawn) if char.isprintable())
        _, top, width, height = map(float, svg.partition('viewBox="')[2].partition('"')[0].split())
    except Exception:  # Its TeX parser has no common base for the dozen errors that it raises.
        return None
    is_whole = has_glyphs and "\\" not in drawn and _letters(_NOT_CONTENT.sub("", tex)) <= _letters(drawn)
    is_sized = 0 < min(width, height) <= max(width, height) < _LARGEST_EMS * EM
    return Outline(svg, width, -top, height + top) if is_whole and is_sized and drawn.strip() else None


@contextmanager
def _limited() -> Iterator[None]:
    """ziamath's time doubles with each level of nesting, and nothing else can interrupt a thread."""
    calls, earlier = count(), sys.gettrace()

    def check(*_: object) -> None:
        if next(calls) > _MOST_CALLS:
            raise TimeoutError

    sys.settrace(check)
    try:
        yield
    finally:
        sys.settrace(earlier)


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKC", text)))
