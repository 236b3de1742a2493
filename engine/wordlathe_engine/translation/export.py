"""Writing a translation to a file without costing the user another."""

from itertools import count
from pathlib import Path

from wordlathe_engine.errors import UsageError


def suggested_name(name: str, language: str) -> str:
    """`film.srt` gives `film.de.srt`, and a template gives a catalogue."""
    path = Path(name or "Translation.txt")
    suffix = ".po" if path.suffix.lower() == ".pot" else path.suffix or ".txt"
    return f"{path.stem}.{language}{suffix}"


def check_destination(destination: Path, source: Path | None, may_replace: bool) -> None:
    if destination.is_dir():
        raise UsageError(f"{destination} is a folder.", "Give a file's name.")
    if not destination.parent.is_dir():
        raise UsageError(f"The folder {destination.parent} does not exist.", "Create it first.")
    if destination.exists() and not may_replace:
        is_input = source and source.exists() and destination.samefile(source)
        raise UsageError(
            f"{destination} {'is the file being translated' if is_input else 'exists already'}.",
            "Choose another name, or pass --force to replace it.",
        )


def unused_name(wanted: Path, label: str) -> Path:
    """`film.srt` gives `film.partial.srt`, then `film.partial-2.srt`."""
    names = (f"{wanted.stem}.{label}{f'-{n}' * (n > 1)}{wanted.suffix}" for n in count(1))
    return next(path for name in names if not (path := wanted.with_name(name)).exists())
