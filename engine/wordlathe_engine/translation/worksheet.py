"""A document's sentences, with the model's translations and the user's corrections kept apart."""

from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import groupby
from typing import NamedTuple, TypeAlias

from wordlathe_engine.documents.languages import sentence_gap
from wordlathe_engine.documents.sentences import sentence_spans
from wordlathe_engine.documents.source import Rewritten, Source
from wordlathe_engine.translation.batch import Translation
from wordlathe_engine.translation.checks import Flag, check
from wordlathe_engine.translation.glossary import Glossary

_STILL_THE_SAME = 0.5
_NEARBY = 20


class Sentence(NamedTuple):
    text: str
    nth: int
    """How many earlier sentences have the same text."""
    passage: int
    start: int


class Edit(NamedTuple):
    text: str
    made_for: str
    """The source sentence as it was then."""


# The target language, a sentence's text, and its `nth`.
EditKey: TypeAlias = tuple[str, str, int]


@dataclass(frozen=True)
class Manuscript:
    """A source cut into sentences. It never changes, so any thread may read it."""

    source: Source
    format: str
    sentences: list[Sentence]

    @classmethod
    def cut(cls, source: Source, format: str, language: str) -> "Manuscript":
        sentences, seen = [], Counter[str]()
        for at, passage in enumerate(source.passages):
            for start, end in sentence_spans(passage, source.syntax, language):
                sentences.append(Sentence(text := passage[start:end], seen[text], at, start))
                seen[text] += 1
        return cls(source, format, sentences)


class Worksheet:
    """Rows are indexes into `sentences`. Work in another target language is kept for when it returns."""

    def __init__(self, manuscript: Manuscript, target: str = "") -> None:
        self.manuscript = manuscript
        self.target = target
        self.machine: dict[tuple[str, str], Translation] = {}
        """By target language and source sentence."""
        self.edits: dict[EditKey, Edit] = {}
        self.glossary: Glossary | None = None

    @property
    def sentences(self) -> list[Sentence]:
        return self.manuscript.sentences

    def copy(self) -> "Worksheet":
        """For another thread to read while the user works on."""
        other = Worksheet(self.manuscript, self.target)
        other.machine, other.edits = dict(self.machine), dict(self.edits)
        return other

    def render(self) -> bytes:
        return self.manuscript.source.render(self.rewrites(), self.target)

    def count_untranslated(self) -> int:
        return sum(self.text(row) is None for row in range(len(self.sentences)))

    def adopt(self, manuscript: Manuscript) -> None:
        """The source was edited. A correction follows its sentence, or waits for it to come back."""
        old, self.manuscript = self.sentences, manuscript
        before, now = {each[:2] for each in old}, {each[:2] for each in self.sentences}
        corrected = {key[1:] for key in self.edits}
        for row, gone in enumerate(old):
            if gone[:2] in now or gone[:2] not in corrected:
                continue
            nearby = self.sentences[max(0, row - _NEARBY) : row + _NEARBY]
            fresh = {each.text: each.nth for each in nearby if each[:2] not in before}
            for heir in get_close_matches(gone.text, fresh, 1, _STILL_THE_SAME):
                for key in [key for key in self.edits if key[1:] == gone[:2]]:
                    if (moved := (key[0], heir, fresh[heir])) not in self.edits:
                        self.edits[moved] = self.edits.pop(key)

    def take(self, translations: dict[str, Translation], target: str) -> None:
        self.machine |= {(target, sentence): each for sentence, each in translations.items()}

    def outdated(self, recipe: str) -> list[str]:
        """The sentences that a run has to translate."""
        return [
            sentence.text
            for row, sentence in enumerate(self.sentences)
            if not self.edit(row) and not ((machine := self.translation(row)) and machine.recipe == recipe)
        ]

    def translation(self, row: int) -> Translation | None:
        return self.machine.get((self.target, self.sentences[row].text))

    def edit(self, row: int) -> Edit | None:
        return self.edits.get(self._key(row))

    def text(self, row: int) -> str | None:
        best = self.edit(row) or self.translation(row)
        return None if best is None else best.text

    def place(self, row: int) -> str:
        return self.manuscript.source.places[self.sentences[row].passage]

    def correct(self, row: int, text: str | None) -> None:
        """None gives the row back to the model."""
        if text is None:
            self.edits.pop(self._key(row), None)
        else:
            self.edits[self._key(row)] = Edit(text.replace("\n", " ").strip(), self.sentences[row].text)

    def flags(self, row: int) -> list[Flag]:
        sentence, text, edit = self.sentences[row].text, self.text(row), self.edit(row)
        if text is None:
            return []
        machine = None if edit else self.translation(row)
        flags = check(sentence, text, self.manuscript.source.syntax, machine, self.glossary)
        if edit and edit.made_for != sentence:
            flags.insert(0, Flag("stale", "The source has changed since you corrected this."))
        return flags

    def rewrites(self) -> list[Rewritten | None]:
        """For `Source.render`. A sentence with no translation yet stays in the source language."""
        passages, gap = self.manuscript.source.passages, sentence_gap(self.target)
        rewrites: list[Rewritten | None] = [None] * len(passages)
        for at, group in groupby(range(len(self.sentences)), lambda row: self.sentences[row].passage):
            rows, parts, end = list(group), list[str](), 0
            for row in rows:
                sentence, text = self.sentences[row], self.text(row)
                between = passages[at][end : sentence.start]
                parts += [
                    gap if parts and between in ("", " ") else between,
                    sentence.text if text is None else text,
                ]
                end = sentence.start + len(sentence.text)
            if any(self.text(row) is not None for row in rows):
                rewrites[at] = Rewritten("".join(parts) + passages[at][end:], all(map(self.edit, rows)))
        return rewrites

    def _key(self, row: int) -> EditKey:
        return (self.target, self.sentences[row].text, self.sentences[row].nth)
