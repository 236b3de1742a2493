"""The Hugging Face Hub. Every request runs in a child process, so Cancel works even on a stalled line."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from wordlathe_engine.child import run_in_child
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.models.library_entry import LibraryEntry
from wordlathe_engine.models.reference import HubReference
from wordlathe_engine.models.sizes import fits
from wordlathe_engine.models.source import ModelSource, SourceFile
from wordlathe_engine.progress import Cancel, Progress, Report, Work

T = TypeVar("T")

MOST_HITS = 100
_QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_DEBUG": "0", "HF_HUB_VERBOSITY": "error"}


class HubError(WordlatheError):
    """The Hub could not be asked or did not oblige, so a copy on this computer may stand in."""


@dataclass(frozen=True)
class Hit:
    name: str
    task: str | None
    parameters: int | None
    licence: str | None
    downloads: int
    gated: bool
    problem: str
    """Why the model cannot be used, where the listing shows it. `Library.plan` has the last word."""

    @property
    def remark(self) -> str:
        too_large = self.parameters and not fits(self.parameters)
        remarks = (self.problem, "too large" if too_large else "", "gated" if self.gated else "")
        return ", ".join(filter(None, remarks))


def search(query: str, limit: int = 20, *, cancel: Cancel | None = None) -> Work[list[Hit]]:
    """Text models whose name holds `query`: the usable ones first, then by downloads."""
    if not query.strip():
        raise UsageError("There is nothing to search for.", "Type part of a model's name.")
    if not 1 <= limit <= MOST_HITS:
        raise UsageError(f"Cannot list {limit} results.", f"Ask for 1 to {MOST_HITS}.")
    yield Progress("Searching")
    return (yield from in_child(_search, query.strip(), limit, cancel=cancel or Cancel()))


def look_up(
    reference: HubReference, known: ModelSource | None, library: Path, fetch: bool, cancel: Cancel
) -> Work[ModelSource]:
    """The model's files, pinned to a commit, and which are here already. `known` keeps an earlier answer."""
    yield Progress("Looking up the model")
    return (yield from in_child(_look_up, reference, known, library, fetch, cancel=cancel))


def download(source: ModelSource, folder: Path, fetch: bool, cancel: Cancel) -> Work[ModelSource]:
    return (yield from in_child(_download, source, folder, fetch, cancel=cancel))


def fetch_tokenizer(reference: HubReference, folder: Path, cancel: Cancel) -> Work[None]:
    """Without any weights. The folder appears only when it is whole."""
    yield Progress("Fetching the tokenizer")
    yield from in_child(_fetch_tokenizer, reference, folder, cancel=cancel)


def download_path(folder: Path, source: ModelSource, file: SourceFile) -> Path:
    """Named by content, so a download survives a new commit that leaves the file alone."""
    identity = f"{file.name} {file.size} {file.stamp or source.revision}"
    return folder / hashlib.sha256(identity.encode()).hexdigest()[:16]


def partial_path(whole: Path) -> Path:
    return whole.with_suffix(".part")


def bytes_to_fetch(source: ModelSource, folder: Path) -> int:
    def left(file: SourceFile) -> int:
        whole = download_path(folder, source, file)
        here = [path.stat().st_size for path in (whole, partial_path(whole)) if path.exists()]
        return max(file.size - max(here, default=0), 0)

    return sum(left(file) for file in source.files if not file.on_disk)


def drop_other_downloads(source: ModelSource, folder: Path) -> None:
    """Delete what an interrupted download of another commit left."""
    wanted = {download_path(folder, source, file).name for file in source.files}
    for path in folder.glob("*"):
        if path.stem not in wanted:
            path.unlink()


def with_downloads(source: ModelSource, folder: Path) -> ModelSource:
    """`source`, with each file that has no other copy pointing at its place in `folder`."""
    files = (
        file if file.on_disk else replace(file, path=str(download_path(folder, source, file)))
        for file in source.files
    )
    return replace(source, files=tuple(files))


def not_here(name: str) -> HubError:
    return HubError(
        f"The files needed for {name} are not on this computer.",
        f"Fetch them with `wordlathe models pull {name}`.",
    )


def in_child(function: Callable[..., T], *arguments: object, cancel: Cancel) -> Work[T]:
    return run_in_child(function, *arguments, cancel=cancel, environment=_QUIET)


def _search(query: str, limit: int, report: Report) -> list[Hit]:
    from wordlathe_engine.models import hub_lookup

    return hub_lookup.search(query, limit, report)


def _look_up(
    reference: HubReference, known: ModelSource | None, library: Path, fetch: bool, report: Report
) -> ModelSource:
    from wordlathe_engine.models import hub_download, hub_lookup

    source = known or hub_lookup.look_up(reference, fetch, report)
    folder = LibraryEntry.for_name(library, source.name).download
    source = hub_download.find_copies(source, folder, reference.repository)
    if known and fetch and any(not file.on_disk and not file.stamp for file in source.files):
        # It was installed offline, from a cache that keeps no checksums.
        pinned = hub_lookup.look_up(HubReference(str(known.repository), known.revision), fetch, report)
        source = hub_download.find_copies(replace(pinned, name=known.name), folder, reference.repository)
    return source


def _download(source: ModelSource, folder: Path, fetch: bool, report: Report) -> ModelSource:
    from wordlathe_engine.models import hub_download

    return hub_download.download(source, folder, fetch, report)


def _fetch_tokenizer(reference: HubReference, folder: Path, report: Report) -> None:
    from wordlathe_engine.models import hub_tokenizer

    hub_tokenizer.fetch(reference, folder, report)
