"""Carrying work that was saved in format 1 over to today's rows.

That format knew no contexts, had no rows for fuzzy messages or a third plural form, and cut some sentences
elsewhere: after an abbreviation, between cues, and around a program's syntax.
"""

import re
from collections import Counter
from dataclasses import replace

from wordlathe_engine.documents.languages import sentence_gap
from wordlathe_engine.translation.worksheet import Edit, Worksheet


def migrate(sheet: Worksheet, edits: dict[tuple[str, str, int], Edit]) -> None:
    """`edits` are by target language, sentence and how many times it came before."""
    own_target, present = sheet.target, {each.text for each in sheet.manuscript.sentences}
    for target in {key[0] for key in edits} | {key[0] for key in sheet.machine}:
        sheet.target = target
        _renumber(sheet, edits)
        gone = {key[1]: each for key, each in edits.items() if key[0] == target and key[1] not in present}
        _follow_cuts(sheet, gone, present)
    sheet.target = own_target


def _renumber(sheet: Worksheet, edits: dict[tuple[str, str, int], Edit]) -> None:
    seen, last = Counter[str](), dict[str, tuple[str, str]]()
    for row, (text, context, nth, *_) in enumerate(sheet.sentences):
        if sheet.note(row).draft:
            continue
        place, earlier_context = last.get(text, ("", ""))
        is_another_form = place == sheet.place(row) and earlier_context != context
        seen[text] += not is_another_form
        last[text] = (sheet.place(row), context)
        if edit := edits.get((sheet.target, text, seen[text] - 1)):
            sheet.edits[sheet.target, text, context, nth] = edit._replace(is_confirmed=not is_another_form)


def _follow_cuts(sheet: Worksheet, edits: dict[str, Edit], present: set[str]) -> None:
    """A row that is new gets the work on the old sentences that it is made of, or is a part of."""
    target = sheet.target
    machine = {
        text: each for (to, text), each in sheet.machine.items() if to == target and text not in present
    }
    old = {text: letters for text in (*machine, *edits) if (letters := _letters(text))}
    unplaced = dict(edits)
    for row, sentence in enumerate(sheet.sentences):
        if not old or sheet.origin(row) != "none":
            continue
        letters = _letters(sentence.text)
        parts = _parts_of(letters, old)
        if corrected := [text for text in parts if text in edits]:
            joined = sentence_gap(target).join((edits.get(text) or machine[text]).text for text in parts)
            sheet.edits[target, *sentence[:3]] = Edit(joined, corrected[0], is_confirmed=False)
            unplaced = {text: each for text, each in unplaced.items() if text not in parts}
        elif parts:
            joined = sentence_gap(target).join(machine[text].text for text in parts)
            sheet.machine[target, sentence.text] = replace(machine[parts[0]], text=joined, recipe="")
        elif whole := next((text for text in unplaced if letters in old.get(text, "")), ""):
            sheet.edits[target, *sentence[:3]] = unplaced.pop(whole)._replace(is_confirmed=False)
    # In a typed text, these wait for their sentences to come back.
    sheet.edits |= {(target, text, "", 0): each for text, each in unplaced.items()}


def _parts_of(letters: str, old: dict[str, str]) -> list[str]:
    parts = []
    while letters:
        starts = [text for text, own in old.items() if letters.startswith(own)]
        if not starts:
            return []
        parts.append(longest := max(starts, key=len))
        letters = letters.removeprefix(old[longest])
    return parts


def _letters(text: str) -> str:
    return re.sub(r"</?\w{1,4}>|[\W_]", "", text)
