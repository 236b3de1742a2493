"""A model as its author published it: which of its files are needed, and where each one is."""

import json
import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import read_optional_object
from wordlathe_engine.models.model import ModelKind
from wordlathe_engine.records import Count

type Layout = Literal["safetensors", "ctranslate2", "argos"]

SHARD_INDEX = "model.safetensors.index.json"
TOKENIZERS = (
    "tokenizer.json",
    "spiece.model",
    "tokenizer.model",
    "sentencepiece.model",
    "sentencepiece.bpe.model",
    "source.spm",
)
TOKENIZER_FILES = (
    *TOKENIZERS,
    "target.spm",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "generation_config.json",
    "chat_template.jinja",
)
VOCABULARIES = tuple(
    f"{side}vocabulary.{suffix}"
    for side in ("", "shared_", "source_", "target_")
    for suffix in ("json", "txt")
)
CTRANSLATE2_FILES = ("model.bin", "config.json", "vmap.txt", *VOCABULARIES)
LARGEST_TOKENIZER_FILE = 100_000_000
_SHARD_NAME = re.compile(r"\w[\w.-]*\.safetensors")
_LARGEST_HEADER = 100_000_000


@dataclass(frozen=True)
class SourceFile:
    name: str
    size: Count
    stamp: str
    """The Hub's checksum or a local file's time of change: it differs when the content does."""
    path: str = ""
    """Where a whole copy was last seen."""

    @property
    def on_disk(self) -> bool:
        return bool(self.path) and has_size(Path(self.path), self.size)


@dataclass(frozen=True)
class ModelSource:
    name: str
    layout: Layout
    files: Annotated[tuple[SourceFile, ...], Meta(min_length=1)]
    parameters: Count
    """Where it cannot be counted (CTranslate2 format), the size of the weights in bytes."""
    config: dict[str, Any] = field(default_factory=dict)
    repository: str | None = None
    revision: str | None = None
    licence: str | None = None
    kind: ModelKind | None = None
    """Set for a model in CTranslate2 format, which has no config to describe it."""

    @property
    def on_disk(self) -> bool:
        return all(file.on_disk for file in self.files)

    @property
    def weights(self) -> list[SourceFile]:
        if self.layout == "argos":
            return list(self.files)
        return [file for file in self.files if file.name.endswith((".safetensors", ".bin"))]

    @property
    def in_place(self) -> bool:
        """Whether this is the user's own CTranslate2 folder, which is never copied."""
        return self.layout == "ctranslate2" and self.repository is None


def has_size(path: Path, size: int) -> bool:
    try:
        return path.stat().st_size == size
    except OSError:
        return False


def needed_files(name: str, present: Collection[str], read: Callable[[str], Any]) -> tuple[Layout, list[str]]:
    """Choose among the `present` files, or refuse the model. `read` gives a JSON file's content."""
    layout, wanted = weight_files(name, present, read)
    require_tokenizer(name, present)
    return layout, wanted + [file for file in TOKENIZER_FILES if file in present]


def weight_files(name: str, present: Collection[str], read: Callable[[str], Any]) -> tuple[Layout, list[str]]:
    """`needed_files`, less the tokenizer's."""
    layout: Layout = "safetensors"
    if "model.bin" in present and any(vocabulary in present for vocabulary in VOCABULARIES):
        layout, wanted = "ctranslate2", [file for file in CTRANSLATE2_FILES if file in present]
    elif not has_safetensors(present):
        raise _without_weights(name, present)
    elif "config.json" not in present:
        raise WordlatheError(f"{name} has no config.json.", "Use a complete copy of the model.")
    else:
        wanted = ["config.json"]
        if "model.safetensors" in present:
            wanted.append("model.safetensors")
        else:
            wanted += [SHARD_INDEX, *_shards(name, read(SHARD_INDEX), present)]
        if "tokenizer.json" not in present and "vocab.json" in present:
            wanted.append("vocab.json")  # Marian and M2M100 number their pieces here.
    return layout, wanted


def has_safetensors(present: Collection[str]) -> bool:
    return "model.safetensors" in present or SHARD_INDEX in present


def has_pickles(present: Collection[str]) -> bool:
    return any(
        file.startswith("pytorch_model") or file.endswith((".pt", ".pth", ".ckpt")) for file in present
    )


def require_tokenizer(name: str, present: Collection[str]) -> None:
    if not any(file in present for file in TOKENIZERS):
        raise WordlatheError(
            f"{name} has no usable tokenizer: neither tokenizer.json nor a SentencePiece model.",
            "Choose a copy that has one, or put the original model's tokenizer.json in a folder with it.",
        )


def _shards(name: str, index: Any, present: Collection[str]) -> list[str]:
    weight_map = index.get("weight_map") if isinstance(index, dict) else None
    shards = sorted(set(map(str, weight_map.values()))) if isinstance(weight_map, dict) else []
    if not shards or not all(map(_SHARD_NAME.fullmatch, shards)):
        raise WordlatheError(
            f"{SHARD_INDEX} in {name} does not list safetensors files beside it.",
            "Use another copy of the model.",
        )
    if missing := [shard for shard in shards if shard not in present]:
        raise WordlatheError(f"{name} lacks {', '.join(missing)}.", "Use a complete copy of the model.")
    return shards


def _without_weights(name: str, present: Collection[str]) -> WordlatheError:
    if "adapter_config.json" in present:
        return WordlatheError(
            f"{name} is an adapter, not a whole model.", "Choose a copy that is merged with its base model."
        )
    if any(file.endswith(".gguf") for file in present):
        return WordlatheError(
            f"{name} holds GGUF files, which CTranslate2 cannot read.", "Choose the original model instead."
        )
    if has_pickles(present):
        return WordlatheError(
            f"{name} has its weights only as PyTorch pickles, which can run code when opened.",
            "Choose a copy in safetensors or CTranslate2 format.",
        )
    if "model.bin" in present:
        return WordlatheError(
            f"{name} has a model.bin but no vocabulary file.", "Use a complete copy of the model."
        )
    return WordlatheError(
        f"{name} holds no model: there is no model.safetensors and no model.bin.",
        "Choose a model in safetensors or CTranslate2 format.",
    )


def folder_source(name: str, folder: Path) -> ModelSource:
    from wordlathe_engine.models.preconverted import inspect_folder

    present = {path.name for path in folder.iterdir() if path.is_file()}
    layout, names = needed_files(name, present, lambda file: read_optional_object(folder / file))
    files = tuple(local_file(folder / file) for file in names)
    if layout == "ctranslate2":
        kind = inspect_folder(folder).kind
        return ModelSource(name, layout, files, (folder / "model.bin").stat().st_size, kind=kind)
    parameters = sum(_count_parameters(folder / file) for file in names if file.endswith(".safetensors"))
    return ModelSource(name, layout, files, parameters, read_optional_object(folder / "config.json"))


def local_file(path: Path) -> SourceFile:
    status = path.stat()
    return SourceFile(path.name, status.st_size, str(status.st_mtime_ns), str(path))


def _count_parameters(path: Path) -> int:
    with path.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        header = stream.read(length) if length < _LARGEST_HEADER else b""
    try:
        tensors = json.loads(header)
        return sum(math.prod(map(int, tensors[key]["shape"])) for key in tensors if key != "__metadata__")
    except ValueError, TypeError, LookupError, RecursionError:
        raise WordlatheError(
            f"{path} is damaged or is not a safetensors file.",
            "Fetch or copy it again. In a Git clone, run `git lfs pull`.",
        ) from None
