"""Fetching a model's tokenizer alone. Imported in child processes only."""

import contextlib
import tempfile
from pathlib import Path

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.hub.answers import HubError
from wordlathe_engine.models.hub.client import TIMEOUT_S, api, explained, persist, read_start
from wordlathe_engine.models.hub.lookup import cached_snapshot
from wordlathe_engine.models.reference import HubReference
from wordlathe_engine.models.source import (
    LARGEST_TOKENIZER_FILE,
    TOKENIZER_FILES,
    VOCABULARIES,
    require_tokenizer,
)
from wordlathe_engine.progress import Report

_WANTED = (*TOKENIZER_FILES, *VOCABULARIES, "vocab.json")


def fetch(reference: HubReference, folder: Path, report: Report) -> None:
    try:
        with explained(reference.name):
            files = persist(lambda: _from_hub(reference), report)
    except HubError:
        if not (files := _from_cache(reference)):
            raise
    require_tokenizer(reference.name, files)
    with explained(reference.name):
        _store(files, folder)


def _store(files: dict[str, bytes], folder: Path) -> None:
    folder.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (whole := Path(scratch, "whole")).mkdir()
        for name, content in files.items():
            (whole / name).write_bytes(content)
        if not folder.exists():  # Another process may have been quicker.
            whole.rename(folder)


def _from_hub(reference: HubReference) -> dict[str, bytes]:
    info = api().model_info(reference.repository, revision=reference.revision, timeout=TIMEOUT_S)
    files = {}
    for name in {file.rfilename for file in info.siblings or ()}.intersection(_WANTED):
        files[name] = read_start(info.id, str(info.sha), name, LARGEST_TOKENIZER_FILE + 1)
        if len(files[name]) > LARGEST_TOKENIZER_FILE:
            raise WordlatheError(f"{name} of {reference.name} is too large to be a tokenizer's.")
    return files


def _from_cache(reference: HubReference) -> dict[str, bytes]:
    with contextlib.suppress(OSError):
        copies = (cached_snapshot(reference) / name for name in _WANTED)
        return {path.name: path.read_bytes() for path in copies if path.is_file()}
    return {}
