"""Parsing Markdown so that no character is lost, and in pieces of bounded size as it streams."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from wordlathe_app.desktop.widgets.markdown.rules import DISPLAY_CLOSERS, add_rules
from wordlathe_app.desktop.widgets.markdown.typesetting import Formula

CHUNK_CHARACTERS = 4000
_NOT_MARKUP = re.compile(r"[^\s!-/:-@\[-`{-~]")


@cache
def _parser() -> MarkdownIt:
    # Each of these would hide or change characters: an address, a backslash, `&amp;`.
    hiding = ["link", "image", "reference", "autolink", "entity", "escape"]
    return MarkdownIt("js-default").disable(hiding).use(add_rules)


@dataclass(frozen=True)
class Chunk:
    source: str
    continues_code: bool = False
    depth: int = 0
    """1 when it begins inside a code block that is itself inside a fenced document."""


@lru_cache(4)
def parse(chunk: Chunk) -> list[Token]:
    """Where parsing would drop text, such as a table row's surplus cell, the source comes back as code."""
    source = chunk.source
    tokens = _parser().parse(source, {"depth": chunk.depth})
    kept = "".join(token.content + token.info for token in tokens)
    if len(_NOT_MARKUP.findall(kept)) < len(_NOT_MARKUP.findall(source)):
        return [Token("code_block", "code", 0, content=source)]
    return tokens


def formula_of(token: Token) -> Formula | None:
    is_closed = token.type == "formula" and token.info
    return Formula(token.info, token.markup in DISPLAY_CLOSERS) if is_closed else None


def formulas_in(chunk: Chunk) -> list[Formula]:
    tokens = parse(chunk) if "$" in chunk.source or "\\" in chunk.source else []
    return [found for token in tokens for child in token.children or () if (found := formula_of(child))]


class Chunker:
    """Cuts a growing text into chunks that later text cannot change, so only a short tail is ever redrawn.

    A single block longer than a chunk is cut by force: code and tables are reopened, prose gains a break.
    """

    def __init__(self) -> None:
        self.offset = 0
        self._reopening = ""
        self._in_code = False
        self._depth = 0

    def tail(self, text: str) -> Chunk:
        window = text[self.offset : self.offset + CHUNK_CHARACTERS]
        return Chunk(self._reopening + window, self._in_code, self._depth)

    def is_far_behind(self, text: str) -> bool:
        return len(text) - self.offset > CHUNK_CHARACTERS

    def take_settled(self, text: str) -> Chunk | None:
        tail = self.tail(text)
        if tail.source.count("\n") < 2 and not self.is_far_behind(text):  # No second block has a whole line.
            return None
        lines = [f"{line}\n" for line in tail.source.split("\n")[:-1]]
        tokens = _parser().parse("".join(lines).replace("\r", " "), {"depth": tail.depth})
        starts = [token.map[0] for token in tokens if token.map and _begins_block(token) and token.map[0]]
        reopening, in_code = "", False
        if starts:
            source = "".join(lines[: starts[-1]])
        elif not self.is_far_behind(text):
            return None
        else:
            source, reopening, in_code = self._cut_by_force(tail.source, lines, tokens)
        self.offset += len(source) - len(self._reopening)
        self._reopening, self._in_code = reopening, in_code
        fences = [token for token in tokens if token.type == "fence"]
        self._depth = fences[-1].meta.get("depth", 0) if in_code else 0
        return Chunk(source, tail.continues_code, tail.depth)

    def _cut_by_force(self, window: str, lines: list[str], tokens: list[Token]) -> tuple[str, str, bool]:
        floor = len(window) - CHUNK_CHARACTERS // 2
        source = window[: window.rfind("\n", floor) + 1 or window.rfind(" ", floor) + 1 or len(window)]
        last = next((token for token in reversed(tokens) if token.nesting == 0), None)
        if (
            last
            and last.type == "fence"
            and last.map
            and last.content.count("\n") == len(lines) - last.map[0] - 1
        ):
            return source, f"{last.markup[:200]}{last.info[:40]}\n", True
        header = "".join(lines[:2])
        is_table = tokens and tokens[0].type == "table_open" and len(header) < CHUNK_CHARACTERS // 4
        return source, header if is_table else "", False


def _begins_block(token: Token) -> bool:
    return token.level == 0 or (token.level == 1 and token.type == "list_item_open")
