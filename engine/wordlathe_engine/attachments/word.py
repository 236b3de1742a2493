"""The text of a Word document: a line for each paragraph or table row."""

from collections.abc import Iterator

from wordlathe_engine.documents.word import read_stories
from wordlathe_engine.documents.word_paragraph import Element

_CHARACTERS = {"tab": "\t", "br": " ", "cr": " ", "noBreakHyphen": "-"}
# Properties, text that a tracked change removed, and the second copy of a text box.
_UNSEEN = {"pPr", "del", "moveFrom", "Fallback"}


def read_word(name: str, content: bytes) -> str:
    """The body comes first, then headers, footers, notes and comments."""
    stories = read_stories(name, content)
    return "\n".join(line for root in stories.values() for line in _lines(root) if line.strip())


def _lines(element: Element) -> Iterator[str]:
    for name, child in _children(element):
        if name == "p":
            yield _text(child).strip()
        elif name == "tr":
            cells = [" ".join(_lines(cell)).strip() for kind, cell in _children(child) if kind != "trPr"]
            yield " | ".join(cells) if any(cells) else ""
        else:
            yield from _lines(child)


def _text(element: Element) -> str:
    pieces = []
    for name, child in _children(element):
        if name == "t":
            pieces.append(child.text or "")
        elif name == "p":  # In a text box.
            pieces.append(f" {_text(child)} ")
        else:
            pieces.append(_CHARACTERS.get(name) or _text(child))
    return "".join(pieces)


def _children(element: Element) -> Iterator[tuple[str, Element]]:
    """By their local names, which Strict Open XML shares with the usual kind."""
    named = ((child.tag.rpartition("}")[2], child) for child in element.iterchildren("{*}*"))
    return ((name, child) for name, child in named if name not in _UNSEEN)
