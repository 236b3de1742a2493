"""Files of prompts: plain text, CSV or JSON Lines, with optional reference answers."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import read_text

MAX_FILE_BYTES = 16_000_000
_PROMPT_NAMES = ("prompt", "prompts", "input", "source", "question", "text")
_REFERENCE_NAMES = ("reference", "references", "answer", "target", "expected", "output")
_HEADER_WITHIN = 20
_FENCED = re.compile(r"```\w*(\n.*)\n```", re.DOTALL)


@dataclass(frozen=True)
class Case:
    prompt: str
    reference: str = ""


def read_cases(path: Path) -> list[Case]:
    text, suffix = read_text(path, MAX_FILE_BYTES), path.suffix.lower()
    if fenced := _FENCED.fullmatch(text.strip()):  # Pasted from a chat.
        text = fenced[1]
    if suffix in (".csv", ".tsv"):
        cases = _from_table(text, path)
    elif suffix in (".jsonl", ".ndjson", ".json"):
        cases = [_from_record(record, where) for where, record in _json_records(text, path)]
    else:
        cases = [Case(line.strip()) for line in text.split("\n") if line.strip()]
    if not cases:
        raise UsageError(f"{path} holds no prompts.")
    return cases


def _from_table(text: str, path: Path) -> list[Case]:
    """The header decides the separator, and whatever stands above it is a title."""
    csv.field_size_limit(MAX_FILE_BYTES)
    lines = text.split("\n")
    for at, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in sorted(",;\t|", key=line.count, reverse=True):
            header = [
                name.strip().lower()
                for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            ]
            if _find(header, _PROMPT_NAMES) is not None:
                return _rows("\n".join(lines[at + 1 :]), separator, header, path, at + 1)
    raise UsageError(
        f"{path} has no column called prompt.",
        "Add a header row: prompt and, if you have answers, reference.",
    )


def _rows(body: str, separator: str, header: list[str], path: Path, lines_before: int) -> list[Case]:
    prompt, reference = _find(header, _PROMPT_NAMES), _find(header, _REFERENCE_NAMES)
    reader, cases = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True, strict=True), []
    try:
        for row in reader:
            cells = dict(zip(header, (cell.strip() for cell in row), strict=False))
            if any(cell.strip() for cell in row[len(header) :]):
                raise csv.Error(
                    f"it has more cells than the header; put quotes around text that holds {separator!r}"
                )
            if not any(cells.values()) or list(map(str.lower, cells.values())) == list(cells):
                continue
            if not cells.get(prompt or ""):
                raise csv.Error("it has no prompt")
            cases.append(Case(cells[prompt or ""], cells.get(reference, "") if reference else ""))
    except csv.Error as error:
        raise UsageError(f"{path}, line {lines_before + reader.line_num}: {error}.") from None
    return cases


def _json_records(text: str, path: Path) -> Iterator[tuple[str, object]]:
    """One a line, or the entries of one array."""
    where = str(path)
    try:
        if text.lstrip().startswith("["):
            yield from ((f"{path}, entry {at}", record) for at, record in enumerate(json.loads(text), 1))
            return
        for at, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield (where := f"{path}, line {at}"), json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{where} is not JSON: {error}.", "Write one whole object on each line.") from None


def _from_record(record: object, where: str) -> Case:
    fields = (
        {key.strip().lower(): value for key, value in record.items()}
        if isinstance(record, dict)
        else {"prompt": record}
    )
    prompt, reference = (
        fields.get(_find(list(fields), names) or "") for names in (_PROMPT_NAMES, _REFERENCE_NAMES)
    )
    if not isinstance(prompt, str) or isinstance(reference, list | dict):
        raise UsageError(f"{where} needs a text under “prompt”, and at most one “reference”.")
    return Case(prompt, "" if reference is None else str(reference))


def _find(present: list[str], names: tuple[str, ...]) -> str | None:
    return next((name for name in names if name in present), None)
