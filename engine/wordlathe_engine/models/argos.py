"""Argos Translate packages: a zip of a CTranslate2 model, its tokenizer and metadata.json."""

import contextlib
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.sizes import format_bytes
from wordlathe_engine.models.source import (
    CTRANSLATE2_FILES,
    ModelSource,
    local_file,
    require_tokenizer,
    weight_files,
)
from wordlathe_engine.models.variables import HEAD_BYTES, kind_from_head
from wordlathe_engine.progress import Progress, Report

LARGEST_WEIGHTS = 8_000_000_000
LARGEST_OTHER_FILE = 100_000_000
_CHUNK = 4 << 20


def package_source(package: Path) -> ModelSource:
    with _opened(package) as (archive, members):
        with archive.open(members["model.bin"]) as weights:
            kind = kind_from_head(str(package), weights.read(HEAD_BYTES))
        return ModelSource(
            str(package), "argos", (local_file(package),), members["model.bin"].file_size, kind=kind
        )


def unpack(package: Path, target: Path, report: Report) -> None:
    """Files are written under names of our own, so no name in the archive can lead outside `target`."""
    with _opened(package) as (archive, members):
        done, total = 0, sum(member.file_size for member in members.values())
        for name, member in members.items():
            # zipfile stops at the declared size and checks the CRC, so a member cannot outgrow its limit.
            with archive.open(member) as packed, (target / name).open("wb") as unpacked:
                while chunk := packed.read(_CHUNK):
                    done += unpacked.write(chunk)
                    report(Progress("Unpacking", done, total, "bytes"))


@contextlib.contextmanager
def _opened(package: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]]:
    try:
        with zipfile.ZipFile(package) as archive:
            yield archive, _members(package, archive)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError) as error:
        raise WordlatheError(
            f"{package} is damaged or is not an Argos package.", "Download it again."
        ) from error
    except OSError as error:
        raise WordlatheError(
            f"Cannot unpack {package}: {error.strerror or error}.",
            "Check that the file is readable and that the disk has room.",
        ) from error


def _members(package: Path, archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    packed = {member.filename.replace("\\", "/"): member for member in archive.infolist()}
    roots = [
        name.removesuffix("model/model.bin") for name in packed if f"/{name}".endswith("/model/model.bin")
    ]
    if len(roots) != 1:
        raise WordlatheError(
            f"{package} holds {len(roots) or 'no'} translation models; an Argos package holds one.",
            "Choose a package from the Argos Translate index.",
        )
    places = {name: f"{roots[0]}model/{name}" for name in CTRANSLATE2_FILES}
    places |= {name: f"{roots[0]}{name}" for name in ("sentencepiece.model", "bpe.model", "metadata.json")}
    members = {name: packed[place] for name, place in places.items() if place in packed}
    weight_files(str(package), members, lambda _: None)
    if "bpe.model" not in members:
        require_tokenizer(str(package), members)
    for name, member in members.items():
        limit = LARGEST_WEIGHTS if name == "model.bin" else LARGEST_OTHER_FILE
        if member.file_size > limit:
            raise WordlatheError(
                f"{name} in {package} unpacks to {format_bytes(member.file_size)}; "
                f"the limit is {format_bytes(limit)}.",
                "If you trust the package, unpack its model and tokenizer into one folder and give that.",
            )
    return members
