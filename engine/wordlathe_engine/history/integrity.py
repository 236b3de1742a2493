"""Checking the history file before it is written to. SQLite itself notices only the pages that it reads.

A check reads the whole file, so a large one is spared it for a day, unless something else has changed it.
"""

import contextlib
import sqlite3
import time
from pathlib import Path

ALWAYS_CHECKED_BYTES = 20_000_000
_TRUSTED_FOR_S = 24 * 3600


def first_fault(connection: sqlite3.Connection) -> str:
    """Empty for a sound file."""
    (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    return "" if verdict == "ok" else str(verdict).splitlines()[-1]


def check_if_due(connection: sqlite3.Connection, path: Path) -> str:
    is_large = path.stat().st_size > ALWAYS_CHECKED_BYTES
    if is_large and time.time() - _checked_at(path, _stamp(path)) < _TRUSTED_FOR_S:
        return ""
    if not (fault := first_fault(connection)) and is_large:
        _note(path, time.time())
    return fault


def note_own_changes(path: Path) -> None:
    """Call it after closing a connection that found no fault."""
    if checked_at := _checked_at(path):
        _note(path, checked_at)


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def _checked_at(path: Path, stamp: str = "") -> float:
    with contextlib.suppress(OSError, ValueError):
        when, noted = path.with_suffix(".checked").read_text(encoding="ascii").split(" ", 1)
        return float(when) if stamp in ("", noted) else 0
    return 0


def _note(path: Path, checked_at: float) -> None:
    with contextlib.suppress(OSError):  # Without the note, the file is only checked again.
        path.with_suffix(".checked").write_text(f"{checked_at} {_stamp(path)}", encoding="ascii")
