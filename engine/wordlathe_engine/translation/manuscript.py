"""A source cut into sentences."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from wordlathe_engine.documents.markup import has_letters
from wordlathe_engine.documents.sentences import sentence_spans
from wordlathe_engine.documents.source import Note, Source

_PLACES_NAMED = 5
# Chinese and Japanese are counted in characters, as translators do.
_WORD = re.compile(r"[\u3040-\u9fff]|\w[^\s\u3040-\u9fff]*")


class Sentence(NamedTuple):
    text: str
    context: str
    nth: int
    """How many earlier sentences have the same text and context."""
    passage: int
    start: int


@dataclass(frozen=True)
class Manuscript:
    """It never changes, so any thread may read it."""

    source: Source
    format: str
    sentences: list[Sentence]
    notices: list[str]
    """What is not translated, and why."""
    words: int

    @classmethod
    def cut(cls, source: Source, format: str, language: str) -> Manuscript:
        sentences, seen, wordless = [], Counter[tuple[str, str]](), dict[str, None]()
        for at, passage in enumerate(source.passages):
            note = source.notes.get(at, Note())
            spans = [(0, len(passage))] if note.draft else sentence_spans(passage, source.syntax, language)
            for start, end in spans:
                key = (passage[start:end], note.context)
                sentences.append(Sentence(*key, seen[key], at, start))
                seen[key] += 1
            if not spans and has_letters(passage):
                wordless[source.places[at]] = None
        notices = list(source.notices)
        if places := list(wordless):
            more = f" and {len(places) - _PLACES_NAMED:,} more" * (len(places) > _PLACES_NAMED)
            notices.append(
                "Text that is only code, addresses or placeholders stays as it is: "
                f"{'; '.join(places[:_PLACES_NAMED])}{more}."
            )
        unneeded = source.unneeded("en")  # A plural counts once.
        words = sum(len(_WORD.findall(each.text)) for each in sentences if each.passage not in unneeded)
        return cls(source, format, sentences, notices, words)
