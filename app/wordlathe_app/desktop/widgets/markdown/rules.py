"""What models write beyond CommonMark: formulas, bare addresses, and fences inside a fenced document."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

DISPLAY_CLOSERS = {"$$": "$$", "\\[": "\\]"}
_CLOSERS = {**DISPLAY_CLOSERS, "\\(": "\\)"}
_DISPLAY_OR_CODE = re.compile(r"`[^`]*`|\$\$.*?\$\$|\\\[.*?\\\]|(\$\$|(?<!\\)\\\[)")
# Not money or a shell variable: "$3 to $5", "US$3", "$HOME/$USER".
_DOLLARS = re.compile(r"(?<![A-Za-z0-9\\$])\$(?![\s$,.;)])([^$\n`]+)(?<![\s\\/:,=(])\$(?![A-Za-z0-9$])")
_TEX = re.compile(r"[\\^_=]")
_WORDS = re.compile(r"[^\W\d]{3}(?::|\s++[^\W\d]{2})|\d\s++[^\W\d]{2,}+\s")

_PLAIN = r"[\w!#$%&'*+,\-./:;=?@~]"
_ADDRESS = rf"(?:https?://|mailto:)(?:{_PLAIN}|\({_PLAIN}*\))+"
_BARE_LINK = re.compile(rf"{_ADDRESS}(?<![!'*,.:;?_~])")
_LINK = re.compile(rf"(?<!!)\[([^\[\]\n]+)\]\(({_ADDRESS})\)")
_SCHEME = re.compile(r"\bhttps?\Z")

_FENCE = re.compile(r"(`{3,}|~{3,})\s*([^`]*)")
_DOCUMENTS = {"", "markdown", "md", "mdx", "text", "txt"}


def add_rules(parser: MarkdownIt) -> None:
    interrupts = ["paragraph", "blockquote", "list"]
    parser.block.ruler.before("fence", "fenced_document", _fenced_document)
    parser.block.ruler.before("lheading", "formula_lines", _formula_lines, {"alt": interrupts})
    parser.inline.ruler.before("backticks", "formula", _formula)
    parser.inline.ruler.before("backticks", "labelled_link", _labelled_link)
    parser.inline.ruler.before("backticks", "bare_link", _bare_link)


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _is_prose(text: str) -> bool:
    return not _TEX.search(text) and bool(_WORDS.search(text))


def _fenced_document(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """Inside it, a fence that names a language opens a block, which the next bare fence closes."""
    opening = _FENCE.fullmatch(_line(state, first))
    if not opening or opening[2].lower() not in _DOCUMENTS or state.is_code_block(first):
        return False
    depth, end, is_closed = 0 if first else state.env.get("depth", 0), first + 1, False
    while end < limit and (state.isEmpty(end) or state.sCount[end] >= state.blkIndent):
        fence = _FENCE.fullmatch(_line(state, end))
        if fence and fence[1].startswith(opening[1]) and not state.is_code_block(end):
            if is_closed := not (fence[2] or depth):
                break
            depth = 1 if fence[2] else 0
        end += 1
    token = state.push("fence", "code", 0)
    token.markup, token.info, token.meta = opening[1], opening[2], {"depth": depth}
    token.content = state.getLines(first + 1, end, state.sCount[first], True)
    state.line = end + is_closed
    token.map = [first, state.line]
    return True


def _formula_lines(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """A formula over several lines is one paragraph, even where a line looks like a bullet or a rule."""
    line = _line(state, first)
    opening = next((found for found in _DISPLAY_OR_CODE.finditer(line) if found[1]), None)
    if not opening or state.is_code_block(first):
        return False
    closer, lines, end = DISPLAY_CLOSERS[opening[1]], [line], first + 1
    while end < limit and (line == opening[1] or not state.isEmpty(end)):
        lines.append(_line(state, end))
        end += 1
        if closer in lines[-1]:
            break
    content = "\n".join(lines)
    if line != opening[1] and _is_prose(content[opening.end() :].partition(closer)[0]):
        return False
    if not silent:
        state.line = end
        state.push("paragraph_open", "p", 1).map = [first, end]
        inline = state.push("inline", "", 0)
        inline.content, inline.children = content.rstrip(), []
        state.push("paragraph_close", "p", -1)
    return True


def _formula(state: StateInline, silent: bool) -> bool:
    """The token's content is the source as written. Its info is the TeX, or empty while it is unclosed."""
    source, start = state.src, state.pos
    if (opener := source[start : start + 2]) in _CLOSERS:
        close = source.find(_CLOSERS[opener], start + 2, state.posMax)
        end = state.posMax if close < 0 else close + 2
        tex = source[start + 2 : end if close < 0 else close]
        if _is_prose(tex) or (close < 0 and not _TEX.search(tex)):
            return False
        tex = "" if close < 0 else tex
    elif (found := _DOLLARS.match(source, start, state.posMax)) and not _is_prose(found[1]):
        opener, tex, end = "$", found[1], found.end()
    else:
        return False
    if not silent:
        token = state.push("formula", "", 0)
        token.content, token.markup, token.info = source[start:end], opener, tex.strip()
    state.pos = end
    return True


def _labelled_link(state: StateInline, silent: bool) -> bool:
    if not (found := _LINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        if found[1] != found[2]:
            limit, (state.pos, state.posMax) = state.posMax, found.span(1)
            state.md.inline.tokenize(state)
            state.posMax = limit
            state.pending += " ("
        state.push("address", "", 0).content = found[2]
        state.pending += ")" if found[1] != found[2] else ""
    state.pos = found.end()
    return True


def _bare_link(state: StateInline, silent: bool) -> bool:
    """The parser stops at the colon, with the scheme already taken as text."""
    scheme = _SCHEME.search(state.pending[-6:]) if state.src.startswith("://", state.pos) else None
    if not (scheme and (found := _BARE_LINK.match(state.src, state.pos - len(scheme[0]), state.posMax))):
        return False
    if not silent:
        state.pending = state.pending.removesuffix(scheme[0])
        state.push("address", "", 0).content = found[0]
    state.pos = found.end()
    return True
