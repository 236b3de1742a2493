"""Finding a tokenizer by a model's name or a path, without loading or fetching any weights."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wordlathe_engine import paths
from wordlathe_engine.errors import UsageError, WordlatheError
from wordlathe_engine.files import read_optional_object
from wordlathe_engine.inspection.lexicon import Lexicon
from wordlathe_engine.inspection.tokenizer_files import JsonFile, SentencePieceFile, TokenizerFile
from wordlathe_engine.models import hub
from wordlathe_engine.models.library import Library
from wordlathe_engine.models.library_entry import LibraryEntry
from wordlathe_engine.models.model import Model
from wordlathe_engine.models.preconverted import inspect_folder
from wordlathe_engine.models.reference import ARGOS_SUFFIX, HubReference, parse_reference
from wordlathe_engine.models.source import (
    LARGEST_TOKENIZER_FILE,
    TOKENIZERS,
    VOCABULARIES,
    require_tokenizer,
)
from wordlathe_engine.models.text_files import open_tokenizer, read_profile
from wordlathe_engine.progress import Cancel, Work
from wordlathe_engine.text.profile import TextProfile
from wordlathe_engine.text.tokenizer import Tokenizer
from wordlathe_engine.text.vocabulary import read_tokenizer_settings, read_vocabulary, token_text


def open_lexicon(reference: str, library: Library, cancel: Cancel | None = None) -> Work[Lexicon]:
    """`reference` is anything that names a model, or a tokenizer.json or SentencePiece file."""
    parsed = parse_reference(reference)
    for installed in library.installed():
        if isinstance(parsed, HubReference) and installed.name.casefold() == parsed.name.casefold():
            model = yield from library.prepare(installed.name, installed.precisions[0], cancel=cancel)
            return model_lexicon(model)
    if isinstance(parsed, HubReference):
        folder = LibraryEntry.for_name(paths.ensure_home() / "tokenizers", parsed.name).folder
        if not folder.exists():
            yield from hub.fetch_tokenizer(parsed, folder, cancel or Cancel())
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
        return Lexicon(str(path), open_tokenizer(path, file.pieces, ()), [file], {})


def model_lexicon(model: Model, profile: TextProfile | None = None) -> Lexicon:
    """The tokenizer of the model's input. Pass the `profile` of a loaded model, to save reading it again."""
    profile = profile or read_profile(model)
    with _explained(model.folder):
        files, roles = (
            list(map(_read_file, _files_in(model.folder))),
            _roles(read_tokenizer_settings(model.folder)),
        )
        # The profile's markers come last, since CTranslate2's config names a BOS even where there is none.
        if isinstance(files[-1], JsonFile) and "eos" not in roles:
            roles = _roles(profile.markers)
        return Lexicon(model.name, profile.source, files, roles)


def _folder_lexicon(name: str, folder: Path) -> Lexicon:
    """A model's folder as it is before conversion."""
    require_tokenizer(name, [path.name for path in folder.iterdir()])
    config, found = read_tokenizer_settings(folder), _files_in(folder)
    with _explained(found[0]):
        roles = _roles(config)
        files = list(map(_read_file, found))
        pieces = files[0].pieces
        if isinstance(files[0], SentencePieceFile):
            pieces = _own_numbering(folder) or pieces
        tokenizer = open_tokenizer(found[0], pieces, roles.values())
        if isinstance(files[0], SentencePieceFile) and config:
            _frame(tokenizer, config, files[0].roles | roles)
        return Lexicon(name, tokenizer, files, roles)


def _roles(config: dict[str, Any]) -> dict[str, str]:
    named = {role: config.get(f"{role}_token") for role in ("unk", "bos", "eos", "pad")}
    return {role: token_text(token) for role, token in named.items() if token}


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
    if not found or found[0].name == "bpe.model":
        raise UsageError(
            "This model splits words with Moses rules and a bpe.model, which Inspect cannot show.",
            "Choose another model.",
        )
    return found[:2] if found[0].suffix == ".json" else found[:1]


def _read_file(path: Path) -> TokenizerFile:
    if path.stat().st_size > LARGEST_TOKENIZER_FILE:
        raise UsageError(
            f"{path} is larger than {LARGEST_TOKENIZER_FILE // 10**6} MB, so it is no tokenizer.",
            "Choose another file.",
        )
    return JsonFile(path) if path.suffix.lower() == ".json" else SentencePieceFile(path)


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError, OSError, LookupError, TypeError) as error:
        raise WordlatheError(
            f"{path} cannot be read as a tokenizer: {str(error).strip().rstrip('.')[:200]}.",
            "Choose an unedited tokenizer.json or SentencePiece model.",
        ) from error
