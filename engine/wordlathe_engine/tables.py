"""Tables as people and spreadsheets save them: CSV with any separator, JSON Lines, or a JSON array."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from wordlathe_engine.errors import UsageError

DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
MAX_JSON_COLUMNS = 200
type IsHeader = Callable[[list[str]], bool]
"""Given a row's cells, trimmed and in lower case."""

_HEADER_WITHIN, _SAMPLE_ROWS, _SAMPLE_CHARACTERS = 20, 200, 200_000
_FENCED = re.compile(r"\s*```\w*(\n.*)\n```\s*", re.DOTALL)
_ABOVE_TABLE = re.compile(r'(?:"?sep=(.)"?[,;\t]*\n|# .*\n|\n)*')  # Excel's hint, and comments.
_MARKDOWN_RULE = re.compile(r"(:?-{3,}:?)?")


class Row(NamedTuple):
    line: int
    """Where it starts in the file; in a JSON array, its number."""
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    """Trimmed and in lower case. Empty when there is none."""
    rows: list[Row]
    """Without titles, empty rows and repeats of the header."""
    separator: str = ""
    above: list[Row] = field(default_factory=list)
    """The title and the header, as they were written."""
    unit: str = "line"

    def place(self, row: Row) -> str:
        return f"{self.name}, {self.unit} {row.line}"

    def records(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Each row's place, and its cells by heading. A row that is wider than the header is refused."""
        for row in self.rows:
            if any(row.cells[len(self.header) :]):
                raise UsageError(
                    f"{self.place(row)}: it has more cells than the header.",
                    f"Put quotes around text that holds {self.separator!r}.",
                )
            named = reversed([(name, row.cell(at)) for at, name in enumerate(self.header) if name])
            yield self.place(row), dict(named)  # Of two columns with one name, the first counts.


def unfenced(text: str) -> str:
    """Without the code fence of a table that was pasted from a chat."""
    return fenced[1] if (fenced := _FENCED.fullmatch(text)) else text


def parse_table(
    text: str,
    name: str,
    is_header: IsHeader,
    *,
    needs_header: bool = True,
    separators: str = "\t;|,",
    usual: str = ",",
) -> Table:
    """The header decides the separator, and whatever stands above it is a title. With no header, the
    separator is the first that is on most lines: a comma is the likeliest to be a part of the text.

    With `needs_header`, anything may stand above the header. The caller refuses a table that has none.
    """
    text = unfenced(text)
    above = _ABOVE_TABLE.match(text)
    assert above is not None
    text = "\n" * above[0].count("\n") + text[above.end() :]
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))

    def merit(separator: str) -> tuple[int, bool, bool]:
        sample = list(islice(_rows(text[:_SAMPLE_CHARACTERS], name, separator, strict=False), _SAMPLE_ROWS))
        at = _header_row(sample, is_header, needs_header)
        is_common = 2 * sum(len(row.cells) > 1 for row in sample) > len(sample)
        if at is not None:
            return len(sample[at].cells), False, separator == usual
        return 0, is_common, not is_common and separator == usual

    separator = above[1] or max(separators, key=merit)
    # Tab-separated text is often written with no quoting at all, so a cell may begin with a quotation.
    try:
        rows = list(_rows(text, name, separator, strict=True))
    except UsageError:
        if separator not in "\t=":
            raise
        rows = list(_rows(text, name, separator, strict=True, has_quoting=False))
    at = _header_row(rows, is_header, needs_header)
    start = _title_rows(rows) if at is None else at + 1
    header = [] if at is None else _headings(rows[at])
    body = [row for row in rows[start:] if separator == "=" or len(header) < 2 or _headings(row) != header]
    return Table(name, header, body, separator, rows[:start])


def _rows(text: str, name: str, separator: str, strict: bool, has_quoting: bool = True) -> Iterator[Row]:
    if strict and has_quoting:  # People who type a table put spaces after a closing quote.
        text = re.sub(
            rf'((?:^|{re.escape(separator)}) *"[^"\n]*") +(?={re.escape(separator)}|$)',
            r"\1",
            text,
            flags=re.M,
        )
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE,
    )
    line = 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells) and not (separator == "|" and all(map(_MARKDOWN_RULE.fullmatch, cells))):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(
            f"{name}, line {line}: {error}.", "Close each quote, and double any quote inside quotes."
        ) from None


def _headings(row: Row) -> list[str]:
    return [" ".join(cell.split()).casefold() for cell in row.cells]


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _header_row(rows: list[Row], is_header: IsHeader, needs_header: bool) -> int | None:
    found = [at for at, row in enumerate(rows[:_HEADER_WITHIN]) if is_header(_headings(row))]
    for at in found:
        width = _filled(rows[at])
        if width == 1 and at + 1 in found and _filled(rows[at + 1]) > 1:
            continue  # A title that is also a heading, such as "Prompts".
        is_set_apart = width > 1 and at > 0 and rows[at].line > rows[at - 1].line + 1 and at <= 3
        if needs_header or is_set_apart or all(_filled(row) < width for row in rows[:at]):
            return at
    return None


def _title_rows(rows: list[Row]) -> int:
    """In a table of several columns, lone cells above an empty row are its title."""
    start = next((at for at, row in enumerate(rows[:_HEADER_WITHIN]) if _filled(row) > 1), 0)
    return start if start and rows[start].line > rows[start - 1].line + 1 else 0


def parse_json_table(text: str, name: str, lone_column: str = "text") -> Table:
    """A value that is not a string is given as its JSON, and null as nothing."""
    text = unfenced(text)
    unit = "entry" if text.lstrip().startswith("[") else "line"
    columns: dict[str, int] = {}
    rows = []
    for number, record in _json_records(text, name, unit):
        fields = record if isinstance(record, dict) else {lone_column: record}
        cells = {
            columns.setdefault(" ".join(key.split()).casefold(), len(columns)): _json_cell(value)
            for key, value in fields.items()
        }
        if len(columns) > MAX_JSON_COLUMNS:
            raise UsageError(
                f"{name} has more than {MAX_JSON_COLUMNS} different fields.", "Keep those needed."
            )
        if cells:
            rows.append(Row(number, [cells.get(at, "") for at in range(max(cells) + 1)]))
    return Table(name, list(columns), rows, unit=unit)


def _json_cell(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _json_records(text: str, name: str, unit: str) -> Iterator[tuple[int, object]]:
    """One array, or values one after another, which may each be spread over lines."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s,]*")
    at, line = 0, 1
    try:
        if unit == "entry":
            yield from enumerate(json.loads(text), 1)
            return
        while (skipped := gap.match(text, at)) and (start := skipped.end()) < len(text):
            line += text.count("\n", at, start)
            record, at = decoder.raw_decode(text, start)
            yield line, record
            line += text.count("\n", start, at)
    except (ValueError, RecursionError) as error:
        place = name if unit == "entry" else f"{name}, line {line}"
        raise UsageError(f"{place} is not JSON: {error}.", "Write one whole object on each line.") from None
