"""Keeping models in another folder."""

import contextlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from wordlathe_engine import paths
from wordlathe_engine.errors import Cancelled, UsageError, WordlatheError
from wordlathe_engine.models.library import Library
from wordlathe_engine.models.library_entry import LibraryEntry
from wordlathe_engine.models.sizes import folder_bytes
from wordlathe_engine.progress import Cancel, Progress, Work

_CHUNK = 8 << 20


def relocate(library: Library, destination: Path, move: bool, cancel: Cancel) -> Work[None]:
    """Every model is at its new place before the setting changes, and before any old file goes.

    So wherever this is cut short, all of them still work. One that is at both places stays at both.
    """
    old, new = library.folder.resolve(), destination.resolve()
    if move and old in new.parents:
        raise UsageError(f"{destination} is inside the present models folder.", "Choose one outside it.")
    entries = [each for each in LibraryEntry.all_in(old) if move and not (new / each.folder.name).exists()]
    try:
        new.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=new).close()
        with contextlib.ExitStack() as locks:
            for entry in entries:
                locks.enter_context(entry.lock_now(entry.folder.name))
            yield from _copy_all(entries, new, cancel)
            paths.set_models_folder(destination)
            library.folder = destination
            for entry in entries:
                entry.folder.unlink() if entry.folder.is_symlink() else entry.discard(entry.folder)
    except OSError as error:
        raise WordlatheError(
            f"Cannot use {error.filename or destination}: {error.strerror}.",
            "Check its permissions and that the disk has room, then try again.",
        ) from error


def _copy_all(entries: list[LibraryEntry], destination: Path, cancel: Cancel) -> Work[None]:
    done, total = 0, sum(folder_bytes(entry.folder) for entry in entries)
    scratch = destination / f"trash-{secrets.token_hex(4)}"  # The library sweeps such a folder after a kill.
    try:
        for entry in entries:
            for count in _copy(entry.folder, scratch / entry.folder.name):
                if cancel.is_set():
                    raise Cancelled
                done += count
                yield Progress("Moving", min(done, total), total, "bytes")
        for entry in entries:
            (scratch / entry.folder.name).rename(destination / entry.folder.name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _copy(source: Path, target: Path) -> Iterator[int]:
    """Yields counts of bytes. On one disk, a second link to a file stands in for a copy."""
    target.parent.mkdir(exist_ok=True)
    if source.is_symlink():
        target.symlink_to(source.resolve(), source.is_dir())
    elif source.is_dir():
        target.mkdir()
        for child in source.iterdir():
            yield from _copy(child, target / child.name)
    elif _link(source, target):
        yield source.stat().st_size
    else:
        with source.open("rb") as reading, target.open("wb") as writing:
            while chunk := reading.read(_CHUNK):
                yield writing.write(chunk)
            writing.flush()
            os.fsync(writing.fileno())
        with contextlib.suppress(OSError):  # Some disks keep no modes.
            shutil.copystat(source, target)


def _link(source: Path, target: Path) -> bool:
    try:
        target.hardlink_to(source)
    except OSError:
        return False
    return True
