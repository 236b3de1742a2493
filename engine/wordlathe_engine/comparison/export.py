"""A sweep's results as files."""

import csv
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wordlathe_engine.comparison.axes import show_value
from wordlathe_engine.comparison.table import ResultTable
from wordlathe_engine.tasks.run import Run


def as_records(table: ResultTable, runs: Mapping[str, Run]) -> list[dict[str, Any]]:
    """Each cell's run, with its record under "cell". A cell that could not run has no outputs."""
    return [
        {**(runs[record["run"]].to_json() if record["run"] in runs else {"outputs": []}), "cell": record}
        for record in table.records()
    ]


def is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def as_file(path: Path, table: ResultTable, runs: Mapping[str, Run]) -> str | bytes:
    """JSON, or else CSV, which needs no runs."""
    if is_json(path):
        return json.dumps(as_records(table, runs), ensure_ascii=False)
    stream, records = io.StringIO(), table.records()
    csv.writer(stream).writerows(
        [[*records[0]], *(map(_inert, record.values()) for record in records)] if records else []
    )
    return stream.getvalue().encode("utf-8-sig")  # Without the byte-order mark, Excel misreads UTF-8.


def _inert(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    text = show_value(value) if isinstance(value, list) else value
    return f"'{text}" if isinstance(text, str) and text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
