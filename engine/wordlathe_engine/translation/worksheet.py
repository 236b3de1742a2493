"""A document's sentences, with the model's translations, the memory's and the user's kept apart."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from copy import copy
from difflib import get_close_matches
from itertools import groupby
from typing import Literal, NamedTuple

from wordlathe_engine.documents.languages import sentence_gap
from wordlathe_engine.documents.source import Note, Rewritten
from wordlathe_engine.translation.batch import Translation
from wordlathe_engine.translation.checks import Flag, check
from wordlathe_engine.translation.glossary import Glossary
from wordlathe_engine.translation.manuscript import Manuscript, Sentence

_STILL_THE_SAME = 0.5
_NEARBY = 20
_NO_NOTE = Note()


class Edit(NamedTuple):
    text: str
    made_for: str
    """The source sentence as it was then."""
    is_confirmed: bool = True


# The target language, and a sentence's text, context and `nth`.
type EditKey = tuple[str, str, str, int]
type Origin = Literal["confirmed", "edited", "file", "memory", "model", "none"]
"""Where a row's translation is from. The earliest that there is wins."""
CONFIRMED: tuple[Origin, ...] = ("confirmed", "memory")


class Worksheet:
    """Rows are indexes into `sentences`. Work in another target language is kept for when it returns."""

    def __init__(self, manuscript: Manuscript, target: str = "") -> None:
        self.manuscript = manuscript
        self.machine: dict[tuple[str, str], Translation] = {}
        """By target language and source sentence."""
        self.remembered: dict[tuple[str, str, str], str] = {}
        """By those and the context."""
        self.edits: dict[EditKey, Edit] = {}
        self.glossary: Glossary | None = None
        self._target = target
        self._choose_rows()

    @property
    def target(self) -> str:
        return self._target

    @target.setter
    def target(self, language: str) -> None:
        if language != self._target:
            self._target = language
            self._choose_rows()

    def copy(self) -> Worksheet:
        """For another thread to read while the user works on."""
        other = copy(self)
        other.machine, other.remembered, other.edits = (
            dict(self.machine),
            dict(self.remembered),
            dict(self.edits),
        )
        return other

    def render(self) -> bytes:
        return self.manuscript.source.render(self.rewrites(), self.target)

    def count_untranslated(self) -> int:
        return sum(self.text(row) is None for row in range(len(self.sentences)))

    def rows_of(self, sentences: Iterable[str]) -> list[int]:
        return [row for sentence in sentences for row in self._rows_of.get(sentence, ())]

    def rows_beside(self, row: int) -> range:
        """Those of the same passage."""
        passage = self.sentences[row].passage
        first = bisect_left(self.sentences, passage, key=lambda each: each.passage)
        return range(first, bisect_right(self.sentences, passage, key=lambda each: each.passage))

    def adopt(self, manuscript: Manuscript) -> None:
        """The source was edited. A correction follows its sentence, or waits for it to come back."""
        old, self.manuscript = self.sentences, manuscript
        self._choose_rows()
        if not self.edits:
            return
        before, now = {each[:3] for each in old}, {each[:3] for each in self.sentences}
        targets, new_rows = (
            {key[0] for key in self.edits},
            {each[:3]: at for at, each in enumerate(self.sentences)},
        )
        anchor = 0  # Where the last unchanged sentence is now.
        for gone in old:
            if gone[:3] in now:
                anchor = new_rows[gone[:3]]
                continue
            if not (keys := [key for target in targets if (key := (target, *gone[:3])) in self.edits]):
                continue
            nearby = self.sentences[max(0, anchor - _NEARBY) : anchor + 2 * _NEARBY]
            fresh = {each.text: each for each in nearby if each[:3] not in before}
            for heir in get_close_matches(gone.text, fresh, 1, _STILL_THE_SAME):
                for key in keys:
                    if (moved := (key[0], *fresh[heir][:3])) not in self.edits:
                        self.edits[moved] = self.edits.pop(key)

    def drop_the_absent(self) -> None:
        """Forget the work on sentences that the document no longer has."""
        keys = {each[:3] for each in self.manuscript.sentences}
        texts = {key[0] for key in keys}
        self.edits = {key: each for key, each in self.edits.items() if key[1:] in keys}
        self.machine = {key: each for key, each in self.machine.items() if key[1] in texts}
        self.remembered = {key: each for key, each in self.remembered.items() if key[1] in texts}

    def add_translations(self, translations: dict[str, Translation], target: str) -> None:
        self.machine |= {(target, sentence): each for sentence, each in translations.items()}

    def remember(self, translations: dict[tuple[str, str], str], target: str) -> None:
        """By source sentence and context."""
        self.remembered |= {(target, *key): text for key, text in translations.items()}

    def stamp(self, row: int, origin: Origin | None = None) -> tuple[str, str] | None:
        """The recipe and the glossary behind a row. None for one that is not the model's to translate."""
        if (origin or self.origin(row)) not in ("model", "none"):
            return None
        machine = self.translation(row)
        return (machine.recipe, machine.glossary) if machine else ("", "")

    def wanted_stamp(self, recipe: str) -> tuple[str, str]:
        return recipe, self.glossary.digest if self.glossary else ""

    def translation(self, row: int) -> Translation | None:
        return self.machine.get((self._target, self.sentences[row].text))

    def edit(self, row: int) -> Edit | None:
        return self.edits.get(self._key(row))

    def note(self, row: int) -> Note:
        return self.manuscript.source.notes.get(self.sentences[row].passage, _NO_NOTE)

    def origin(self, row: int) -> Origin:
        return self._best(row)[0]

    def text(self, row: int) -> str | None:
        return self._best(row)[1]

    def place(self, row: int) -> str:
        return self.manuscript.source.places[self.sentences[row].passage]

    def remarks(self, row: int) -> str:
        """The file's context and comments for it, and what its format measures."""
        source, passage = self.manuscript.source, self.sentences[row].passage
        facts = source.has_rules and source.describe(
            passage, self._passage_text(self.rows_beside(row)), self.target
        )
        return "\n".join(filter(None, (self.note(row).comment, facts or "")))

    def correct(self, row: int, text: str | None, is_confirmed: bool = False) -> None:
        """None gives the row back to the model."""
        if text is None:
            self.edits.pop(self._key(row), None)
        else:
            self.edits[self._key(row)] = Edit(text.strip(), self.sentences[row].text, is_confirmed)

    def flags(self, row: int) -> list[Flag]:
        sentence, source, (origin, text) = self.sentences[row], self.manuscript.source, self._best(row)
        if text is None:
            return []
        machine = self.translation(row) if origin == "model" else None
        flags = check(sentence.text, text, source.syntax, machine, self.glossary)
        if source.has_rules:
            faults = source.faults(sentence.passage, self._passage_text(self.rows_beside(row)), self.target)
            flags = [Flag(*fault) for fault in faults] + flags
        if origin == "file":
            flags.insert(0, Flag("fuzzy", f"{self.note(row).doubt}."))
        elif (edit := self.edit(row)) and edit.made_for != sentence.text:
            flags.insert(0, Flag("stale", "The source has changed since you corrected this."))
        elif edit and not text:
            flags.insert(0, Flag("short", "The translation is empty."))
        return flags

    def rewrites(self) -> list[Rewritten | None]:
        """For `Source.render`. A sentence with no translation yet stays in the source language."""
        rewrites: list[Rewritten | None] = [None] * len(self.manuscript.source.passages)
        for at, group in groupby(range(len(self.sentences)), lambda row: self.sentences[row].passage):
            origins = set(map(self.origin, rows := list(group)))
            if origins != {"none"}:
                rewrites[at] = Rewritten(self._passage_text(rows), origins <= set(CONFIRMED))
        return rewrites

    def _best(self, row: int) -> tuple[Origin, str | None]:
        text, context, nth, passage, _ = self.sentences[row]
        if edit := self.edits.get((self._target, text, context, nth)):
            return "confirmed" if edit.is_confirmed and edit.made_for == text else "edited", edit.text
        if draft := self.manuscript.source.notes.get(passage, _NO_NOTE).draft:
            return "file", draft
        if remembered := self.remembered.get((self._target, text, context)):
            return "memory", remembered
        machine = self.machine.get((self._target, text))
        return ("model", machine.text) if machine else ("none", None)

    def _passage_text(self, rows: Sequence[int]) -> str:
        passage, gap = (
            self.manuscript.source.passages[self.sentences[rows[0]].passage],
            sentence_gap(self.target),
        )
        parts, end = list[str](), 0
        for row in rows:
            sentence, text = self.sentences[row], self.text(row)
            between = passage[end : sentence.start]
            parts += [
                gap if parts and between in ("", " ") else between,
                sentence.text if text is None else text,
            ]
            end = sentence.start + len(sentence.text)
        return "".join(parts) + passage[end:]

    def _choose_rows(self) -> None:
        unneeded = self.manuscript.source.unneeded(self._target)
        self.sentences: list[Sentence] = [
            each for each in self.manuscript.sentences if each.passage not in unneeded
        ]
        self._rows_of: dict[str, list[int]] = {}
        for row, sentence in enumerate(self.sentences):
            self._rows_of.setdefault(sentence.text, []).append(row)

    def _key(self, row: int) -> EditKey:
        return (self._target, *self.sentences[row][:3])
