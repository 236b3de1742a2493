"""Fetching a model's files. Imported in child processes only.

`hf_hub_download` neither resumes after a restart nor verifies what it fetched, so the bytes are streamed
here, over the library's session, into a folder of our own. Whatever is in that folder is ours to delete.
"""

import hashlib
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import httpx2

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.hub.answers import HubError, not_here
from wordlathe_engine.models.hub.client import explained, open_file, persist
from wordlathe_engine.models.hub.downloaded import download_path, partial_path
from wordlathe_engine.models.hub.lookup import CHECKSUM, cache_folder
from wordlathe_engine.models.source import ModelSource, SourceFile, has_size
from wordlathe_engine.progress import Progress, Report

_REPORT_EVERY_S = 0.1


def find_copies(source: ModelSource, folder: Path, alias: str) -> ModelSource:
    """Point each file at a copy of the right size in `folder` or the user's cache, if there is one."""
    assert source.repository and source.revision

    def find(file: SourceFile) -> SourceFile:
        places = [download_path(folder, source, file)]
        for cache in map(cache_folder, (str(source.repository), alias)):
            places.append(cache / "snapshots" / str(source.revision) / file.name)
            if CHECKSUM.fullmatch(file.stamp):  # The same content, kept for another revision.
                places.append(cache / "blobs" / file.stamp)
        return replace(file, path=next((str(place) for place in places if has_size(place, file.size)), ""))

    return replace(source, files=tuple(map(find, source.files)))


def download(source: ModelSource, folder: Path, fetch: bool, report: Report) -> ModelSource:
    """Return `source` with a verified copy of every file on disk."""
    report(Progress("Verifying"))
    files = {file.name: file for file in source.files if file.on_disk and _is_intact(Path(file.path), file)}
    missing = [file for file in source.files if file.name not in files]
    damaged = [file.name for file in missing if file.on_disk]
    try:
        if missing and not fetch:
            raise not_here(source.name)
        files |= {file.name: file for file in _fetch(source, missing, folder, report)}
    except HubError as error:
        cause = f"The copy of {', '.join(damaged)} is damaged. {error.cause}" if damaged else error.cause
        raise HubError(cause, error.next_step) from None
    return replace(source, files=tuple(files[file.name] for file in source.files))


def _fetch(
    source: ModelSource, files: list[SourceFile], folder: Path, report: Report
) -> Iterator[SourceFile]:
    done, total = 0, sum(file.size for file in files)
    for file in files:
        target = download_path(folder, source, file)
        before = Progress("Downloading", done, total, "bytes")
        with explained(source.name):
            folder.mkdir(exist_ok=True)
            target.unlink(missing_ok=True)  # A damaged copy, whose room is needed.
            _Transfer(source, file, partial_path(target), before, report).run()
            partial_path(target).replace(target)
        yield replace(file, path=str(target))
        done += file.size


class _Transfer:
    def __init__(
        self, source: ModelSource, file: SourceFile, part: Path, before: Progress, report: Report
    ) -> None:
        self._source, self._file, self._part = source, file, part
        self._before, self._report = before, report

    def run(self) -> None:
        for _ in range(2):
            self._part.touch()
            persist(self._resume, self._report, self._received)
            if self._file.size > 100_000_000:
                self._report(Progress("Verifying"))
            if _is_intact(self._part, self._file):
                return
            self._part.unlink()
        raise WordlatheError(
            f"{self._file.name} of {self._source.name} arrived damaged twice: its checksum is wrong.",
            "Try again later or on another network.",
        )

    def _received(self) -> int:
        return self._part.stat().st_size

    def _resume(self) -> None:
        start, size = self._received(), self._file.size
        self._show(start)
        if start >= size:
            return
        with (
            open_file(
                str(self._source.repository), str(self._source.revision), self._file.name, start
            ) as response,
            self._part.open("ab" if response.status_code == 206 else "wb", buffering=0) as stream,
        ):
            shown = time.monotonic()
            for chunk in response.iter_bytes():
                view = memoryview(chunk)
                while view:
                    view = view[stream.write(view) :]
                if stream.tell() > size:
                    return
                if time.monotonic() - shown > _REPORT_EVERY_S:
                    shown = time.monotonic()
                    self._show(stream.tell())
            os.fsync(stream.fileno())
        if self._received() < size:
            raise httpx2.ReadError("The answer ended early.")
        self._show(size)

    def _show(self, received: int) -> None:
        self._report(replace(self._before, done=self._before.done + min(received, self._file.size)))


def _is_intact(path: Path, file: SourceFile) -> bool:
    """Large files carry a SHA-256, small ones Git's SHA-1. With neither, the size must do."""
    if not has_size(path, file.size):
        return False
    if not CHECKSUM.fullmatch(file.stamp):
        return True
    start = hashlib.sha256() if len(file.stamp) == 64 else hashlib.sha1(b"blob %d\0" % file.size)
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, lambda: start).hexdigest() == file.stamp
    except PermissionError:  # Another user's file in a shared cache.
        return False
