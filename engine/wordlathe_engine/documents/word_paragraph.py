"""One paragraph of a Word document as text with numbered tags, and back.

`<1>…</1>` is formatting, a link or a field, and `<2/>` is a picture, a note's number or the like.
"""

import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

type Element = Any
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
TAG = re.compile(r"<(/?)(\d+)(/?)>")


def _names(names: str) -> set[str]:
    return {W + name for name in names.split()}


_CONTAINERS = _names("hyperlink ins moveTo smartTag fldSimple sdt sdtContent customXml dir bdo")
_PROPERTIES = _names("pPr rPr sdtPr sdtEndPr smartTagPr customXmlPr")
_BREAKS = _names("tab br cr ptab")
# Word leaves these in the middle of words, where they would cut the text to pieces.
_STALE = _names("proofErr lastRenderedPageBreak softHyphen")
_RANGE_STARTS = _names("bookmarkStart commentRangeStart permStart")
_RANGE_ENDS = _names("bookmarkEnd commentRangeEnd permEnd")
_INVISIBLE = _names("lang noProof")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass
class _Tag:
    opening: list[Element] = field(default_factory=list)
    closing: list[Element] = field(default_factory=list)
    container: Element = None
    run: Element = None
    """An empty run with the formatting of the text inside."""


class Paragraph:
    """Reading takes the element apart, so `write` must follow unless the tree is thrown away."""

    def __init__(self, element: Element) -> None:
        self._element = element
        self._tags: list[_Tag] = []
        self._open_fields: list[int] = []
        self._instruction: _Tag | None = None
        self._ranges: list[Element] = []
        self.breaks: set[str] = set()
        """The tags of tabs and line breaks."""
        self._plain, self.text = self._read(element)

    def write(self, text: str) -> None:
        """Whatever `text` does to the tags, no picture, link or field is lost."""
        element = self._element
        element.extend(each for each in self._ranges if each.tag in _RANGE_STARTS)
        stack: list[tuple[int, Element, Element]] = [(-1, element, self._plain)]
        waiting, at = {match[0]: match for match in TAG.finditer(self.text)}, 0

        def apply(match: re.Match[str]) -> None:
            number, (_, parent, run) = int(match[2]) - 1, stack[-1]
            tag = self._tags[number]
            if match[1]:
                del stack[next((n for n, each in enumerate(stack) if each[0] == number), len(stack)) :]
                stack[-1][1].extend(tag.closing)
                return
            parent.extend(tag.opening)
            if tag.container is not None:
                parent.append(parent := tag.container)
            if not match[3]:
                stack.append((number, parent, run if tag.run is None else tag.run))

        for match in TAG.finditer(text):
            _add_text(*stack[-1][1:], text[at : match.start()])
            at = match.end()
            if match[0] in waiting and not (match[1] and f"<{match[2]}>" in waiting):
                apply(waiting.pop(match[0]))
        _add_text(*stack[-1][1:], text[at:])
        for match in waiting.values():
            apply(match)
        element.extend(each for each in self._ranges if each.tag in _RANGE_ENDS)

    def _read(self, parent: Element) -> tuple[Element, str]:
        """The commonest formatting among its children, which needs no tag, and their text."""
        items = list(self._items(parent))
        sizes = Counter[object]()
        for run, text in items:
            sizes[_look(run)] += len(text) if run is not None else 0
        commonest = max(sizes, key=sizes.__getitem__, default=None)
        plain, parts = parent.makeelement(W + "r"), []
        for look, group in groupby(items, key=lambda item: _look(item[0])):
            runs, texts = zip(*group, strict=True)
            text = "".join(texts)
            if look is not None:
                text = TAG.sub(lambda match, run=runs[0]: self._literal(run, match[0]), text)  # type: ignore[misc]
                if look == commonest:
                    plain = runs[0]
                else:
                    number = self._number(_Tag(run=runs[0]))
                    text = f"<{number}>{text}</{number}>"
            parts.append(text)
        return plain, "".join(parts)

    def _items(self, parent: Element) -> Iterator[tuple[Element, str]]:
        """Text with an empty run that has its formatting, or tags with None."""
        for child in [child for child in parent if child.tag not in _PROPERTIES]:
            parent.remove(child)
            if child.tag in _RANGE_STARTS | _RANGE_ENDS:
                self._ranges.append(child)
            elif child.tag == W + "r":
                yield from self._run_items(child)
            elif child.tag in _CONTAINERS:
                number = self._number(tag := _Tag(container=child))
                tag.run, text = self._read(child)
                yield None, f"<{number}>{text}</{number}>"
            elif child.tag not in _STALE:
                yield None, f"<{self._number(_Tag([child]))}/>"

    def _run_items(self, run: Element) -> Iterator[tuple[Element, str]]:
        contents = [child for child in run if child.tag not in _PROPERTIES]
        for child in contents:
            run.remove(child)
        for child in contents:
            if child.tag == W + "t" and not self._instruction:
                if child.text:
                    yield run, child.text.replace("\n", " ")
            elif child.tag not in _STALE:
                alone = deepcopy(run)
                alone.append(child)
                if text := self._object(alone, child):
                    yield None, text

    def _object(self, run: Element, content: Element) -> str:
        """A field's start and instruction open a tag, and its end closes it."""
        stage = content.get(W + "fldCharType") if content.tag == W + "fldChar" else None
        if stage == "end" and self._open_fields:
            number, self._instruction = self._open_fields.pop(), None
            self._tags[number - 1].closing.append(run)
            return f"</{number}>"
        if stage == "begin":
            self._instruction = _Tag([run])
            self._open_fields.append(self._number(self._instruction))
            return f"<{self._open_fields[-1]}>"
        if self._instruction:
            self._instruction.opening.append(run)
            self._instruction = None if stage == "separate" else self._instruction
            return ""
        text = f"<{self._number(_Tag([run]))}/>"
        if content.tag in _BREAKS:
            self.breaks.add(text)
        return text

    def _literal(self, run: Element, text: str) -> str:
        """For text that only looks like a tag."""
        holder = run.makeelement(W + "p")
        _add_text(holder, run, text)
        return f"<{self._number(_Tag(list(holder)))}/>"

    def _number(self, tag: _Tag) -> int:
        self._tags.append(tag)
        return len(self._tags)


def _look(run: Element) -> object:
    if run is None:
        return None
    properties = (each for each in run.iterdescendants() if each.tag not in _INVISIBLE | _PROPERTIES)
    return tuple((each.tag, *sorted(each.attrib.items())) for each in properties)


def _add_text(parent: Element, empty_run: Element, text: str) -> None:
    if text:
        run = deepcopy(empty_run)
        for at, line in enumerate(_NOT_XML.sub("", text).split("\n")):
            if at:
                run.append(run.makeelement(W + "br"))
            run.append(run.makeelement(W + "t", {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}))
            run[-1].text = line
        parent.append(run)
