"""Markdown. The parser only says where the prose is; every other character is copied."""

import re
from itertools import accumulate

from markdown_it import MarkdownIt

from wordlathe_engine.documents.plain import join_lines
from wordlathe_engine.documents.source import Rewrites, Source, splice

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n[\w\"'#].*?\n\1[ \t]*$", re.DOTALL | re.MULTILINE)
_OWN_LINE = re.compile(r"\[![A-Z]+\]$|:::|\[\^[^\]]+\]:")
# German dates, for one, would start a numbered list.
_STARTS_BLOCK = re.compile(r"^(\d{1,9}(?=[.)]\s)|(?=[-+*]\s|#{1,6}\s|>))")
_VISIBLE_HTML = re.compile(r">[^<>]*[^\W\d_]{2}[^<>]*<")


class Markdown(Source):
    syntax = "markdown"

    def __init__(self, name: str, content: bytes) -> None:
        super().__init__(name, content)
        self._text = text = content.decode()
        self._spans: list[tuple[int, int]] = []
        self._kinds: list[str] = []
        self._line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        body = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
        tokens = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"]).parse(body)
        html_blocks = 0
        for at, token in enumerate(tokens):
            html_blocks += token.type == "html_block" and bool(_VISIBLE_HTML.search(token.content))
            if token.type == "inline" and token.map and token.content and not token.content.startswith("$$"):
                self._take(token.content, token.map[0], tokens[at - 1].tag)
        if html_blocks:
            self.notices.append(
                f"Blocks of raw HTML are copied, not translated; this file has {html_blocks}."
            )

    def render(self, rewrites: Rewrites, language: str) -> bytes:
        texts = [
            each and _escape(each.text, kind, original)
            for each, kind, original in zip(rewrites, self._kinds, self.passages, strict=True)
        ]
        return splice(self._text, self._spans, texts).encode()

    def _take(self, content: str, first_line: int, kind: str) -> None:
        """A hard line break ends a passage."""
        if kind in ("td", "th"):
            content = content.replace("|", "\\|")
        lines = content.split("\n")
        gathered: list[str] = []
        start = 0
        for offset, line in enumerate(lines):
            number, is_last = first_line + offset, offset == len(lines) - 1
            words = line.strip() if is_last else line.strip().removesuffix("\\")
            low = max(self._line_starts[number], self._spans[-1][1] if self._spans else 0)
            find = self._text.rfind if kind == "p" else self._text.find
            if (found := find(words, low, self._line_starts[number + 1])) < 0:
                self.notices.append(f"Line {number + 1} could not be read, and is copied as it is.")
                return
            start = start if gathered else found
            gathered.append(words)
            is_apart = _OWN_LINE.fullmatch(words) or words.startswith(":::")
            if is_last or line.endswith(("  ", "\\")) or is_apart or _OWN_LINE.match(lines[offset + 1]):
                self._spans.append((start, found + len(words)))
                self._kinds.append(kind)
                self.add(join_lines(gathered), f"line {number + 2 - len(gathered)}")
                gathered = []


def _escape(text: str, kind: str, original: str) -> str:
    if kind in ("td", "th"):
        return re.sub(r"(?<!\\)\|", r"\\|", text)
    return _STARTS_BLOCK.sub(r"\1\\", text) if kind == "p" and not _STARTS_BLOCK.match(original) else text
