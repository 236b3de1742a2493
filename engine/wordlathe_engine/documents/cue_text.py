"""Measuring the text of subtitles, and cutting it into cues and lines."""

import html
import re
import unicodedata
from bisect import bisect
from itertools import accumulate, pairwise

from wordlathe_engine.documents.markup import find_marks

_TAG = re.compile(r"</?[A-Za-z\d][^<>]{0,200}>|\{\\[^{}]{0,200}\}")
_STYLE = re.compile(r"<(/?)([biusc]|font)\b[^<>]{0,200}>", re.IGNORECASE)
_NEARBY_GAPS = 6
# How many characters from the middle a cut may move to reach each.
_PAUSES = dict.fromkeys(",;，", 6) | dict.fromkeys(".?!。", 10)


def visible(text: str) -> str:
    return html.unescape(_TAG.sub("", text))


def width(text: str) -> int:
    """In characters. A Chinese, Japanese or Korean one counts as two, in room and in reading time."""
    text = visible(text)
    if text.isascii():
        return len(text)
    return sum(
        1 + (unicodedata.east_asian_width(char) in "WF") for char in text if not unicodedata.combining(char)
    )


def share(text: str, weights: list[int]) -> list[str]:
    """Cut between words into at most one part for each weight."""
    if len(weights) == 1:
        return [text]
    in_marks = {at for start, end, _ in find_marks(text, "subtitles") for at in range(start + 1, end)}
    gaps = [at for at, char in enumerate(text) if char in " \n" and text[at + 1 : at + 2] not in "?!:;»"]
    if not gaps:
        gaps = [at for at in range(1, len(text)) if text[at] >= "\u3040" and text[at].isalpha()]
    gaps, cuts, total = [at for at in gaps if at not in in_marks], [0], sum(weights)
    for reached in accumulate(weights[:-1]):
        ideal = len(text) * reached / total
        first = max(bisect(gaps, cuts[-1]), bisect(gaps, ideal) - _NEARBY_GAPS)
        if later := gaps[first : first + 2 * _NEARBY_GAPS]:
            cuts.append(min(later, key=lambda at: abs(at - ideal) - _PAUSES.get(text[at - 1], 0)))
    return [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]


def with_tags_closed(cues: list[str]) -> list[str]:
    """Formatting ends with its cue, so a tag that is open at a cut is closed there and opened again."""
    open_tags: list[re.Match[str]] = []
    closed = []
    for cue in cues:
        lead = "".join(tag[0] for tag in open_tags)
        for tag in _STYLE.finditer(cue):
            open_tags = open_tags[:-1] if tag[1] else [*open_tags, tag]
        closed.append(lead + cue + "".join(f"</{tag[2]}>" for tag in reversed(open_tags)))
    return closed
