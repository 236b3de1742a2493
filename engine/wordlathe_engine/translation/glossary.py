"""Terms that the user wants translated in one way."""

import hashlib
import re
import unicodedata
from typing import NamedTuple

import ahocorasick_rs

from wordlathe_engine.documents.languages import base_code
from wordlathe_engine.text.letters import is_word_letter, lower_case

# What a noun may end in and still be the term.
_ENDINGS = dict.fromkeys(("en", "es", "pt", "ca", "gl", ""), ("s", "es")) | {
    "fr": ("s", "x", "e", "es"),
    "de": ("e", "en", "er", "ern", "es", "n", "s"),
    "nl": ("en", "s"),
}
_LONGEST_ENDING = 3
_SHORTEST_STEM = 4


class Term(NamedTuple):
    source: str
    renderings: tuple[str, ...]
    """Any one of them will do."""


class Use(NamedTuple):
    start: int
    end: int
    term: Term
    is_inflected: bool


class Glossary:
    def __init__(self, terms: list[Term], language: str = "") -> None:
        """`language` is that of the terms. One that is listed twice may take either rendering."""
        self.digest = hashlib.sha256(repr(terms).encode()).hexdigest()[:12]
        self._endings = _ENDINGS.get(base_code(language))
        merged: dict[str, Term] = {}
        for source, renderings in terms:
            earlier = merged.get(source, Term(source, ())).renderings
            merged[source] = Term(source, tuple(dict.fromkeys(earlier + renderings)))
        self._spellings = [(lower_case(source), term) for source, term in merged.items()]
        if base_code(language) in ("en", ""):
            self._spellings += [(f"{text[:-1]}ie", term) for text, term in self._spellings if text[-1] == "y"]
        self._matcher = ahocorasick_rs.AhoCorasick([text for text, _ in self._spellings])

    def uses(self, sentence: str) -> list[Use]:
        """In order. A term inside a longer one gives way to it."""
        found = []
        for entry, start, end in self._matcher.find_matches_as_indexes(
            lower_case(sentence), overlapping=True
        ):
            term, word_end = self._spellings[entry][1], end
            if is_word_letter(sentence[start]) and is_word_letter(sentence[start - 1 : start]):
                continue
            while is_word_letter(sentence[end - 1]) and is_word_letter(sentence[word_end : word_end + 1]):
                word_end += 1
            written, ending = sentence[start:end], sentence[end:word_end].lower()
            # "IT" is not "it", and a name that stays as it is, such as "Word", is not "word".
            is_name = term.source.isupper() or (term.source in term.renderings and not term.source.islower())
            if (not is_name or written == term.source) and self._may_end(written, ending):
                found.append(Use(start, word_end, term, bool(ending)))
        found.sort(
            key=lambda use: (
                use.start,
                -use.end,
                use.is_inflected,
                not sentence.startswith(use.term.source, use.start),
            )
        )
        uses: list[Use] = []
        for use in found:
            if not uses or use.start >= uses[-1].end:
                uses.append(use)
        return uses

    def ignored(self, sentence: str, translation: str) -> list[Term]:
        """The sentence's terms that the translation lacks."""
        terms = dict.fromkeys(use.term for use in self.uses(sentence))
        return [term for term in terms if not is_rendered(term, translation)]

    def _may_end(self, stem: str, ending: str) -> bool:
        if not ending or self._endings is None:
            return not ending or (len(ending) <= _LONGEST_ENDING and len(stem) >= _SHORTEST_STEM)
        return ending in self._endings and len(stem) > 2


def is_rendered(term: Term, translation: str) -> bool:
    """Inside a compound, with another ending or with an umlaut, a rendering still counts."""
    written = _plain(translation)
    return any(
        re.search(r"[\s-]*".join(map(_inflected, _plain(each).split())), written) for each in term.renderings
    )


def _inflected(word: str) -> str:
    if len(word) < _SHORTEST_STEM and word.isascii():  # "Ei" is not in "ein".
        return rf"\b{re.escape(word)}(?:e|en|er|es|s)?\b"
    stem = re.sub(r"(?:e[mnrs]|[aeiouyаеиояьй])$", "", word)
    other = (
        rf"|{re.escape(stem)}[aeiouyаеиоуыюяь]\w{{0,2}}\b"
        if _SHORTEST_STEM - 1 <= len(stem) < len(word)
        else ""
    )
    return rf"(?:{re.escape(word)}\w*{other})"


def _plain(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))
