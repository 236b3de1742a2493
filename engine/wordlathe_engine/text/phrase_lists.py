"""Lists of phrases, as people type and save them."""

import csv
import io
import re
from pathlib import Path

from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import read_text

MAX_LIST_BYTES = 20_000_000
_HEADINGS = ("phrase", "phrases")
_HEADING_WITHIN = 5
_NOT_TEXT = re.compile(r"\x00|\x1b\[[\d;]*m|^```\w*$", re.MULTILINE)  # Padding, colour codes and fences.
_ABOVE_TABLE = re.compile(r"\A(sep=.\n|# .*\n)+")  # Excel's hint, and comments.


def parse_phrases(text: str) -> list[str]:
    """A phrase a line, without blank lines and repeats."""
    return list(dict.fromkeys(filter(None, (" ".join(line.split()) for line in text.splitlines()))))


def read_phrases(path: Path) -> list[str]:
    """A text file with a phrase a line, or one column of a .csv or .tsv file."""
    text = _NOT_TEXT.sub("", read_text(path, MAX_LIST_BYTES))
    if not (
        phrases := parse_phrases(
            _phrase_column(path, text) if path.suffix.lower() in (".csv", ".tsv") else text
        )
    ):
        raise UsageError(f"{path} has no phrases.", "Put one on each line, in the first column.")
    return phrases


def _phrase_column(path: Path, text: str) -> str:
    text = _ABOVE_TABLE.sub("", text)
    # A separator is on most lines, and a comma is the likeliest to be part of a phrase.
    lines = [re.sub(r'"[^"]*"', "", line) for line in text.split("\n", 200)[:200] if line.strip()]
    usual = "\t" if path.suffix.lower() == ".tsv" else ","
    delimiter = next(
        (mark for mark in "\t;|," if 2 * sum(mark in line for line in lines) > len(lines)), usual
    )
    try:
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise UsageError(
            f"{path} cannot be read as a table: {error}.", "Save it with a phrase a line."
        ) from None
    start, column = _start_of_phrases(rows)
    return "\n".join(row[column].replace("\n", " ") for row in rows[start:] if column < len(row))


def _start_of_phrases(rows: list[list[str]]) -> tuple[int, int]:
    """The row and the column: below a heading that names them, or else the first after any title."""
    for at, row in enumerate(rows[:_HEADING_WITHIN]):
        for column, cell in enumerate(row):
            # Further down a list of one column, such a word is one of the phrases.
            if cell.strip().casefold() in _HEADINGS and (len(row) > 1 or not any(map(any, rows[:at]))):
                return at + 1, column
    # In a table of several columns, lone cells above an empty row are its title.
    filled = [sum(map(bool, row)) for row in rows]
    table = next((at for at, cells in enumerate(filled) if cells > 1), 0)
    return table if table and not filled[table - 1] else 0, 0
