"""Finding a tokenizer by a model's name or a path, without loading or fetching any weights."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wordlathe_engine import paths
from wordlathe_engine.child import run_in_child
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.files import read_optional_object
from wordlathe_engine.inspection.lexicon import Lexicon
from wordlathe_engine.inspection.tokenizer_files import JsonFile, SentencePieceFile, TokenizerFile
from wordlathe_engine.models.library import Library
from wordlathe_engine.models.model import Model
from wordlathe_engine.models.ready_made import inspect_folder
from wordlathe_engine.models.reference import ARGOS_SUFFIX, HubReference, parse_reference
from wordlathe_engine.models.shelf import Shelf
from wordlathe_engine.models.source import TOKENIZER_FILES, TOKENIZERS, VOCABULARIES, require_tokenizer
from wordlathe_engine.progress import Cancel, Progress, Report, Work
from wordlathe_engine.text.profile import TextProfile, read_profile
from wordlathe_engine.text.tokenizer import Tokenizer
from wordlathe_engine.text.vocabulary import read_vocabulary

LARGEST_FILE = 100_000_000
_FETCHED = (*TOKENIZER_FILES, *VOCABULARIES, "vocab.json")
_QUIET = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_DEBUG": "0", "HF_HUB_VERBOSITY": "error"}


def open_lexicon(reference: str, library: Library, cancel: Cancel | None = None) -> Work[Lexicon]:
    """`reference` is anything that names a model, or a tokenizer.json or SentencePiece file."""
    parsed = parse_reference(reference)
    for installed in library.installed():
        if isinstance(parsed, HubReference) and installed.name.casefold() == parsed.name.casefold():
            model = yield from library.prepare(installed.name, installed.precisions[0], cancel=cancel)
            return model_lexicon(model)
    if isinstance(parsed, HubReference):
        folder = Shelf.for_name(paths.ensure_home() / "tokenizers", parsed.name).folder
        if not folder.exists():
            yield Progress("Fetching the tokenizer")
            yield from run_in_child(_fetch, parsed, folder, cancel=cancel or Cancel(), environment=_QUIET)
        return _folder_lexicon(parsed.name, folder)
    path = parsed.path
    if not path.exists():
        raise WordlatheError(
            f"There is no folder or file {path}.",
            "Check the path, or give a Hugging Face id such as owner/name.",
        )
    if path.suffix.lower() == ARGOS_SUFFIX:
        return model_lexicon((yield from library.prepare(str(path), cancel=cancel)))
    if (path / "model.bin").exists():
        return model_lexicon(inspect_folder(path))
    if path.is_dir():
        return _folder_lexicon(str(path), path)
    with _explained(path):
        file = _read_file(path)
        return Lexicon(str(path), _tokenizer(path, file.pieces, {}), [file], {})


def model_lexicon(model: Model, profile: TextProfile | None = None) -> Lexicon:
    """The tokenizer of the model's input. Pass the `profile` of a loaded model, to save reading it again."""
    profile = profile or read_profile(model)
    with _explained(model.folder):
        files, roles = list(map(_read_file, _files_in(model.folder))), _roles(_config(model.folder))
        # The profile's markers come last, since CTranslate2's config names a BOS even where there is none.
        if isinstance(files[-1], JsonFile) and "eos" not in roles:
            roles = _roles(profile.markers)
        return Lexicon(model.name, profile.source, files, roles)


def _folder_lexicon(name: str, folder: Path) -> Lexicon:
    """A model's folder as it is before conversion."""
    require_tokenizer(name, [path.name for path in folder.iterdir()])
    config, found = _config(folder), _files_in(folder)
    with _explained(found[0]):
        roles = _roles(config)
        files = list(map(_read_file, found))
        pieces = files[0].pieces
        if isinstance(files[0], SentencePieceFile):
            pieces = _own_numbering(folder) or pieces
        tokenizer = _tokenizer(found[0], pieces, roles)
        if isinstance(files[0], SentencePieceFile) and config:
            _frame(tokenizer, config, files[0].roles | roles)
        return Lexicon(name, tokenizer, files, roles)


def _config(folder: Path) -> dict[str, Any]:
    files = (
        read_optional_object(folder / f"{name}.json") for name in ("special_tokens_map", "tokenizer_config")
    )
    return {key: value for file in files for key, value in file.items() if value is not None}


def _roles(config: dict[str, Any]) -> dict[str, str]:
    named = {role: config.get(f"{role}_token") for role in ("unk", "bos", "eos", "pad")}
    return {
        role: token if isinstance(token, str) else token["content"] for role, token in named.items() if token
    }


def _own_numbering(folder: Path) -> list[str]:
    """Translation models number SentencePiece's pieces in a file of their own."""
    if any((folder / name).exists() for name in VOCABULARIES):
        return read_vocabulary(folder, "source")
    ids = read_optional_object(folder / "vocab.json")
    return sorted(ids, key=ids.__getitem__)


def _frame(tokenizer: Tokenizer, config: dict[str, Any], roles: dict[str, str]) -> None:
    is_decoder = "add_bos_token" in config
    for side, role, default in (("opening", "bos", False), ("closing", "eos", not is_decoder)):
        if config.get(f"add_{role}_token", default) and roles.get(role) in tokenizer.ids:
            setattr(tokenizer, side, [tokenizer.ids[roles[role]]])


def _files_in(folder: Path) -> list[Path]:
    """The file that encodes, and after it the SentencePiece model that a tokenizer.json was made from."""
    found = [folder / name for name in ("source.spm", *TOKENIZERS) if (folder / name).is_file()]
    return found[:2] if found[0].suffix == ".json" else found[:1]


def _read_file(path: Path) -> TokenizerFile:
    if path.stat().st_size > LARGEST_FILE:
        raise UsageError(
            f"{path} is larger than {LARGEST_FILE // 10**6} MB, so it is no tokenizer.",
            "Choose another file.",
        )
    return JsonFile(path) if path.suffix.lower() == ".json" else SentencePieceFile(path)


def _tokenizer(path: Path, pieces: list[str], roles: dict[str, str]) -> Tokenizer:
    if path.suffix.lower() == ".json":
        from wordlathe_engine.text.json_tokenizer import JsonTokenizer

        return JsonTokenizer(path, pieces)
    from wordlathe_engine.text.sentencepiece_tokenizer import SentencePieceTokenizer

    return SentencePieceTokenizer(path, pieces, roles.values())


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError, OSError, LookupError, TypeError) as error:
        raise WordlatheError(
            f"{path} cannot be read as a tokenizer: {str(error).strip().rstrip('.')[:200]}.",
            "Choose an unedited tokenizer.json or SentencePiece model.",
        ) from error


def _fetch(reference: HubReference, folder: Path, report: Report) -> None:
    """Runs in a child process. The folder appears only when it is whole."""
    from wordlathe_engine.models.hub import HubError
    from wordlathe_engine.models.hub_client import explained, persist

    try:
        with explained(reference.name):
            files = persist(lambda: _from_hub(reference), report)
    except HubError:
        if not (files := _from_cache(reference)):
            raise
    require_tokenizer(reference.name, files)
    folder.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (whole := Path(scratch, "whole")).mkdir()
        for name, content in files.items():
            (whole / name).write_bytes(content)
        if not folder.exists():  # Another process may have been quicker.
            whole.rename(folder)


def _from_hub(reference: HubReference) -> dict[str, bytes]:
    from wordlathe_engine.models.hub_client import TIMEOUT_S, api, open_file

    info = api().model_info(reference.repository, revision=reference.revision, timeout=TIMEOUT_S)
    files = {}
    for name in {file.rfilename for file in info.siblings or ()}.intersection(_FETCHED):
        content = bytearray()
        with open_file(info.id, str(info.sha), name) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > LARGEST_FILE:
                    raise WordlatheError(f"{name} of {reference.name} is too large to be a tokenizer's.")
        files[name] = bytes(content)
    return files


def _from_cache(reference: HubReference) -> dict[str, bytes]:
    from wordlathe_engine.models.hub_lookup import cache_folder

    cache, revision = cache_folder(reference.repository), reference.revision or "main"
    with contextlib.suppress(OSError):
        revision = (cache / "refs" / revision).read_text().strip()
    copies = (cache / "snapshots" / revision / name for name in _FETCHED)
    return {path.name: path.read_bytes() for path in copies if path.is_file()}
