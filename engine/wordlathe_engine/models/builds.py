"""Filling a new folder with a model that CTranslate2 can load."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from wordlathe_engine import records
from wordlathe_engine.child import run_in_child
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.files import read_optional_object
from wordlathe_engine.models import convert
from wordlathe_engine.models.library_entry import LibraryEntry
from wordlathe_engine.models.manifest import Build
from wordlathe_engine.models.model import Precision
from wordlathe_engine.models.preconverted import inspect_folder
from wordlathe_engine.models.source import TOKENIZER_FILES, ModelSource, SourceFile
from wordlathe_engine.progress import Cancel, Progress, Work

# What transformers reads from config.json when a model has no generation_config.json.
GENERATION_KEYS = (
    *("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id"),
    *("forced_bos_token_id", "forced_eos_token_id", "bad_words_ids", "suppress_tokens"),
    *("max_length", "min_length", "max_new_tokens", "min_new_tokens"),
    *("do_sample", "temperature", "top_k", "top_p"),
    *("num_beams", "length_penalty", "early_stopping", "repetition_penalty", "no_repeat_ngram_size"),
)
_CHUNK = 16 << 20


@dataclass(frozen=True)
class _Package:
    """What is used of an Argos package's metadata.json."""

    from_code: str | None = None
    to_code: str | None = None
    target_prefix: str | None = None


def convert_checkpoint(
    entry: LibraryEntry, source: ModelSource, precision: Precision, cancel: Cancel
) -> Work[Build]:
    architecture = convert.describe(source.config)
    yield Progress("Converting")
    checkpoint = yield from _as_one_folder(entry, source, cancel)
    folder = entry.new_build_folder()
    yield from run_in_child(convert.convert, checkpoint, folder, precision, cancel=cancel)
    for file in source.files:
        if file.name in (*TOKENIZER_FILES, "vocab.json"):
            shutil.copyfile(file.path, folder / file.name)
    defaults = {key: source.config[key] for key in GENERATION_KEYS if source.config.get(key) is not None}
    if defaults and not (folder / "generation_config.json").exists():
        (folder / "generation_config.json").write_text(json.dumps(defaults, indent=1))
    return Build(
        folder.name,
        convert.RECIPE_VERSION,
        _seal(folder),
        architecture.kind,
        architecture.context_length,
        architecture.cache_bytes_per_token,
        architecture.float16_safe,
    )


def adopt_preconverted(
    entry: LibraryEntry, source: ModelSource, cancel: Cancel
) -> Work[tuple[Precision, Build]]:
    if source.in_place:
        folder, sizes = Path(source.name), {file.name: file.size for file in source.files}
    else:
        folder = entry.new_build_folder()
        if source.layout == "argos":
            from wordlathe_engine.models.argos import unpack

            yield from run_in_child(unpack, Path(source.name), folder, cancel=cancel)
        else:  # No symbolic links: the build must outlive the user's cache.
            yield from _place(source.files, folder, cancel, symbolic=False)
        sizes = _seal(folder)
    model = inspect_folder(folder)
    metadata = read_optional_object(folder / "metadata.json") if source.layout == "argos" else {}
    package = records.convert(metadata, _Package, f"metadata.json in {source.name}", "Download it again.")
    return model.precision, Build(
        str(folder) if source.in_place else folder.name,
        None,
        sizes,
        model.kind,
        model.context_length,
        model.cache_bytes_per_token,
        model.float16_safe,
        package.from_code,
        package.to_code,
        package.target_prefix or "",
    )


def _as_one_folder(entry: LibraryEntry, source: ModelSource, cancel: Cancel) -> Work[Path]:
    first = Path(source.files[0].path).parent
    if all(Path(file.path) == first / file.name for file in source.files):
        return first
    folder = entry.new_build_folder()  # No manifest names it, so the next sweep takes it.
    yield from _place(source.files, folder, cancel, symbolic=True)
    return folder


def _place(files: Iterable[SourceFile], folder: Path, cancel: Cancel, *, symbolic: bool) -> Work[None]:
    """Link each file into `folder`, or copy it where the file system has no links."""
    for file in files:
        original, target = Path(file.path).resolve(), folder / file.name
        for link in (target.symlink_to, target.hardlink_to) if symbolic else (target.hardlink_to,):
            with contextlib.suppress(OSError, NotImplementedError):
                link(original)
                if target.exists():  # Wine reports success without making the link.
                    break
        else:
            with original.open("rb") as reading, target.open("wb") as writing:
                while chunk := reading.read(_CHUNK):
                    if cancel.is_set():
                        raise Cancelled
                    writing.write(chunk)
                    yield Progress("Copying", writing.tell(), file.size, "bytes")


def _seal(folder: Path) -> dict[str, int]:
    """Get every file onto the disk before a manifest promises it, and return their sizes."""
    sizes = {}
    for path in sorted(folder.iterdir()):
        # Windows flushes only what is open for writing. A read-only file is a link to one stored long ago.
        with contextlib.suppress(PermissionError), path.open("r+b") as stream:
            os.fsync(stream.fileno())
        sizes[path.name] = path.stat().st_size
    return sizes
