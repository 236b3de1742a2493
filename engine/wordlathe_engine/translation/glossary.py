"""Terms that the user wants translated in one way."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from wordlathe_engine.documents.languages import is_known, standard_code
from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import read_text
from wordlathe_engine.text.phrases import MAX_LIST_BYTES, PhraseMatcher
from wordlathe_engine.text.tokenizer import Tokenizer

_HEADINGS = {"source", "target", "term", "translation", "from", "to"}


class Term(NamedTuple):
    source: str
    renderings: tuple[str, ...]
    """Any one of them will do."""


def parse_terms(text: str, name: str = "The glossary") -> list[Term]:
    """`term = translation` on each line, or the first two columns of a table. `|` separates renderings."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(' \t,;"')]
    lines = [(number, line) for number, line in lines if not line.lstrip('"').startswith(("#", "sep="))]
    delimiter = max("\t=;,", key=lambda sign: sum(sign in line for _, line in lines))
    terms: list[Term] = []
    for number, line in lines:
        try:
            row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise UsageError(f"{name} cannot be read at line {number}: {error}.") from None
        cells = [" ".join(cell.split()) for cell in row if cell.strip()]
        if len(cells) < 2:
            if not terms and len(lines) > 1 and delimiter != "=":  # A table's title.
                continue
            raise UsageError(
                f"{name} has no translation for {line.strip()[:60]!r} on line {number}.",
                "Write each line as: term = translation",
            )
        is_heading = all(cell.lower() in _HEADINGS or is_known(standard_code(cell)) for cell in cells[:2])
        if terms or not is_heading or delimiter == "=":
            terms.append(Term(cells[0], tuple(filter(None, re.split(r"\s*\|\s*", cells[1]))) or (cells[1],)))
    if lines and not terms:
        raise UsageError(f"{name} has no terms.", "Write each line as: term = translation")
    return terms


def read_terms(path: Path) -> list[Term]:
    return parse_terms(read_text(path, MAX_LIST_BYTES), str(path))


def write_terms(terms: list[Term]) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace('"', '""') + '"' if "=" in text or text.startswith('"') else text

    return "".join(f"{quoted(term.source)} = {quoted(' | '.join(term.renderings))}\n" for term in terms)


class Glossary:
    def __init__(self, terms: list[Term], tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        # A term in lower case also counts at the start of a sentence and in a heading.
        self._spellings = [
            (spelling, term)
            for term in terms
            for spelling in dict.fromkeys(
                (term.source, term.source[0].upper() + term.source[1:], term.source.title())
            )
        ]
        self._matcher = PhraseMatcher(tokenizer, [spelling for spelling, _ in self._spellings])

    def ignored(self, sentence: str, translation: str) -> list[Term]:
        """The sentence's terms that the translation lacks. A term inside a longer one gives way to it."""
        found, covered = [], 0
        for match in self._matcher.find(self._tokenizer.encode_literally(sentence)):
            if match.position + match.length > covered:
                covered = match.position + match.length
                found.append(self._spellings[match.entry][1])
        unspellable = (self._spellings[entry] for entry in self._matcher.unspellable)
        found += [term for spelling, term in unspellable if spelling in sentence]
        # By letters rather than tokens, since endings and compounds change how a word is tokenized.
        written = translation.casefold()
        return [
            term
            for term in dict.fromkeys(found)
            if not any(each.casefold() in written for each in term.renderings)
        ]
