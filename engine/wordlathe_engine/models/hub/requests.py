"""Asking the Hub. Every request runs in a child process, so Cancel works even on a stalled line."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from wordlathe_engine.child import run_in_child
from wordlathe_engine.errors import UsageError
from wordlathe_engine.models.hub.answers import Hit
from wordlathe_engine.models.library_entry import LibraryEntry
from wordlathe_engine.models.reference import HubReference
from wordlathe_engine.models.source import ModelSource
from wordlathe_engine.progress import Cancel, Progress, Report, Work

MOST_HITS = 100
_QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_DEBUG": "0", "HF_HUB_VERBOSITY": "error"}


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


def in_child[T](function: Callable[..., T], *arguments: object, cancel: Cancel) -> Work[T]:
    return run_in_child(function, *arguments, cancel=cancel, environment=_QUIET)


def _search(query: str, limit: int, report: Report) -> list[Hit]:
    from wordlathe_engine.models.hub import lookup

    return lookup.search(query, limit, report)


def _look_up(
    reference: HubReference, known: ModelSource | None, library: Path, fetch: bool, report: Report
) -> ModelSource:
    from wordlathe_engine.models.hub import lookup, transfer

    source = known or lookup.look_up(reference, fetch, report)
    folder = LibraryEntry.for_name(library, source.name).download
    source = transfer.find_copies(source, folder, reference.repository)
    if known and fetch and any(not file.on_disk and not file.stamp for file in source.files):
        # It was installed offline, from a cache that keeps no checksums.
        pinned = lookup.look_up(HubReference(str(known.repository), known.revision), fetch, report)
        source = transfer.find_copies(replace(pinned, name=known.name), folder, reference.repository)
    return source


def _download(source: ModelSource, folder: Path, fetch: bool, report: Report) -> ModelSource:
    from wordlathe_engine.models.hub import transfer

    return transfer.download(source, folder, fetch, report)


def _fetch_tokenizer(reference: HubReference, folder: Path, report: Report) -> None:
    from wordlathe_engine.models.hub import tokenizer

    tokenizer.fetch(reference, folder, report)
