"""Lists of phrases, as people type and save them."""

import re
from pathlib import Path

from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import EncodingChoice, read_text
from wordlathe_engine.tables import DELIMITED_SUFFIXES, parse_table

MAX_LIST_BYTES = 20_000_000
_HEADINGS = ("phrase", "phrases")
NOT_TEXT = re.compile(r"\x00|\x1b\[[\d;]*m|^```\w*$", re.MULTILINE)  # Padding, colour codes and fences.


def parse_phrases(text: str) -> list[str]:
    """A phrase a line, without blank lines and repeats."""
    return list(dict.fromkeys(filter(None, (" ".join(line.split()) for line in text.splitlines()))))


def read_phrases(path: Path, decoding: EncodingChoice | None = None) -> list[str]:
    """A text file with a phrase a line, or a table's column: the one headed "phrase", or else the first."""
    text, suffix = NOT_TEXT.sub("", read_text(path, MAX_LIST_BYTES, decoding)), path.suffix.lower()
    if suffix in DELIMITED_SUFFIXES:
        table = parse_table(
            text,
            str(path),
            lambda cells: any(cell in _HEADINGS for cell in cells),
            needs_header=False,
            usual="," if suffix == ".csv" else "\t",
        )
        column = next((at for at, name in enumerate(table.header) if name in _HEADINGS), 0)
        text = "\n".join(row.cell(column).replace("\n", " ") for row in table.rows)
    if phrases := parse_phrases(text):
        return phrases
    raise UsageError(f"{path} has no phrases.", "Put one on each line, in the first column.")
