"""A history entry as Markdown, for reading. No text can leave its own section, or act when it is shown."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from wordlathe_engine import records
from wordlathe_engine.history.conversation import Conversation
from wordlathe_engine.history.records import Contents, Part, storable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_SPEAKERS = {"user": "You", "assistant": "Model"}
_LONGEST_PARSED = 100_000
_DEEPEST = 15  # The parser passes over what is nested much deeper.
_NEXT_SECTION = "\n\n## Next"
_PLAIN_WORDS = re.compile(r"[^\W\d_](?:[^\W_]|[ ,.?!'’:;\"()-])*")


@dataclass(frozen=True)
class _State:
    system: str = ""
    leaf: str | None = None
    shown: list[str] | None = None
    """For a page that keeps other versions too."""


def to_markdown(contents: Contents) -> str:
    state = records.convert(contents.document.state, _State, "This history entry")
    sections = [f"# {_heading(contents.document.title or 'Untitled')}"]
    if state.system:
        sections += ["## System prompt", _body(state.system)]
    parts = [part for part in _shown(contents, state) if part.text]
    for part in parts:
        if len(parts) > 1 or state.system:
            label = part.details.get("label") or _SPEAKERS.get(part.role, part.role.capitalize())
            sections.append(f"## {_heading(str(label))}")
        sections.append(_body(part.text, keeps_formatting=part.role == "assistant"))
    return storable("\n\n".join(sections) + "\n")


def _shown(contents: Contents, state: _State) -> list[Part]:
    if state.shown is not None:
        shown = set(state.shown)
        return [part for part in contents.parts if part.id in shown]
    # A command's chat has no leaf: its branches are separate prompts and results, not revisions.
    if contents.document.kind == "chat" and "leaf" in contents.document.state:
        return Conversation(contents.parts, state.leaf).path()
    return _depth_first([part for part in contents.parts if part.role != "file"])


def _depth_first(parts: list[Part]) -> list[Part]:
    ids, children = {part.id for part in parts}, defaultdict[str | None, list[Part]](list)
    for part in reversed(parts):
        children[part.parent if part.parent in ids else None].append(part)
    ordered, waiting = [], children[None]
    while waiting:
        ordered.append(part := waiting.pop())
        waiting += children[part.id]
    return ordered


def _heading(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#~$]", r"\\\g<0>", " ".join(text.split()))


def _body(text: str, keeps_formatting: bool = False) -> str:
    """As it is where Markdown would show it faithfully, and otherwise in a code block."""
    is_faithful = _is_inert if keeps_formatting else _is_plain
    if _PLAIN_WORDS.fullmatch(text.strip(" ")) or (len(text) <= _LONGEST_PARSED and is_faithful(text)):
        return text
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


def _is_plain(text: str) -> bool:
    inline = [child for token in _parser().parse(text) for child in token.children or ()]
    return " ".join(child.content for child in inline if child.type == "text").split() == text.split()


def _is_inert(text: str) -> bool:
    """No HTML, image, link definition or heading of our own rank, and nothing left open."""
    found: dict[str, Any] = {}
    tokens = _parser().parse(text + _NEXT_SECTION, found)
    own, ends_outside = tokens[:-3], tokens[-1].type == "heading_close"
    inline = [child for token in own for child in token.children or ()]
    return ends_outside and not found.get("references") and not any(map(_is_live, own + inline))


def _is_live(token: Token) -> bool:
    if token.type == "link_open":
        return not str(token.attrs["href"]).startswith(("http://", "https://"))
    return (
        token.type in ("html_block", "html_inline", "image")
        or token.tag in ("h1", "h2")
        or token.level > _DEEPEST
    )


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    class Lenient(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            """Other programs make links of addresses that this one would leave as text."""
            return True

    return Lenient("commonmark").enable(["table", "strikethrough"])
