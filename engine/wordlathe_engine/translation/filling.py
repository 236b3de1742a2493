"""Filling a worksheet: from the memory first, and then from the model."""

from collections.abc import Generator
from dataclasses import replace

from wordlathe_engine.documents.markup import find_marks, without_marks
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.options import Values
from wordlathe_engine.progress import Cancel, Progress
from wordlathe_engine.runner.pool import Pool
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.translation.batch import Translation
from wordlathe_engine.translation.conventions import Direction
from wordlathe_engine.translation.decoding import recipe
from wordlathe_engine.translation.memory import Memory
from wordlathe_engine.translation.translate import STAGE, Translated, translate
from wordlathe_engine.translation.worksheet import Worksheet


def fill_worksheet(
    loaded: LoadedModel,
    pool: Pool,
    sheet: Worksheet,
    direction: Direction,
    options: Values,
    memory: Memory | None,
    cancel: Cancel,
) -> Generator[Translated]:
    """What the sheet lacks, or has from other settings. It is only read; see `adopt`."""
    wanted = sheet.wanted_stamp(recipe(loaded, direction, options))
    due = {
        each[:2]: row for row, each in enumerate(sheet.sentences) if sheet.stamp(row) not in (None, wanted)
    }
    try:
        recalled, notices = memory.recall(due) if memory else {}, []
    except WordlatheError as error:
        recalled, notices = {}, [str(error)]
    standing, waiting = {}, []
    for (sentence, context), row in due.items():
        if (sentence, context) in recalled:
            continue
        machine = sheet.translation(row)
        if machine and machine.recipe == wanted[0] and _suits_the_glossary(sheet, sentence, machine):
            standing[sentence] = replace(machine, glossary=wanted[1])
        else:
            waiting.append(sentence)
    if recalled or standing or notices:
        yield Translated(standing, Progress(STAGE), notices, recalled)
    syntax = sheet.manuscript.source.syntax
    yield from translate(loaded, pool, waiting, syntax, direction, options, cancel, sheet.glossary)


def adopt(sheet: Worksheet, batch: Translated, target: str) -> list[int]:
    """Gives the rows that have changed."""
    sheet.add_translations(batch.translations, target)
    sheet.remember(batch.recalled, target)
    return sheet.rows_of({*batch.translations, *(sentence for sentence, _ in batch.recalled)})


def _suits_the_glossary(sheet: Worksheet, sentence: str, machine: Translation) -> bool:
    prose = without_marks(sentence, find_marks(sentence, sheet.manuscript.source.syntax))
    was_steered = machine.method in ("steered", "inserted")
    return not was_steered and not (sheet.glossary and sheet.glossary.ignored(prose, machine.text))
