"""One model's folder in the library.

    <slug>-<hash>/manifest.json
                  download/       the files this app fetched
                  build-<random>/ one per precision; any that the manifest does not name is rubbish

Names are short and ASCII whatever the model is called, for Windows' 260 characters. A build is never
replaced, only succeeded, because Windows cannot replace a file that is open.
"""

import contextlib
import hashlib
import os
import re
import secrets
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.models.manifest import (
    DOWNLOAD,
    Build,
    Manifest,
    NewerFormat,
    read_manifest,
    write_manifest,
)
from wordlathe_engine.models.model import Precision
from wordlathe_engine.models.source import has_size
from wordlathe_engine.progress import Cancel, Progress, Work

if TYPE_CHECKING:
    from filelock import BaseFileLock

_ENTRY_NAME = re.compile(r"[a-z0-9-]*-[0-9a-f]{12}")
_TRASH = "trash-" + "[0-9a-f]" * 8
_LOCK_POLL_S = 0.05


class LibraryEntry:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.download = folder / DOWNLOAD

    @classmethod
    def for_name(cls, library: Path, name: str) -> LibraryEntry:
        # The Hub ignores the case of an id, though not of a revision.
        repository, at, revision = name.partition("@")
        key = os.path.normcase(name) if Path(name).is_absolute() else repository.lower() + at + revision
        slug = re.sub(r"[^a-z0-9]+", "-", Path(key).name.lower()).strip("-")[:24] or "model"
        digest = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()[:12]
        return cls(library / f"{slug}-{digest}")

    @classmethod
    def all_in(cls, library: Path) -> list[LibraryEntry]:
        return [cls(path) for path in sorted(library.glob("*/")) if _ENTRY_NAME.fullmatch(path.name)]

    def read(self) -> Manifest | None:
        return read_manifest(self.folder / "manifest.json")

    def read_if_understood(self) -> Manifest | None:
        with contextlib.suppress(NewerFormat):
            return self.read()
        return None

    def write(self, manifest: Manifest) -> None:
        self.folder.mkdir(exist_ok=True)
        write_manifest(self.folder / "manifest.json", manifest)

    def whole_builds(self, manifest: Manifest) -> dict[Precision, Build]:
        return {
            precision: build
            for precision, build in manifest.builds.items()
            if all(has_size(self.folder / build.folder / name, size) for name, size in build.sizes.items())
        }

    def new_build_folder(self) -> Path:
        folder = self.folder / f"build-{secrets.token_hex(4)}"
        folder.mkdir()
        return folder

    def _try_lock(self) -> BaseFileLock | None:
        """The system lets go of the lock when its process dies."""
        from filelock import FileLock, Timeout

        locks = self.folder.parent / "locks"
        locks.mkdir(parents=True, exist_ok=True)
        lock = FileLock(locks / self.folder.name, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
        return lock

    def wait_for_lock(self, cancel: Cancel) -> Work[AbstractContextManager[None]]:
        if (lock := self._try_lock()) is None:
            yield Progress("Waiting for other work on this model")
        while lock is None:
            if cancel.wait(_LOCK_POLL_S):
                raise Cancelled
            lock = self._try_lock()
        return self._held(lock)

    def lock_now(self, name: str) -> AbstractContextManager[None]:
        if (lock := self._try_lock()) is None:
            raise WordlatheError(
                f"{name} is being fetched or converted.", "Wait for that to end, or cancel it."
            )
        return self._held(lock)

    def sweep_if_idle(self) -> None:
        if self._rubbish() and (lock := self._try_lock()):
            with self._held(lock):
                pass

    def linked_places(self) -> list[Path]:
        """Where the user has moved this folder or its parts, leaving a link. Removing leaves those alone."""
        entries = [self.folder] if _is_link(self.folder) else sorted(self.folder.glob("*"))
        return [path.resolve() for path in entries if _is_link(path) and path.exists()]

    def discard(self, folder: Path) -> int:
        """Returns the bytes freed. Renaming makes it all or nothing: Windows refuses while a file is open."""
        held = freeable_bytes(folder)
        trash = folder.rename(folder.with_name(f"trash-{secrets.token_hex(4)}"))
        _delete(trash)
        return held - freeable_bytes(trash)

    @contextlib.contextmanager
    def _held(self, lock: BaseFileLock) -> Iterator[None]:
        """However the work ends, the entry is swept before the lock is let go."""
        with contextlib.ExitStack() as stack:
            stack.callback(lock.release)
            stack.callback(self._sweep)
            yield

    def _sweep(self) -> None:
        for folder in self._rubbish():
            _delete(folder)  # One still open on Windows goes next time.

    def _rubbish(self) -> list[Path]:
        """What interrupted or superseded work left behind, or work in progress has yet to publish."""
        if (manifest := self.read_if_understood()) is None:
            return []
        named = {build.folder for build in manifest.builds.values()}
        if not named and not any(self.download.glob("*")):
            return [self.folder]
        unnamed = [folder for folder in self.folder.glob("build-*") if folder.name not in named]
        return unnamed + list(self.folder.glob(_TRASH))


def sweep_library(library: Path) -> None:
    for trash in library.glob(_TRASH):
        _delete(trash)
    for each in LibraryEntry.all_in(library):
        each.sweep_if_idle()


def freeable_bytes(folder: Path) -> int:
    """What deleting it gives back: nothing behind a link, and no file that has another name elsewhere."""
    files = list(_file_statuses(folder))
    names = Counter(file.st_ino for file in files)
    return sum({file.st_ino: file.st_size for file in files if file.st_nlink <= names[file.st_ino]}.values())


def _file_statuses(path: Path) -> Iterator[os.stat_result]:
    if _is_link(path):
        return
    with contextlib.suppress(OSError):  # It is gone, or another process is tidying up.
        if not path.is_dir():
            yield path.stat()
            return
        for entry in path.iterdir():
            yield from _file_statuses(entry)


def _is_link(path: Path) -> bool:
    """Unlike `is_symlink`, true of a Windows junction too."""
    try:
        return bool(path.readlink())
    except OSError, ValueError:
        return False


def _delete(folder: Path) -> None:
    if _is_link(folder):
        with contextlib.suppress(OSError):
            folder.unlink()
    else:
        shutil.rmtree(folder, ignore_errors=True)
