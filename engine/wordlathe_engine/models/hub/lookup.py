"""Asking the Hub what a model consists of, and searching it. Imported in child processes only."""

import contextlib
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from huggingface_hub import ModelInfo, constants, get_hf_file_metadata, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.file_download import repo_folder_name

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.convert import fallback
from wordlathe_engine.models.convert.config import Config
from wordlathe_engine.models.convert.families import READERS
from wordlathe_engine.models.hub.answers import Hit, HubError, not_here
from wordlathe_engine.models.hub.client import TIMEOUT_S, api, explained, persist, read_start
from wordlathe_engine.models.reference import HubReference
from wordlathe_engine.models.source import (
    ModelSource,
    SourceFile,
    folder_source,
    has_pickles,
    has_safetensors,
    needed_files,
)
from wordlathe_engine.models.variables import HEAD_BYTES, kind_from_head
from wordlathe_engine.progress import Report

CHECKSUM = re.compile(r"[0-9a-f]{64}|[0-9a-f]{40}")
_LARGEST_JSON = 50_000_000
_TEXT_TASKS = (None, "text-generation", "text2text-generation", "translation", "summarization")


def cache_folder(repository: str) -> Path:
    """The model's place in the user's Hugging Face cache, which is read and never written."""
    return Path(constants.HF_HUB_CACHE) / repo_folder_name(repo_id=repository, repo_type="model")


def cached_snapshot(reference: HubReference) -> Path:
    """It may not exist. Raises OSError when the cache does not know the revision."""
    cache, revision = cache_folder(reference.repository), reference.revision or "main"
    commit = revision if CHECKSUM.fullmatch(revision) else (cache / "refs" / revision).read_text().strip()
    return cache / "snapshots" / commit


def look_up(reference: HubReference, fetch: bool, report: Report) -> ModelSource:
    try:
        if not fetch:
            raise not_here(reference.name)
        with explained(reference.name):
            return persist(lambda: _from_hub(reference), report)
    except HubError:
        if cached := _from_cache(reference):
            return cached
        raise


def _from_cache(reference: HubReference) -> ModelSource | None:
    try:
        source = folder_source(reference.name, snapshot := cached_snapshot(reference))
    except OSError, ValueError, WordlatheError:
        return None
    # Where the cache uses links, each one points at a file named by its checksum.
    stamps = (
        Path(file.path).readlink().name if Path(file.path).is_symlink() else "" for file in source.files
    )
    files = tuple(replace(file, stamp=stamp) for file, stamp in zip(source.files, stamps, strict=True))
    return replace(source, files=files, repository=reference.repository, revision=snapshot.name)


def _from_hub(reference: HubReference) -> ModelSource:
    info = _info(reference.repository, reference.revision)
    if not reference.revision and not has_safetensors(_names(info)) and has_pickles(_names(info)):
        info = _converted_by_the_hub(info) or info
    name, commit = replace(reference, repository=info.id).name, info.sha or ""
    if not CHECKSUM.fullmatch(commit):
        raise ValueError("no commit")

    def read_object(file: str) -> dict[str, Any]:
        try:
            content = json.loads(read_start(info.id, commit, file, _LARGEST_JSON))
        except json.JSONDecodeError, UnicodeDecodeError, RecursionError:
            content = None
        if not isinstance(content, dict):
            raise WordlatheError(f"{file} in {name} is damaged.", "Try again, or choose another model.")
        return content

    layout, names = needed_files(name, _names(info), read_object)
    files = tuple(_describe_file(info, commit, file) for file in names)
    weights = sum(file.size for file in files if file.name.endswith((".safetensors", ".bin")))
    source = ModelSource(
        name, layout, files, weights, repository=info.id, revision=commit, licence=_licence(info)
    )
    if layout == "ctranslate2":
        return replace(
            source, kind=kind_from_head(name, read_start(info.id, commit, "model.bin", HEAD_BYTES))
        )
    config = read_object("config.json")
    width = 2 if "16" in str(config.get("dtype") or config.get("torch_dtype")) else 4
    return replace(source, config=config, parameters=_parameters(info) or weights // width)


def _info(repository: str, revision: str | None) -> ModelInfo:
    return api().model_info(repository, revision=revision, files_metadata=True, timeout=TIMEOUT_S)


def _converted_by_the_hub(info: ModelInfo) -> ModelInfo | None:
    """Many older models have safetensors only in a pull request from Hugging Face's own converter."""
    try:
        for request in api().get_repo_discussions(
            info.id, author="SFconvertbot", discussion_type="pull_request"
        ):
            if request.author == "SFconvertbot" and request.git_reference:
                converted = _info(info.id, request.git_reference)
                if has_safetensors(_names(converted)) and _contents(info) <= _contents(converted):
                    return converted
    except HfHubHTTPError as error:
        if error.response.status_code not in (401, 403, 404):  # Mirrors have no pull requests.
            raise
    return None


def _contents(info: ModelInfo) -> set[tuple[str, str | None]]:
    """Equal for two revisions whose weights, settings and tokenizer are the same."""
    suffixes = (".bin", ".json", ".model", ".spm")
    return {
        (file.rfilename, file.blob_id) for file in info.siblings or () if file.rfilename.endswith(suffixes)
    }


def _names(info: ModelInfo) -> set[str]:
    return {file.rfilename for file in info.siblings or ()}


def _describe_file(info: ModelInfo, commit: str, name: str) -> SourceFile:
    listed = next(file for file in info.siblings or () if file.rfilename == name)
    size, checksum = listed.size, listed.lfs.sha256 if listed.lfs else listed.blob_id
    if size is None or not CHECKSUM.fullmatch(checksum or ""):  # Mirrors list names alone.
        head = get_hf_file_metadata(hf_hub_url(info.id, name, revision=commit), timeout=TIMEOUT_S)
        size, checksum = head.size, head.etag
    if size is None:
        raise ValueError("no size")
    return SourceFile(name, size, checksum or "")


def _parameters(info: ModelInfo) -> int | None:
    return info.safetensors.total if info.safetensors else None


def _licence(info: ModelInfo) -> str | None:
    tagged = (tag.removeprefix("license:") for tag in info.tags or () if tag.startswith("license:"))
    stated = next(tagged, None) or (info.card_data.get("license") if info.card_data else None)
    return str(stated) if stated else None


def search(query: str, limit: int, report: Report) -> list[Hit]:
    def ask() -> list[ModelInfo]:
        # Most of the Hub is other tasks and formats, so ask for more than will be shown.
        expand: Any = ["config", "downloads", "gated", "pipeline_tag", "safetensors", "tags"]
        return list(api().list_models(search=query, sort="downloads", limit=5 * limit, expand=expand))

    try:
        with explained("the list of models"):
            found = persist(ask, report)
    except HubError as error:
        raise HubError(
            f"Search is unavailable: {error.cause}", "Choose a model from the catalogue, or give its id."
        ) from None
    hits = [_hit(info) for info in found if info.pipeline_tag in _TEXT_TASKS]
    return sorted(hits, key=lambda hit: bool(hit.problem))[:limit]


def _hit(info: ModelInfo) -> Hit:
    tags, problem = info.tags or [], ""
    model_type = (info.config or {}).get("model_type")
    if "ctranslate2" not in tags:
        if "gguf" in tags and "safetensors" not in tags:
            problem = "GGUF only"
        elif {"gptq", "awq", "bitsandbytes", "mlx"} & set(tags):
            problem = "quantized for another program"
        elif not _is_supported(str(model_type)):
            problem = f"unsupported architecture: {model_type or 'unknown'}"
    return Hit(
        info.id,
        info.pipeline_tag,
        _parameters(info),
        _licence(info),
        info.downloads or 0,
        bool(info.gated),
        problem,
    )


def _is_supported(model_type: str) -> bool:
    with contextlib.suppress(WordlatheError):
        return model_type in READERS or bool(fallback.kind_of(Config({"model_type": model_type})))
    return False
