"""Markdown. The parser only says where the prose is; every other character is copied."""

import re
from collections import Counter
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference

from wordlathe_engine.documents.markup import has_prose
from wordlathe_engine.documents.plain import join_lines
from wordlathe_engine.documents.source import Rewrites, Source, splice

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n[\w\"'#].*?\n\1[ \t]*$", re.DOTALL | re.MULTILINE)
_OWN_LINE = re.compile(r"\[![A-Z]+\]$|:::|\[\^[^\]]+\]:")
# German dates, for one, would start a numbered list.
_STARTS_BLOCK = re.compile(r"^(\d{1,9}(?=[.)]\s)|(?=[-+*]\s|#{1,6}\s|>))")
_ADMONITION = re.compile(r'( *)(?:(?:!!!|\?\?\?\+?) ?[\w -]+?|===[+!]*(?= "))(?: +"(.*)")? *')
_FENCE = re.compile(r" *(`{3,}(?!.*`)|~{3,})")
_SHORT_LINK = re.compile(r"(`+).+?\1|\]\[[^\[\]]*\]|(?<![\\\[])\[([^\[\]]{1,200})\](?:\[\]|(?![(\[]))")
_LINKED_ANCHOR = re.compile(r"""(?:\]\(<?|\]: +<?|href=["'])#([^\s()<>"']+)""")
_LINK_TO_A_PAGE = re.compile(r"\](?:\(|: +)[^\s():]{1,200}\.md\b")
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
        if body != text:
            self.notices.append("The front matter is copied, not translated.")
        body, self._titles, self._block_starts = _without_admonitions(body)
        found: dict[str, Any] = {}
        tokens = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"]).parse(body, found)
        self._references = found.get("references", {})
        html_blocks = 0
        for at, token in enumerate(tokens):
            html_blocks += token.type == "html_block" and bool(_VISIBLE_HTML.search(token.content))
            if token.type == "inline" and token.map and token.content and not token.content.startswith("$$"):
                self._take(
                    token.content,
                    token.map[0],
                    "title" if token.map[0] in self._titles else tokens[at - 1].tag,
                )
        if html_blocks:
            self.notices.append(
                f"Blocks of raw HTML are copied, not translated; this file has {html_blocks}."
            )

    def render(self, rewrites: Rewrites, language: str) -> bytes:
        texts = [
            each and _escape(each.text, kind, original)
            for each, kind, original in zip(rewrites, self._kinds, self.passages, strict=True)
        ]
        for passage, anchor in self._anchors().items():
            if (text := texts[passage]) and _slug(text) != anchor:
                texts[passage] = f'<a id="{anchor}"></a>{text}'
        return splice(self._text, self._spans, texts).encode()

    def _anchors(self) -> dict[int, str]:
        """The headings that links lead to, by their old names. In a set of pages, any heading may be one."""
        linked = {unquote(each).lower() for each in _LINKED_ANCHOR.findall(self._text)}
        is_in_a_set = bool(_LINK_TO_A_PAGE.search(self._text))
        anchors, seen = {}, Counter[str]()
        for passage, (kind, heading) in enumerate(zip(self._kinds, self.passages, strict=True)):
            if re.fullmatch(r"h\d", kind) and not re.search(r"\{:? ?#", heading) and (slug := _slug(heading)):
                repeats = seen[slug]
                seen[slug] += 1
                # GitHub's name for it, and then that of MkDocs.
                names = [
                    slug + f"-{repeats}" * (repeats > 0),
                    re.sub("-+", "-", slug) + f"_{repeats}" * (repeats > 0),
                ]
                if anchor := next((name for name in names if name in linked), names[0] * is_in_a_set):
                    anchors[passage] = anchor
        return anchors

    def _with_named_links(self, text: str) -> str:
        """`[manual]` becomes `[manual][manual]`, so that its words can change while its name stays."""

        def named(match: re.Match[str]) -> str:
            is_link = match[2] and normalizeReference(match[2]) in self._references
            return f"[{match[2]}][{match[2]}]" if is_link and has_prose(match[2], "markdown") else match[0]

        return _SHORT_LINK.sub(named, text) if self._references else text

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
            find = self._text.rfind if kind in ("p", "title") else self._text.find
            if (found := find(words, low, self._line_starts[number + 1])) < 0:
                self.notices.append(f"Line {number + 1} could not be read, and is copied as it is.")
                return
            start = start if gathered else found
            gathered.append(words)
            is_apart = (
                _OWN_LINE.fullmatch(words) or words.startswith(":::") or number + 1 in self._block_starts
            )
            if is_last or line.endswith(("  ", "\\")) or is_apart or _OWN_LINE.match(lines[offset + 1]):
                self._spans.append((start, found + len(words)))
                self._kinds.append(kind)
                self.add(self._with_named_links(join_lines(gathered)), f"line {number + 2 - len(gathered)}")
                gathered = []


def _without_admonitions(text: str) -> tuple[str, set[int], set[int]]:
    """MkDocs' `!!! note "Title"` and its indented body, as a heading and ordinary blocks on the same lines.

    Also gives the lines of those titles, and the lines that follow such a body.
    """
    lines, indents, titles, ends, fence = text.split("\n"), list[int](), set[int](), set[int](), ""
    for number, line in enumerate(lines):
        line = re.sub(r"^\t+", lambda tabs: "    " * len(tabs[0]), line) if indents else line
        while indents and line.strip() and len(line) - len(line.lstrip()) < indents[-1] + 4:
            indents.pop()
            ends.add(number)
        removed = 4 * len(indents)
        lines[number] = line = line[removed:]
        if found := _FENCE.match(line):
            fence = "" if fence and found[1].startswith(fence) else fence or found[1]
        elif not fence and len(line) < 400 and (marker := _ADMONITION.fullmatch(line)):
            below = next((each for each in lines[number + 1 : number + 4] if each.strip()), "")
            if not (marker[2] or below.startswith(("    ", "\t"))):  # Only an exclamation.
                continue
            indents.append(removed + len(marker[1]))
            lines[number] = f"{marker[1]}# {marker[2]}" if marker[2] else ""
            titles.add(number)
    return "\n".join(lines), titles, ends


def _slug(heading: str) -> str:
    words = re.sub(r"\]\([^()]*\)|\]\[[^\[\]]*\]|</?\w[^<>]*>", "", heading)
    return re.sub(r"[^\w -]", "", words.strip().lower()).replace(" ", "-")


def _escape(text: str, kind: str, original: str) -> str:
    text = text.replace("\n", "<br>")
    if kind in ("td", "th"):
        return re.sub(r"(?<!\\)\|", r"\\|", text)
    return _STARTS_BLOCK.sub(r"\1\\", text) if kind == "p" and not _STARTS_BLOCK.match(original) else text
