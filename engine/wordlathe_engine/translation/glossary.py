"""Terms that the user wants translated in one way."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from wordlathe_engine.documents.languages import base_code, is_known, standard_code
from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import read_text
from wordlathe_engine.text.phrase_lists import MAX_LIST_BYTES
from wordlathe_engine.text.phrases import PhraseMatcher
from wordlathe_engine.text.tokenizer import Tokenizer

_TARGET_HEADINGS = ("target", "translation")
_HEADINGS = ("source", "term", "from", *_TARGET_HEADINGS)
_FORM = "Write each line as: term = translation"


class Term(NamedTuple):
    source: str
    renderings: tuple[str, ...]
    """Any one of them will do."""


def parse_terms(text: str, name: str = "The glossary", target: str = "") -> list[Term]:
    """`term = translation` on each line, or two columns of a table. `|` separates renderings.

    The columns are the first two, unless a heading names the language `target` or says "translation".
    """
    lines = ["" if line.lstrip('"').startswith(("#", "sep=")) else line for line in text.split("\n")]
    delimiter = max("\t=;,", key=lambda sign: sum(sign in line for line in lines))
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader]
    except csv.Error as error:
        raise UsageError(f"{name} cannot be read at line {reader.line_num}: {error}.", _FORM) from None
    rows = [(number, cells) for number, cells in rows if any(cells)]
    if delimiter != "=":  # A table may have a title.
        rows = rows[next((at for at, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0) :]
    if not rows:
        return []
    columns = [at for at, cell in enumerate(rows[0][1]) if cell][:2]
    headings = [standard_code(rows[0][1][at]).lower() for at in columns]
    if (
        delimiter != "="
        and len(columns) == 2
        and all(each in _HEADINGS or is_known(each) for each in headings)
    ):
        wanted = (*_TARGET_HEADINGS, base_code(target))
        named = [
            at
            for at, cell in enumerate(rows[0][1])
            if cell and base_code(standard_code(cell)).lower() in wanted
        ]
        columns = [next(at for at in columns if at != named[0]), named[0]] if named else columns
        rows = rows[1:]
    terms = []
    for number, cells in rows:
        pair = [cells[at] for at in columns if at < len(cells) and cells[at].strip("| ")]
        if len(pair) < 2:
            found = " ".join(cells).strip()[:60]
            raise UsageError(f"{name} has no term and translation on line {number}: {found!r}.", _FORM)
        terms.append(Term(pair[0], tuple(filter(None, re.split(r"\s*\|\s*", pair[1])))))
    return terms


def read_terms(path: Path, target: str) -> list[Term]:
    if terms := parse_terms(read_text(path, MAX_LIST_BYTES), str(path), standard_code(target)):
        return terms
    raise UsageError(f"{path} has no terms.", _FORM)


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
