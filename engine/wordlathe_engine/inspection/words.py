"""Cutting a text into sentences, and a sentence into the leaves of its tree."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from wordlathe_engine.text.sentence_ends import sentence_ends

_CLITIC = re.compile(r"['’](s|d|m|re|ve|ll)", re.IGNORECASE)
_PART_OF_WORD = "#%&@/\\_§"
_UNSPACED = {"CJK": "kanji", "IDEOGRAPHIC": "kanji", "HIRAGANA": "hiragana", "KATAKANA": "katakana"}


class Span(NamedTuple):
    start: int
    end: int


def is_punctuation(word: str) -> bool:
    return all(
        (unicodedata.category(character)[0] == "P" or character == "`") and character not in _PART_OF_WORD
        for character in word
    )


def is_right_to_left(text: str) -> bool:
    directions = (unicodedata.bidirectional(character) for character in text)
    return next((direction for direction in directions if direction in ("L", "R", "AL")), "L") != "L"


def sentences(text: str) -> list[Span]:
    found: list[Span] = []
    for start, end in pairwise([0, *sentence_ends(text, "en"), len(text)]):
        if stripped := text[start:end].strip():
            start = text.index(stripped, start)
            # A closing quote or bracket that was left on its own belongs to the sentence before.
            is_tail = found and is_punctuation("".join(stripped.split()))
            found.append(Span(found.pop().start if is_tail else start, start + len(stripped)))
    return found


def words(sentence: str) -> list[Span]:
    """What lies between spaces, with the punctuation around it apart.

    Japanese and Chinese have no spaces, so they are cut, roughly, where the script changes.
    """
    found: list[Span] = []
    for chunk in re.finditer(r"\S+", sentence):
        at, is_last = chunk.start(), not any(map(str.isalnum, sentence[chunk.end() :]))
        for run in _script_runs(chunk[0]):
            for part in _peel(run, is_last):
                found.append(Span(at, at + len(part)))
                at += len(part)
    return found


def join_atoms(spans: list[Span], phrases: Iterable[Span]) -> list[Span]:
    """`spans`, with those joined that one of the `phrases` runs across. Overlapping phrases become one."""
    phrases, atoms = list(phrases), spans[:1]
    for span in spans[1:]:
        is_inside = any(phrase.start < atoms[-1].end and span.start < phrase.end for phrase in phrases)
        atoms.append(Span(atoms.pop().start, span.end) if is_inside else span)
    return atoms


def _script_runs(chunk: str) -> Iterator[str]:
    script = ""

    def script_of(character: str) -> str:
        nonlocal script
        if unicodedata.east_asian_width(character) in "WF" and is_punctuation(character):
            script = character
        elif unicodedata.category(character)[0] != "M":  # A mark stays with its letter.
            script = _UNSPACED.get(re.split("[ -]", unicodedata.name(character, ""))[0], "")
        return script

    return ("".join(run) for _, run in groupby(chunk, script_of))


def _peel(chunk: str, ends_sentence: bool) -> list[str]:
    if is_punctuation(chunk) or _CLITIC.fullmatch(chunk):
        return [chunk]
    letters = [at for at, character in enumerate(chunk) if not is_punctuation(character)]
    start, end = letters[0], letters[-1] + 1
    # The stop of an abbreviation stays, and so does the sign or the point that begins a number.
    if (
        chunk[end : end + 1] == "."
        and chunk[end : end + 2] != ".."
        and (
            not ends_sentence or (re.fullmatch(r"(\w\.)+\w", chunk[start:end]) and not chunk[start].isdigit())
        )
    ):
        end += 1
    if start and chunk[start - 1] in "-." and chunk[start].isdigit():
        start -= 1
    before, after = (["".join(run) for _, run in groupby(marks)] for marks in (chunk[:start], chunk[end:]))
    return [*before, chunk[start:end], *after]
