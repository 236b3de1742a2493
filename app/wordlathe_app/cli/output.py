"""Results go to standard output; progress and notices go to standard error."""

import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import TypeVar

from wordlathe_engine.models.pace import Pace
from wordlathe_engine.progress import Work

T = TypeVar("T")

# Text from a model or a file must not be able to drive the terminal.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def show_progress(work: Work[T]) -> T:
    """One redrawn line on a terminal; otherwise a line for each stage."""
    pace, stage, is_terminal = Pace(), "", sys.stderr.isatty()
    try:
        with closing(work):
            while True:
                progress = next(work)
                pace.update(progress)
                if is_terminal:
                    _redraw(f"{progress.stage}  {pace.describe()}")
                elif progress.stage not in (stage, "Loading"):
                    notify(progress.stage)
                stage = progress.stage
    except StopIteration as end:
        result: T = end.value
        return result
    finally:
        if is_terminal and stage:
            _redraw("")


def _redraw(line: str) -> None:
    width = shutil.get_terminal_size().columns - 1
    print(f"\r{line:{width}.{width}}\r", end="", file=sys.stderr, flush=True)


def notify(message: str) -> None:
    print(message.translate(_CONTROLS), file=sys.stderr, flush=True)


def write(text: str) -> None:
    print(text.translate(_CONTROLS) if sys.stdout.isatty() else text, end="", flush=True)


def print_json(document: object) -> None:
    print(json.dumps(document, ensure_ascii=False, default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in table) for column in range(len(header))]
    for row in table:
        write("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() + "\n")
