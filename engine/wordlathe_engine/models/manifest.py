"""The record of one model. A build exists for the app once, and only once, its manifest names it."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

from msgspec import Meta

from wordlathe_engine import records
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import write_atomically
from wordlathe_engine.models.model import ModelKind, Precision
from wordlathe_engine.models.source import ModelSource
from wordlathe_engine.records import Count

FORMAT = 1
DOWNLOAD = "download"
_BUILD_NAME = re.compile(r"build-\w+")
_DAMAGE = (records.DamagedRecord, ValueError, LookupError, TypeError, RecursionError)


class NewerFormat(WordlatheError):
    """The manifest was written by a later release, so its folder is left alone."""


@dataclass(frozen=True)
class Build:
    """A folder that CTranslate2 can load."""

    folder: str
    """A name beside the manifest, or the absolute path of the user's own folder."""
    recipe: Count | None
    """The converter's RECIPE_VERSION. None for a model that came in CTranslate2 format."""
    sizes: dict[str, Count]
    kind: ModelKind
    context_length: Annotated[int, Meta(ge=1, le=2**31 - 1)] | None
    cache_bytes_per_token: Count
    float16_safe: bool
    source_language: str | None = None
    target_language: str | None = None
    target_prefix: str = ""

    def __post_init__(self) -> None:
        if "model.bin" not in self.sizes:
            raise ValueError("a build has no weights")


@dataclass(frozen=True)
class Verdict:
    """What the last quality check found."""

    acceptable: bool
    summary: str
    figures: dict[str, Any]
    backend: str = "ctranslate2"
    """The one that ran the check. The step back end rounds more finely."""


@dataclass
class Manifest:
    source: ModelSource
    aliases: list[str] = field(default_factory=list)
    builds: dict[Precision, Build] = field(default_factory=dict)
    auto: Precision | None = None
    note: str = ""
    quality: Verdict | None = None
    other_quality: Verdict | None = None
    """That of the other back end, from when Auto last followed it."""

    def __post_init__(self) -> None:
        if not (self.source.in_place or all(_BUILD_NAME.fullmatch(b.folder) for b in self.builds.values())):
            raise ValueError("a build is not beside its manifest")


def read_manifest(path: Path) -> Manifest | None:
    """None when it is missing or damaged: everything in it can be made again."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise NewerFormat(
                f"The model in {path.parent} was installed by a newer Wordlathe.",
                "Update Wordlathe, or remove the model and fetch it again.",
            )
        # Parsed by `json`, since a file's name need not be Unicode and a figure need not be finite.
        manifest = records.convert(stored, Manifest, "The manifest")
    except (FileNotFoundError, NotADirectoryError, *_DAMAGE):
        return None
    return _with_downloads_at(manifest, path.parent, lambda name: str(path.parent / DOWNLOAD / name))


def write_manifest(path: Path, manifest: Manifest) -> None:
    """Downloads are named relative to it, so that the data folder can be moved or copied."""
    manifest = _with_downloads_at(manifest, path.parent, lambda name: f"{DOWNLOAD}/{name}")
    write_atomically(path, json.dumps({"format": FORMAT, **asdict(manifest)}, indent=1))


def _with_downloads_at(manifest: Manifest, folder: Path, place: Callable[[str], str]) -> Manifest:
    """Also finds them in a manifest of 0.2.0, which named the folder as it then was, on any system."""

    def moved(path: str) -> str:
        parts = PureWindowsPath(path).parts  # It takes either slash.
        is_download = parts[:-1] == (DOWNLOAD,) or parts[-3:-1] == (folder.name, DOWNLOAD)
        return place(parts[-1]) if is_download else path

    files = tuple(replace(file, path=moved(file.path)) for file in manifest.source.files)
    return replace(manifest, source=replace(manifest.source, files=files))
