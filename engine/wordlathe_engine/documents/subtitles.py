"""SubRip and WebVTT. Only the text of cues is touched, so numbers, times, settings and styles stay exact.

A sentence that runs over a few cues is translated whole, and shared out among them by their lengths.
"""

import re
from dataclasses import dataclass
from itertools import accumulate, pairwise

from wordlathe_engine.documents import cue_text
from wordlathe_engine.documents.plain import ends_sentence, join_lines
from wordlathe_engine.documents.source import Fault, Rewrites, Source, splice
from wordlathe_engine.errors import UsageError

_TIME = r"(?:\d+:\d{1,2}:\d{1,2}(?:[,.:]\d{1,3})?|\d+:\d{1,2}[,.]\d{1,3})"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(?:\s.*)?")
_BROKEN_TIMING = re.compile(r"\s*\d+:\d+[:.]\d+[,.]?\d*\s*(?:[-–—]+>?\s*(?:\d+:.*)?)?$|.*\d.*-->|\s*-->\s*\d")
_SPEAKER = re.compile(r"(?:<[^<>]*>|\{\\[^{}]*\})*(?:[-–—]|>>|&gt;&gt;)\s*")
_NEW_VOICE = re.compile(r"<v[ .]|[A-Z][A-Z ]+:|[\[(♪]")
_WHOLLY_TAGGED = re.compile(r"(<(\w+)[^<>]*>)([^<>]+)</\2>")
_MOST_CUES = 3
_LONGEST_PAUSE_S = 1.5
# Common limits for subtitles that adults read.
LONGEST_LINE = 42
FASTEST_READING = 20


@dataclass
class _Slot:
    """Lines of one cue that run on into each other."""

    start: int
    end: int
    lines: list[str]
    times: tuple[float, float]
    share: float = 1.0
    """Of the cue's text, and so of its time."""

    @property
    def seconds(self) -> float:
        return max(0.1, (self.times[1] - self.times[0]) * self.share)


class Subtitles(Source):
    syntax = "subtitles"
    has_rules = True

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
            for position, slot in enumerate(self._cue_slots(at, following)):
                if position == 0 and (joined := self._joined(slot)):
                    self.passages.pop()
                    self.add(joined, self.places.pop())
                    self._slots[-1].append(slot)
                else:
                    self.add(join_lines(slot.lines), place)
                    self._slots.append([slot])

    def label(self, passage: int) -> str:
        minutes, seconds = divmod(int(self._slots[passage][0].times[0]), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"

    def faults(self, passage: int, translation: str, language: str) -> list[Fault]:
        """Only where the translation is harder to read than its source."""
        slots = self._slots[passage]
        width, speed = _measure(slots, self._lay_out(passage, translation))
        old_width, old_speed = _measure(slots, [slot.lines for slot in slots])
        faults = []
        if width > max(LONGEST_LINE, old_width):
            faults.append(Fault("subtitle", f"A line has {width} characters; the limit is {LONGEST_LINE}."))
        if speed > max(FASTEST_READING, old_speed):
            message = f"It runs at {speed} characters a second; the limit is {FASTEST_READING}."
            faults.append(Fault("subtitle", message))
        return faults

    def describe(self, passage: int, translation: str, language: str) -> str:
        facts, slots = [], self._slots[passage]
        for slot, lines in zip(slots, self._lay_out(passage, translation), strict=True):
            widths = " + ".join(str(cue_text.width(line)) for line in lines)
            shown = f": {' / '.join(map(cue_text.visible, lines))}" * (len(slots) > 1 or len(lines) > 1)
            speed = _measure([slot], [lines])[1]
            facts.append(f"{slot.seconds:.1f} s · {widths} characters · {speed} a second{shown}")
        return "\n".join(facts)

    def render(self, rewrites: Rewrites, language: str) -> bytes:
        spans, texts = [], []
        for passage, rewrite in enumerate(rewrites):
            if rewrite is None:
                continue
            text = rewrite.text.replace("-->", "→")
            if self._is_webvtt:
                text = re.sub(r"<(?![\w/])", "&lt;", re.sub(r"&(?!#?\w+;)", "&amp;", text))
            spans += [(slot.start, slot.end) for slot in self._slots[passage]]
            # An empty line would end the cue.
            texts += ["\n".join(lines) or "\u200b" for lines in self._lay_out(passage, text)]
        return splice(self._text, spans, texts).encode()

    def _lay_out(self, passage: int, text: str) -> list[list[str]]:
        """Each cue's lines. The user's breaks divide the cues if there is one between each two."""
        slots, typed = self._slots[passage], [line.strip() for line in text.split("\n") if line.strip()]
        counts = list(accumulate(len(slot.lines) for slot in slots))
        if len(slots) > 1 and len(typed) == len(slots):
            shares = typed
        elif len(typed) == counts[-1] > 1:
            shares = ["\n".join(typed[start:end]) for start, end in pairwise([0, *counts])]
        else:
            shares = cue_text.share("\n".join(typed), [sum(map(len, slot.lines)) for slot in slots])
        if len(shares) > 1:
            shares = cue_text.with_tags_closed(shares)
        cues = []
        for at, slot in enumerate(slots):
            own = shares[min(at, len(shares) - 1)]  # With fewer words than cues, the last stay on the screen.
            has_outgrown = slot.share == 1 and cue_text.width(own) > LONGEST_LINE >= cue_text.width(
                slot.lines[0]
            )
            count = max(len(slot.lines), 1 + has_outgrown)
            cues.append(own.split("\n") if "\n" in own else cue_text.share(own, [1] * count))
        return cues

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

    def _cue_slots(self, timing: int, next_timing: int) -> list[_Slot]:
        numbers, stated = list(range(timing + 1, next_timing)), _TIMING.fullmatch(self._lines[timing])
        assert stated
        times = (_seconds(stated[1]), _seconds(stated[2]))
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
            if slots and not (speaker or _NEW_VOICE.match(words) or _is_apart(slots[-1].lines[-1], words)):
                slots[-1].lines.append(words)
                slots[-1].end = end
            elif words := words[speaker.end() if speaker else 0 :]:
                slots.append(_Slot(end - len(words), end, [words], times))
        sizes = [1 + sum(map(cue_text.width, slot.lines)) for slot in slots]
        for slot, size in zip(slots, sizes, strict=True):
            slot.share = size / sum(sizes)
        return slots

    def _joined(self, slot: _Slot) -> str:
        """The last passage with this slot's text, if its sentence runs on into it."""
        if not self.passages or len(self._slots[-1]) >= _MOST_CUES or self._text[slot.start - 1] != "\n":
            return ""
        previous = self._slots[-1][-1].times
        if slot.times[0] < previous[0] or slot.times[0] - previous[1] > _LONGEST_PAUSE_S:
            return ""
        before, text, opening, closing = self.passages[-1], join_lines(slot.lines), "", ""
        first, second = (
            _WHOLLY_TAGGED.fullmatch(re.sub(r"</(\w+)> <\1>", " ", each)) for each in (before, text)
        )
        if first and second and first[1] == second[1]:
            before, text, opening, closing = first[3], second[3], first[1], f"</{first[2]}>"
        is_open = before[-1].isalnum() or before[-1] == ","
        runs_on = is_open and text[0].islower() and "{" not in text
        return opening + join_lines([before, text]) + closing if runs_on else ""


def _is_apart(line: str, following: str) -> bool:
    """A break after a sentence, or between two colours, was made on purpose."""
    first, second = _WHOLLY_TAGGED.fullmatch(line), _WHOLLY_TAGGED.fullmatch(following)
    if first and second and first[1] != second[1]:
        return True
    return ends_sentence(cue_text.visible(line)) and not cue_text.visible(following)[:1].islower()


def _seconds(time: str) -> float:
    *whole, last = re.sub(r"^(\d+:\d+:\d+):", r"\1.", time).replace(",", ".").split(":")
    return float(last) + sum(float(part) * 60.0**power for power, part in enumerate(reversed(whole), 1))


def _measure(slots: list[_Slot], cues: list[list[str]]) -> tuple[int, int]:
    """The longest line, and the most characters to read in a second."""
    widths = [[cue_text.width(line) for line in lines] for lines in cues]
    return max(map(max, widths)), round(
        max(sum(own) / slot.seconds for own, slot in zip(widths, slots, strict=True))
    )
