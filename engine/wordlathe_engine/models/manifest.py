"""The record of one model. A build exists for the app once, and only once, its manifest names it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import write_atomically
from wordlathe_engine.models.model import ModelKind, Precision
from wordlathe_engine.models.source import Source, SourceFile

FORMAT = 1


class NewerFormat(WordlatheError):
    """The manifest was written by a later release, so its folder is left alone."""


@dataclass(frozen=True)
class Build:
    """A folder that CTranslate2 can load."""

    folder: str
    """A name beside the manifest, or the absolute path of the user's own folder."""
    recipe: int | None
    """The converter's RECIPE_VERSION. None for a model that came in CTranslate2 format."""
    sizes: dict[str, int]
    kind: ModelKind
    context_length: int | None
    cache_bytes_per_token: int
    float16_safe: bool
    source_language: str | None = None
    target_language: str | None = None
    target_prefix: str = ""


@dataclass(frozen=True)
class Verdict:
    """What the last quality check found."""

    acceptable: bool
    summary: str
    figures: dict[str, Any]


@dataclass
class Manifest:
    source: Source
    aliases: list[str] = field(default_factory=list)
    builds: dict[Precision, Build] = field(default_factory=dict)
    auto: Precision | None = None
    note: str = ""
    quality: Verdict | None = None


def read_manifest(path: Path) -> Manifest | None:
    """None when it is missing or damaged: everything in it can be made again."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise NewerFormat(
                f"The model in {path.parent} was installed by a newer Wordlathe.",
                "Update Wordlathe, or remove the model and fetch it again.",
            )
        files = tuple(SourceFile(**file) for file in stored["source"]["files"])
        return Manifest(
            source=Source(**stored["source"] | {"files": files}),
            aliases=list(stored["aliases"]),
            builds={precision: Build(**build) for precision, build in stored["builds"].items()},
            auto=stored["auto"],
            note=stored["note"],
            quality=Verdict(**stored["quality"]) if stored["quality"] else None,
        )
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError, AttributeError):
        return None


def write_manifest(path: Path, manifest: Manifest) -> None:
    write_atomically(path, json.dumps({"format": FORMAT, **asdict(manifest)}, indent=1))
