"""Plain text. A hard-wrapped paragraph becomes one line; any other line break stays."""

import re
from itertools import pairwise

from wordlathe_engine.documents.source import Rewrites, Source, splice
from wordlathe_engine.text.letters import is_word_letter

_BLOCK = re.compile(r"^[^\S\n]*\S.*(?:\n[^\S\n]*\S.*)*", re.MULTILINE)
_OPTION = r"-(?:-?[a-z][^\s,]*|[A-Z?](?![^\s,]))"
_OPTION_COLUMN = rf"{_OPTION}(?:,? {_OPTION}| [A-Z<\[{{][^\sa-z]*| <[^\s<>]+>)*"
# In a program's help: `-o, --output FILE` and the gap after it. Unindented, a dash may start dialogue.
_OPTIONS = rf"{_OPTION_COLUMN}(?: {{2,}}|\t)|(?<=  )(?:{_OPTION_COLUMN}$|(?:-\w, )?-(?=-){_OPTION} )"
_LEAD = re.compile(rf"[\s>]*(?P<bullet>(?:[-*+•–—]|#{{1,6}}|\d{{1,3}}[.)]|\(?[a-z]\))\s+|{_OPTIONS})?")
_CELL = re.compile(r"\S+(?:[^\S\t]{1,2}\S+)*")
_COLUMN_GAP = re.compile(r"\t|[^\s.!?] {3}")
_ENDED = re.compile(r"[.!?…:。！？؟।][\"'”’»)\]]*[^\w,;]*$")
_TITLE = re.compile(r"\b(?:Mr|Mrs|Ms|Dr|St)\.$")
_NARROWEST_WRAP = 20
_USUAL_WRAP = 40


class PlainText(Source):
    syntax = "text"

    def __init__(self, name: str, content: bytes) -> None:
        super().__init__(name, content)
        self._text = text = content.decode()
        self._spans = prose_spans(text)
        line, at = 1, 0
        for start, end in self._spans:
            line, at = line + text.count("\n", at, start), start
            self.add(unwrap(text[start:end]), f"line {line}")

    def render(self, rewrites: Rewrites, language: str) -> bytes:
        return splice(self._text, self._spans, [each and each.text for each in rewrites]).encode()


def prose_spans(text: str) -> list[tuple[int, int]]:
    """Paragraphs, list items and the cells of columns, without their indents and bullets."""
    spans: list[tuple[int, int]] = []
    blocks = [(block[0].split("\n"), block.start()) for block in _BLOCK.finditer(text)]
    margins = [max(map(len, lines)) for lines, _ in blocks if any(_soft_breaks(lines))]
    margin = max(margins, default=0)
    for lines, at in blocks:
        for line, continues in zip(lines, [False, *_soft_breaks(lines, margin)], strict=True):
            cells = [(at + cell.start(), at + cell.end()) for cell in _CELL.finditer(line, _lead(line).end())]
            if continues and cells:
                cells[0] = (spans.pop()[0], cells[0][1])
            spans += cells
            at += len(line) + 1
    return spans


def unwrap(passage: str) -> str:
    first, *rest = passage.split("\n")
    return join_lines([first.strip(), *(line.lstrip(" \t>").strip() for line in rest)])


def join_lines(lines: list[str]) -> str:
    """With a space, unless the script has none."""

    def is_unspaced(character: str) -> bool:
        return "\u3000" <= character <= "\u303f" or (character.isalpha() and not is_word_letter(character))

    gaps = ["" if is_unspaced(a[-1:]) and is_unspaced(b[:1]) else " " for a, b in pairwise(lines)]
    return "".join(line + gap for line, gap in zip(lines, [*gaps, ""], strict=True))


def ends_sentence(line: str) -> bool:
    return bool(_ENDED.search(line[-12:])) and not _TITLE.search(line[-5:])


def _lead(line: str) -> re.Match[str]:
    lead = _LEAD.match(line)
    assert lead
    return lead


def _soft_breaks(lines: list[str], margin: int = 0) -> list[bool]:
    """A break is soft in mid-sentence. Once one is, so is any other that the margin would have forced.

    `margin` is that of the text's other paragraphs, if any are wrapped.
    """
    lines = [line.rstrip() for line in lines]
    width, certain, forced = max(map(len, lines)), [], []
    for line, following in pairwise(lines):
        lead = _lead(following)
        word = following[lead.end() :].partition(" ")[0]
        joins = (
            any(map(str.isalnum, word))
            and any(map(str.isalnum, line[_lead(line).end() :]))
            and not lead["bullet"]
            and "\t" not in line[_lead(line).end() :]
            and not _COLUMN_GAP.search(following, lead.end())
        )
        is_full = joins and width >= _NARROWEST_WRAP and len(line) + 1 + len(word) > 0.85 * width
        is_open = not ends_sentence(line)
        runs_on = word[:1].islower() and (is_full or len(line) >= _NARROWEST_WRAP)
        is_at_margin = width <= margin < len(line) + 1 + len(word) and margin >= _USUAL_WRAP
        certain.append(
            joins and (is_at_margin or (is_open and (runs_on or (is_full and width >= _USUAL_WRAP))))
        )
        forced.append(is_full)
    is_wrapped = any(certain)
    return [sure or (is_wrapped and full) for sure, full in zip(certain, forced, strict=True)]
