"""Reasons for a person to look at a translation."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from wordlathe_engine.documents.markup import Syntax, find_marks, without_marks
from wordlathe_engine.translation.batch import Translation
from wordlathe_engine.translation.glossary import Glossary
from wordlathe_engine.translation.masking import POSITIONAL

LOW_CONFIDENCE = 0.5
_SHORTEST_SHARE = 0.5
_SHORTEST_JUDGED = 25
_NUMBER = re.compile(r"\d+(?:[.,'’ \xa0\u202f]\d{3}(?!\d))*")
_WORD = re.compile(r"[^\W\d_]{4}|[^\W\d_A-Z]{2}")
_LOOP = re.compile(r"(\w.{0,60}?)\1{3}|(\w.{11,120}?)\2{2}")
_LOOP_IN_A_WORD = re.compile(_LOOP.pattern.replace(".", r"\S"))


class Flag(NamedTuple):
    kind: Literal[
        "confidence",
        "loop",
        "length",
        "number",
        "placeholder",
        "glossary",
        "short",
        "method",
        "stale",
        "unchanged",
        "fuzzy",
        "format",
        "subtitle",
    ]
    message: str


def check(
    sentence: str, text: str, syntax: Syntax, machine: Translation | None, glossary: Glossary | None
) -> list[Flag]:
    """`machine` is None when `text` is the user's own."""
    (prose, marks), (written, written_marks) = _take_apart(sentence, syntax), _take_apart(text, syntax)
    flags = [*_markup_flags(marks, written_marks), *_number_flags(prose, written)]
    for term in glossary.ignored(prose, text) if glossary else ():
        wanted = " or ".join(f"“{each}”" for each in term.renderings)
        flags.append(Flag("glossary", f"The glossary asks for {wanted} for “{term.source}”."))
    return flags + list(_model_flags(prose, written, machine)) if machine else flags


def _take_apart(text: str, syntax: Syntax) -> tuple[str, list[str]]:
    marks = find_marks(text, syntax)
    return " ".join(without_marks(text, marks).split()), [text[start:end] for start, end, _ in marks]


def _markup_flags(marks: list[str], written: list[str]) -> Iterator[Flag]:
    # By text, since a neighbouring character can change whether something counts as a mark.
    joined = "".join(written)
    if lost := [mark for mark, count in Counter(marks).items() if joined.count(mark) < count]:
        yield Flag("placeholder", f"Missing from the translation: {' '.join(lost)}")
    elif list(filter(POSITIONAL.fullmatch, marks)) != list(filter(POSITIONAL.fullmatch, written)):
        yield Flag("placeholder", "The placeholders differ from the source's, or are in another order.")


def _number_flags(prose: str, written: str) -> Iterator[Flag]:
    """1,500.25 equals 1 500,25, in any script's digits."""

    def digits(number: str) -> str:
        return "".join(str(unicodedata.decimal(char)) for char in number if char.isdecimal()).lstrip("0")

    present = {digits(each) for pattern in (_NUMBER, r"\d+") for each in re.findall(pattern, written)}
    if lost := [number for number in _NUMBER.findall(prose) if digits(number) not in present]:
        yield Flag("number", f"A number is missing from the translation: {', '.join(dict.fromkeys(lost))}")


def _model_flags(prose: str, written: str, machine: Translation) -> Iterator[Flag]:
    if machine.was_cut_short:
        yield Flag("length", "The translation stopped at the length limit.")
    if _loops(written) and not _loops(prose):
        yield Flag("loop", "The model repeats itself.")
    if machine.method == "copied":
        yield Flag("method", "The model cannot read these words, so they were copied.")
    elif machine.method == "pieces":
        yield Flag("method", "It was translated in pieces to keep its placeholders; check the word order.")
    elif machine.method == "inserted":
        yield Flag("method", "A term was put in as the glossary spells it; check its ending and its article.")
    elif written.casefold() == prose.casefold() and _WORD.search(prose):
        yield Flag("unchanged", "The model left it as it was.")
    if machine.unread and machine.method != "copied":
        yield Flag("method", f"The model cannot read these, so they were copied: {', '.join(machine.unread)}")
    # In bytes, which puts Chinese and Japanese near the alphabetic scripts.
    size, written_size = len(prose.encode()), len(written.encode())
    share = _SHORTEST_SHARE if size / max(1, len(prose)) < 1.5 else _SHORTEST_SHARE / 2
    if not written or (size >= _SHORTEST_JUDGED and written_size < share * size):
        yield Flag("short", "The translation is much shorter than the source; a part may be missing.")
    if machine.confidence < LOW_CONFIDENCE:
        yield Flag("confidence", f"The model is unsure of it ({machine.confidence:.0%} a token).")


def _loops(text: str) -> bool:
    """The whole search is slow, and a loop over words shows as a doubled word or a repeated pair."""
    pairs = list(pairwise(text.split()))
    may_span_words = len(set(pairs)) < len(pairs) or any(first == second for first, second in pairs)
    search = _LOOP if may_span_words else _LOOP_IN_A_WORD
    return any(not match[0].isdigit() for match in search.finditer(text + " "))
