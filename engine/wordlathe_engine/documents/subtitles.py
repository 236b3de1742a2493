"""SubRip and WebVTT. Only the text of cues is touched, so numbers, times, settings and styles stay exact.

A sentence that runs over a few cues is translated whole, and shared out among them by their lengths.
"""

import re
from bisect import bisect
from dataclasses import dataclass
from itertools import accumulate, pairwise

from wordlathe_engine.documents.markup import find_marks
from wordlathe_engine.documents.plain import join_lines
from wordlathe_engine.documents.source import Rewrites, Source, splice
from wordlathe_engine.errors import UsageError

_TIME = r"(?:\d+:\d{1,2}:\d{1,2}(?:[,.:]\d{1,3})?|\d+:\d{1,2}[,.]\d{1,3})"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*{_TIME}(?:\s.*)?")
_BROKEN_TIMING = re.compile(r"\s*\d+:\d+[:.]\d+[,.]?\d*\s*(?:[-–—]+>?\s*(?:\d+:.*)?)?$|.*\d.*-->|\s*-->\s*\d")
_SPEAKER = re.compile(r"(?:<[^<>]*>|\{\\[^{}]*\})*(?:[-–—]|>>|&gt;&gt;)\s*")
_NEW_VOICE = re.compile(r"<v[ .]|[A-Z][A-Z ]+:|[\[(♪]")
_MOST_CUES = 3
_NEARBY_GAPS = 6


@dataclass
class _Slot:
    """Lines of one cue that one speaker says."""

    start: int
    end: int
    lines: list[str]


class Subtitles(Source):
    syntax = "subtitles"

    def __init__(self, name: str, content: bytes) -> None:
        super().__init__(name, content)
        self._text = content.decode()
        self._lines = lines = self._text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in lines)]
        self._is_webvtt = self._text.lstrip().startswith("WEBVTT")
        self._slots: list[list[_Slot]] = []
        timings = self._timing_lines()
        for number, (at, following) in enumerate(pairwise([*timings, len(lines)]), 1):
            place = f"cue {number}, {lines[at].partition('-->')[0].strip()}"
            for position, slot in enumerate(self._cue_slots(at + 1, following)):
                text = join_lines(slot.lines)
                if position == 0 and self._continues(slot):
                    self.add(join_lines([self.passages.pop(), text]), self.places.pop())
                    self._slots[-1].append(slot)
                else:
                    self.add(text, place)
                    self._slots.append([slot])

    def render(self, rewrites: Rewrites, language: str) -> bytes:
        spans, texts = [], []
        for slots, rewrite in zip(self._slots, rewrites, strict=True):
            if rewrite is None:
                continue
            text = rewrite.text.replace("-->", "→")
            if self._is_webvtt:
                text = re.sub(r"<(?![\w/])", "&lt;", re.sub(r"&(?!#?\w+;)", "&amp;", text))
            shares = _share(text, [sum(map(len, slot.lines)) for slot in slots])
            for at, slot in enumerate(slots):
                spans.append((slot.start, slot.end))
                # With fewer words than cues, the last ones stay on the screen.
                texts.append("\n".join(_share(shares[min(at, len(shares) - 1)], [1] * len(slot.lines))))
        return splice(self._text, spans, texts).encode()

    def _timing_lines(self) -> list[int]:
        timings, in_note = [], False
        for at, line in enumerate(self._lines):
            before = self._lines[at - 1].strip() if at else ""
            in_note = self._is_webvtt and (in_note if before else line.startswith("NOTE"))
            if _TIMING.fullmatch(line):
                timings.append(at)
            elif not in_note and (not before or before.isdigit()) and _BROKEN_TIMING.match(line[:200]):
                raise UsageError(
                    f"{self.name} is damaged: line {at + 1} should give a cue's times, not {line[:60]!r}.",
                    "Write them as 00:00:01,000 --> 00:00:02,500.",
                )
        if not timings:
            raise UsageError(
                f"{self.name} has no subtitle cues.", "Check that it is a SubRip or WebVTT file."
            )
        return timings

    def _cue_slots(self, first: int, next_timing: int) -> list[_Slot]:
        numbers = list(range(first, next_timing))
        if self._is_webvtt:  # Identifiers and notes follow a blank line.
            numbers = numbers[
                : next((n for n, at in enumerate(numbers) if not self._lines[at]), len(numbers))
            ]
        numbers = [at for at in numbers if self._lines[at].strip()]
        if (
            numbers
            and next_timing < len(self._lines)
            and self._lines[numbers[-1]].strip("\ufeff \t").isdigit()
        ):
            numbers.pop()
        slots: list[_Slot] = []
        for at in numbers:
            line = self._lines[at].rstrip()
            words, end = line.lstrip(), self._starts[at] + len(line)
            speaker = _SPEAKER.match(words)
            if slots and not speaker and not _NEW_VOICE.match(words):
                slots[-1].lines.append(words)
                slots[-1].end = end
            elif words := words[speaker.end() if speaker else 0 :]:
                slots.append(_Slot(end - len(words), end, [words]))
        return slots

    def _continues(self, slot: _Slot) -> bool:
        if not self.passages or len(self._slots[-1]) >= _MOST_CUES or self._text[slot.start - 1] != "\n":
            return False
        before, text = self.passages[-1], " ".join(slot.lines)
        is_open = before[-1].isalnum() or before[-1] == ","
        return is_open and text[0].islower() and not any(bracket in before + text for bracket in "<{")


def _share(text: str, weights: list[int]) -> list[str]:
    """Cut between words into at most one part for each weight."""
    in_marks = {at for start, end, _ in find_marks(text, "subtitles") for at in range(start + 1, end)}
    gaps = [at for at, char in enumerate(text) if char == " " and text[at + 1 : at + 2] not in "?!:;»"]
    if not gaps:
        gaps = [at for at in range(1, len(text)) if text[at] >= "\u3040" and text[at].isalpha()]
    gaps, cuts, total = [at for at in gaps if at not in in_marks], [0], sum(weights)
    for reached in accumulate(weights[:-1]):
        ideal = len(text) * reached / total
        first = max(bisect(gaps, cuts[-1]), bisect(gaps, ideal) - _NEARBY_GAPS)
        if later := gaps[first : first + 2 * _NEARBY_GAPS]:
            cuts.append(min(later, key=lambda at: abs(at - ideal) - 6 * (text[at - 1] in ",.?!;，。")))
    return [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]
