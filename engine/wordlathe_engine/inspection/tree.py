"""A phrase tree, and its forms for export: nested lists, brackets, shift/reduce actions and a drawing."""

import html
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from wordlathe_engine.inspection.chart import Cell, Shape
from wordlathe_engine.inspection.words import is_right_to_left

type Nested = str | list[Nested]
type Point = tuple[float, float]
CAVEAT = (
    "An approximate grouping from the model's predictions, not a grammar's. It was tried on English only."
)
_BRACKETS = str.maketrans({"(": "-LRB-", ")": "-RRB-", " ": "_"})
_GAP, _LEVEL, _MARGIN, _LINE, _FONT_SIZE = 14, 18, 10, 24, 15


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    branches: list[list[Point]]
    """Lines from a left child up to its parent's level, across, and down to the right child."""
    words: list[tuple[str, Point]]
    """Each with the middle of its top edge."""


@dataclass(frozen=True)
class PhraseTree:
    words: list[str]
    shape: Shape

    def nested(self) -> Nested:
        def build(shape: Shape) -> Nested:
            return self.words[shape] if isinstance(shape, int) else [build(child) for child in shape]

        return build(self.shape)

    def brackets(self) -> str:
        """Brackets among the words are written as treebanks write them, and a phrase's spaces as `_`."""

        def build(shape: Shape) -> str:
            if isinstance(shape, int):
                return self.words[shape].translate(_BRACKETS)
            return f"({build(shape[0])} {build(shape[1])})"

        return f"({build(self.shape)})" if isinstance(self.shape, int) else build(self.shape)

    def actions(self) -> list[str]:
        return [
            f"SHIFT {self.words[start]}" if end - start == 1 else "REDUCE" for start, end in spans(self.shape)
        ]

    def draw(self, text_width: Callable[[str], float], level: float = _LEVEL) -> Drawing:
        """Right-to-left sentences are mirrored."""
        widths = [text_width(word) for word in self.words]
        width = sum(widths) + _GAP * (len(widths) - 1) + 2 * _MARGIN
        is_mirrored, edge, middles = is_right_to_left("".join(self.words)), float(_MARGIN), []
        for each in widths:
            middles.append(width - edge - each / 2 if is_mirrored else edge + each / 2)
            edge += each + _GAP
        stack: list[Point] = []
        branches = []
        for start, end in spans(self.shape):
            if end - start == 1:
                stack.append((middles[start], 0))
            else:
                right, left = stack.pop(), stack.pop()
                top = min(left[1], right[1]) - level
                branches.append([left, (left[0], top), (right[0], top), right])
                stack.append(((left[0] + right[0]) / 2, top))
        base = _MARGIN - stack[0][1]
        return Drawing(
            width,
            base + _LINE + _MARGIN / 2,
            [[(x, y + base) for x, y in branch] for branch in branches],
            [(word, (middle, base + 2)) for word, middle in zip(self.words, middles, strict=True)],
        )


def spans(shape: Shape) -> Iterator[Cell]:
    """Every node's atoms, children before their parent."""
    if isinstance(shape, int):
        yield shape, shape + 1
    else:
        left, right = (list(spans(child)) for child in shape)
        yield from (*left, *right, (left[-1][0], right[-1][1]))


def to_svg(trees: Sequence[PhraseTree]) -> str:
    """One below the other."""
    drawings, top, groups = [tree.draw(_guess_width) for tree in trees], 0.0, []
    for drawing in drawings:
        lines = (" ".join(f"{x:g},{y + top:g}" for x, y in branch) for branch in drawing.branches)
        groups += [
            f'<polyline points="{line}" fill="none" stroke="#4353cf" stroke-width="1.5"/>' for line in lines
        ]
        groups += [
            f'<text x="{x:g}" y="{y + top + _FONT_SIZE:g}">{_xml_text(word)}</text>'
            for word, (x, y) in drawing.words
        ]
        top += drawing.height
    width = max(drawing.width for drawing in drawings)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{top:g}" '
            f'viewBox="0 0 {width:g} {top:g}" font-family="sans-serif" '
            f'font-size="{_FONT_SIZE}" text-anchor="middle">',
            '<rect width="100%" height="100%" fill="white"/>',
            *groups,
            "</svg>\n",
        ]
    )


def _guess_width(word: str) -> float:
    return _FONT_SIZE * sum(1.1 if unicodedata.east_asian_width(letter) in "WF" else 0.64 for letter in word)


def _xml_text(word: str) -> str:
    return html.escape(
        "".join("\ufffd" if letter < " " or letter in "\ufffe\uffff" else letter for letter in word)
    )
