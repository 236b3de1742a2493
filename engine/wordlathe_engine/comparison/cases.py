"""Cases: a table of inputs from a file or typed in, and the reference answers among its columns."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from wordlathe_engine import tables
from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import EncodingChoice, read_text
from wordlathe_engine.text.limits import check_prompt
from wordlathe_engine.text.prompt_template import fill, name_key, places

MAX_FILE_BYTES = 16_000_000
PROMPT_NAMES = ("prompt", "prompts", "input", "source", "question", "text")
REFERENCE_NAMES = ("reference", "references", "answer", "target", "expected", "output", "label")
_TITLE_LINES = 4
_HEADING = re.compile(r"(?![\d.,-]+$).{0,40}(?<![.!])")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")


@dataclass(frozen=True)
class Case:
    prompt: str
    """What the model is given when there is no template. With one, the values of `fields`, for people."""
    reference: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    """The columns that templates name."""

    @property
    def input(self) -> tuple[str, ...]:
        """Equal for cases that ask the same thing."""
        return self.prompt, *self.fields.values()


@dataclass(frozen=True)
class CaseTable:
    columns: list[str]
    rows: list[list[str]]
    """Each as long as `columns`."""
    name: str = "The table of cases"
    origins: list[str] = field(default_factory=list)
    """Where each row stands in its file."""

    def __post_init__(self) -> None:
        if not self.columns or any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError("each row needs one cell for each column")

    @classmethod
    def of_one(cls, prompt: str, reference: str = "") -> CaseTable:
        check_prompt(prompt)
        return cls(["prompt", "reference"], [[prompt, reference]], "A single prompt")

    def find(self, names: Sequence[str]) -> str | None:
        by_key = {name_key(column): column for column in reversed(self.columns)}
        return next((by_key[name_key(name)] for name in names if name_key(name) in by_key), None)

    def usual_references(self, templates: Sequence[str] = ()) -> list[str]:
        """The column that is named like a reference, unless the model is shown it."""
        shown = {name_key(name) for template in templates for name in places(template)}
        found = self.find([name for name in REFERENCE_NAMES if name not in shown])
        return [found] if found and len(self.columns) > 1 else []

    def likely_references(self) -> list[str]:
        """A guess, for where the user sees it: the column besides the input, or the last one of labels."""
        others = [name for name in self.columns if name not in (self.likely_input([]), "id")]
        repeating = [
            name
            for at, name in enumerate(self.columns)
            if name in others and 1 < len({row[at] for row in self.rows}) <= len(self.rows) / 2
        ]
        return self.usual_references() or (others if len(others) == 1 else repeating[-1:])

    def likely_input(self, references: Sequence[str]) -> str:
        """The column that is named like a prompt, or else the one with the most text."""
        sizes = {name: sum(len(row[at]) for row in self.rows[:50]) for at, name in enumerate(self.columns)}
        named = self.find([name for name in PROMPT_NAMES if name not in references])
        return named or max(self.columns, key=lambda name: (name not in references, sizes[name]))

    def cases(self, templates: Sequence[str] = ("",), references: Sequence[str] | None = None) -> list[Case]:
        """Several reference columns make one JSON object. An empty template stands for the prompt column."""
        references = self.usual_references(templates) if references is None else references
        answers = self._answers([self._column(name) for name in references])
        used = self._places(templates, references)
        plain = None if all(templates) else self.columns.index(self._prompt_column(references))
        cases = []
        for at, (row, answer) in enumerate(zip(self.rows, answers, strict=True)):
            fields = {name: row[column] for name, column in used.items()}
            prompt = "\n".join(filter(None, fields.values())) if plain is None else row[plain]
            if prompt.strip():
                cases.append(Case(prompt, answer, fields))
            elif any(cell.strip() for cell in row):
                origin = self.origins[at] if self.origins else f"Row {at + 1}"
                raise UsageError(f"{origin}: it has no prompt.", "Fill it in, or delete the row.")
        if not cases:
            raise UsageError(f"{self.name} holds no prompts.")
        return cases

    def _column(self, name: str) -> str:
        if found := self.find([name]):
            return found
        raise UsageError(f"{self.name} has no column called {name}.", f"It has {', '.join(self.columns)}.")

    def _prompt_column(self, references: Sequence[str]) -> str:
        taken = {name_key(name) for name in references}
        if found := self.find([name for name in PROMPT_NAMES if name not in taken]):
            return found
        raise UsageError(
            f"{self.name} has no column called prompt; it has {', '.join(self.columns)}.",
            f"Add a header row with prompt, or give a template such as {{{self.columns[0]}}}.",
        )

    def _places(self, templates: Sequence[str], references: Sequence[str]) -> dict[str, int]:
        used, answers = {}, {self._column(name) for name in references}
        inputs = [column for column in self.columns if column not in answers]
        for template in filter(None, templates):
            names = places(template)
            if not names:
                raise UsageError(
                    "The template has no place for a column, so every case would get the same prompt.",
                    f"Add one, such as {{{self.columns[0]}}}.",
                )
            if len(names) == 1 and inputs == ["prompt"] and not self.find(names):  # It fills any lone place.
                used[names[0]] = self.columns.index(inputs[0])
                continue
            fill(template, dict.fromkeys(self.columns, ""))  # Refuses a place that is no column.
            used |= {(column := self._column(name)): self.columns.index(column) for name in names}
        return used

    def _answers(self, names: list[str]) -> list[str]:
        columns = {name: [row[self.columns.index(name)] for row in self.rows] for name in names}
        if len(columns) < 2:
            return next(iter(columns.values()), [""] * len(self.rows))
        objects = (
            dict(zip(columns, row, strict=True)) for row in zip(*map(_typed, columns.values()), strict=True)
        )
        return [
            json.dumps(each, ensure_ascii=False) if set(each.values()) != {None} else "" for each in objects
        ]


def read_case_table(
    path: Path, decoding: EncodingChoice | None = None, wanted: Sequence[str] = ()
) -> CaseTable:
    """`wanted` are columns that the user has named, which help to tell the header from a title."""
    text, suffix = read_text(path, MAX_FILE_BYTES, decoding), path.suffix.lower()
    if suffix in tables.JSON_SUFFIXES:
        return _from_table(tables.parse_json_table(text, str(path), "prompt"))
    if suffix in tables.DELIMITED_SUFFIXES:
        return _from_table(_with_header(text, str(path), wanted, "," if suffix == ".csv" else "\t"))
    lines = [[line.strip()] for line in tables.unfenced(text).split("\n") if line.strip()]
    return CaseTable(["prompt"], lines, str(path))


def pasted_rows(text: str) -> list[list[str]]:
    """What a spreadsheet puts on the clipboard."""
    table = tables.parse_table(text, "The pasted text", lambda _: False, separators="\t", usual="\t")
    return [row.cells for row in (*table.above, *table.rows)]


def _with_header(text: str, name: str, wanted: Sequence[str], usual: str) -> tables.Table:
    certain = {"prompt", *map(name_key, wanted)}
    known = {*certain, *PROMPT_NAMES, *REFERENCE_NAMES}

    def names_a_column(cells: list[str]) -> bool:
        return any(name_key(cell) in known for cell in cells)

    def is_unmistakable(cells: list[str]) -> bool:
        """Only then may full rows stand above it: a label such as "question" is a known name too."""
        keys = set(map(name_key, cells))
        return bool(keys & certain) or len(keys & known) > 1

    for is_header in (is_unmistakable, names_a_column):
        table = tables.parse_table(
            text, name, is_header, needs_header=is_header is is_unmistakable, usual=usual
        )
        if table.header:
            return table
    return _with_unknown_header(text, name, usual)


def _with_unknown_header(text: str, name: str, usual: str) -> tables.Table:
    """The separator is the one that parts most rows as it parts the header. With none, it is one column."""

    def looks_like_headings(cells: list[str]) -> bool:
        return sum(map(bool, cells)) > 1 and all(map(_HEADING.fullmatch, cells))

    def fitting_rows(table: tables.Table) -> int:
        return sum(1 < len(row.cells) <= len(table.header) for row in table.rows)

    readings = []
    for separator in dict.fromkeys(usual + "\t;,|"):
        with suppress(UsageError):  # Quotes that only close before another separator.
            table = tables.parse_table(
                text, name, looks_like_headings, needs_header=False, separators=separator
            )
            readings += [table] * (
                2 * fitting_rows(table) > len(table.rows) + max(0, len(table.above) - _TITLE_LINES)
            )
    return max(readings, key=fitting_rows, default=None) or tables.parse_table(
        text, name, lambda _: True, usual=usual
    )


def _from_table(table: tables.Table) -> CaseTable:
    columns, records = list(dict.fromkeys(filter(None, table.header))), list(table.records())
    if not (columns and records):
        raise UsageError(f"{table.name} holds no prompts.", "It needs a header row, and cases below it.")
    rows = [[cells[column] for column in columns] for _, cells in records]
    return CaseTable(columns, rows, table.name, [origin for origin, _ in records])


def _typed(cells: list[str]) -> list[str | int | None]:
    is_whole = all(_INTEGER.fullmatch(cell) for cell in cells if cell)
    return [(int(cell) if is_whole else cell) if cell else None for cell in cells]
