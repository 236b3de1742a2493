"""Results go to standard output; progress and notices go to standard error."""

import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, TypeVar

from wordlathe_engine.models.pace import Pace
from wordlathe_engine.progress import Work

if TYPE_CHECKING:
    from wordlathe_engine.tasks.run import Run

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
    table = [tuple(header), *(tuple(map(str, row)) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    write("".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in table))


def print_outputs(run: "Run", already_written: int = 0) -> None:
    for number, output in enumerate(run.outputs, 1):
        score = "" if output.score is None else f"score {output.score:.4f}"
        if len(run.outputs) > 1:
            write(f"--- {number} of {len(run.outputs)}{score and f', {score}'} ---\n")
        write(output.text[already_written:] + "\n")
        if score and len(run.outputs) == 1:
            notify(score)
        if output.stop_reason == "context":
            notify("The text stops here because the model's context is full.")
        elif output.stop_reason == "length":
            notify(f"The text stops here because --max-length is {run.options['max_length']}.")
