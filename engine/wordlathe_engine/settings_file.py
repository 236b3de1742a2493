"""A JSON file of settings that several processes change."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from wordlathe_engine import records
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import write_atomically

FORMAT = 1
_LOCK_WAIT_S = 10


class Change(NamedTuple):
    key: str
    entry: str | None
    """Within the dictionary under `key`. None for the whole of its value."""
    value: Any
    """None removes it."""


def changes_between(key: str, before: dict[str, Any], after: dict[str, Any]) -> list[Change]:
    return [
        Change(key, name, after.get(name)) for name in before | after if before.get(name) != after.get(name)
    ]


def apply(changes: Iterable[Change], values: dict[str, Any]) -> dict[str, Any]:
    values = dict(values)
    for key, entry, value in changes:
        if entry is not None:
            entries = values[key] if isinstance(values.get(key), dict) else {}
            value = {name: each for name, each in (entries | {entry: value}).items() if each is not None}
        values[key] = value
    return values


class SettingsFile:
    """Keys that this release does not know are kept as they are."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def peek(self) -> dict[str, Any]:
        """Raises `DamagedRecord` for a damaged file, and leaves it where it is."""
        try:
            return records.decode(self.path.read_bytes(), dict[str, Any], str(self.path))
        except FileNotFoundError, NotADirectoryError:
            return {}
        except OSError as error:
            raise WordlatheError(
                f"Cannot read {self.path}: {error.strerror}.", "Check its permissions."
            ) from error

    def read(self) -> dict[str, Any]:
        """A damaged file is set aside before that is reported, so the next use starts afresh."""
        try:
            return self.peek()
        except records.DamagedRecord:
            with self._locked():
                return self._read_or_set_aside()

    def merge(self, changes: Iterable[Change]) -> dict[str, Any]:
        """Apply `changes` to what the file holds now, and return the result."""
        with self._locked():
            values = {"format": FORMAT} | apply(changes, self._read_or_set_aside())
            write_atomically(self.path, json.dumps(values, indent=1))
        return values

    def _read_or_set_aside(self) -> dict[str, Any]:
        try:
            return self.peek()
        except records.DamagedRecord:
            names = (self.path.with_suffix(f".damaged{f'-{n}' if n > 1 else ''}.json") for n in count(1))
            kept = self.path.rename(next(name for name in names if not name.exists()))
            raise WordlatheError(
                f"{self.path.name} could not be read, so it starts afresh.", f"The old file is {kept}."
            ) from None

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock

        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock"), timeout=_LOCK_WAIT_S, mode=0o600):
                yield
        except OSError as error:
            raise WordlatheError(
                f"Cannot write {self.path}: {error.strerror or 'another program holds it'}.",
                "Check that the folder is writable and has room.",
            ) from error
