"""Results go to standard output; progress and notices go to standard error."""

import errno
import json
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, TextIO
from weakref import WeakSet

from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import FileExists, unused_name, write_output
from wordlathe_engine.models import Pace
from wordlathe_engine.progress import LOADING, Work

if TYPE_CHECKING:
    from wordlathe_engine.tasks import Run


# Text from a model or a file must not be able to drive the terminal.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}
_READER_GONE = (errno.EPIPE, errno.EIO, errno.EINVAL)  # A pipe, a terminal, and a pipe on Windows.
_unwritten: WeakSet[OutputFile] = WeakSet()


class OutputFile:
    """A command's `-o`. Make it before the work, so that a bad name is refused at once, and write it
    before printing the results. Until it is written, a closed pipe does not end the command.
    """

    def __init__(self, path: Path, may_replace: bool = False, advice: str = "delete it first") -> None:
        self.path, self._may_replace = path, may_replace
        folder = Path(os.path.realpath(path)).parent
        if path.is_dir():
            raise UsageError(f"{path} is a folder.", "Give a file's name.")
        if path.is_file() and not may_replace:
            raise FileExists(f"{path} exists already.", f"Choose another name, or {advice}.")
        if not path.exists() and not folder.is_dir():
            raise UsageError(f"There is no folder {folder}.", "Create it first.")
        if not os.access(path if path.exists() else folder, os.W_OK):
            raise UsageError(f"{path} cannot be written.", "Choose a place where you may write.")
        _unwritten.add(self)

    def write(self, content: str | bytes) -> None:
        """A file that appeared meanwhile is left alone, and the result is kept beside it."""
        try:
            write_output(self.path, content, may_replace=self._may_replace)
        except FileExists:
            spare = self.write_beside(content, "new")
            raise FileExists(
                f"{self.path} appeared during the work, and was left alone.", f"The result is in {spare}."
            ) from None
        _unwritten.discard(self)

    def write_beside(self, content: str | bytes, label: str) -> Path:
        write_output(spare := unused_name(self.path, label), content, may_replace=False)
        _unwritten.discard(self)
        return spare


def show_progress[T](work: Work[T]) -> T:
    """One redrawn line on a terminal; otherwise a line for each stage."""
    pace, stage, is_terminal = Pace(), "", sys.stderr.isatty()
    try:
        with closing(work):
            while True:
                progress = next(work)
                pace.update(progress)
                if is_terminal:
                    _redraw(f"{progress.stage}  {pace.describe()}")
                elif progress.stage not in (stage, LOADING.stage):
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
    _send(sys.stderr, f"\r{line:{width}.{width}}\r")


def notify(message: str) -> None:
    _send(sys.stderr, message.translate(_CONTROLS) + "\n")


def write(text: str) -> None:
    _send(sys.stdout, text.translate(_CONTROLS) if sys.stdout.isatty() else text)


def print_json(document: object) -> None:
    _send(sys.stdout, json.dumps(document, ensure_ascii=False, default=str) + "\n")


def _send(stream: TextIO, text: str) -> None:
    """Unread notices, as after a hang-up, are no reason to stop. Nor is `head`, while a file is due."""
    try:
        print(text, end="", file=stream, flush=True)
    except OSError as error:
        if stream is sys.stdout and not (_unwritten and error.errno in _READER_GONE):
            raise
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = [tuple(header), *(tuple(map(str, row)) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    write("".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() + "\n" for row in table))


def print_outputs(run: Run, already_written: int = 0) -> None:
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
