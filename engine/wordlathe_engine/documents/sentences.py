"""Cutting a passage into sentences, never inside code, a link or a placeholder."""

from itertools import pairwise

from wordlathe_engine.documents.languages import base_code
from wordlathe_engine.documents.markup import Mark, Syntax, find_marks, has_letters, without_marks
from wordlathe_engine.text.sentence_ends import sentence_ends


def sentence_spans(text: str, syntax: Syntax, language: str) -> list[tuple[int, int]]:
    """Where each sentence with something to translate starts and ends."""
    marks = find_marks(text, syntax)
    plain, prose = without_marks(text, marks, "X"), without_marks(text, marks)
    uncuttable = _uncuttable(text, marks)
    cuts = [0]
    for end in sentence_ends(plain, base_code(language) or "en"):
        # Tags and emoji look like spaces to the splitter. Those that touch the next sentence are its own.
        gap_start = end
        while gap_start and plain[gap_start - 1].isspace():
            gap_start -= 1
        spaces = [at for at in range(gap_start, end) if text[at].isspace() and at not in uncuttable]
        if not spaces and text[end - 1] == ".":  # As in %s.%s
            continue
        if (cut := spaces[-1] if spaces else end) not in uncuttable and cut > cuts[-1]:
            cuts.append(cut)
    return [
        (end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip()))
        for start, end in pairwise([*cuts, len(text)])
        if has_letters(prose[start:end])
    ]


def _uncuttable(text: str, marks: list[Mark]) -> set[int]:
    inside, link_start = set[int](), None
    for start, end, kind in marks:
        if kind == "open" and text[end - 1] == "[":
            link_start = start
        elif kind == "close" and text[start] == "]" and link_start is not None:
            start, link_start = link_start, None
        inside.update(range(start + 1, end))
    return inside
