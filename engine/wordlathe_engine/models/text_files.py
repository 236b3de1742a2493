"""Reading a model's tokenizers, markers and chat template from its folder, without loading any weights."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import read_optional_object
from wordlathe_engine.models.model import Model
from wordlathe_engine.text.profile import TextProfile
from wordlathe_engine.text.tokenizer import Tokenizer
from wordlathe_engine.text.vocabulary import Side, read_tokenizer_settings, read_vocabulary, token_text

_SENTENCEPIECE_FILES = ("tokenizer.model", "spiece.model", "sentencepiece.model", "sentencepiece.bpe.model")
_MOSES_CODES = "bpe.model"
_MARKER_ROLES = ("bos_token", "eos_token", "unk_token", "pad_token")


def read_profile(model: Model) -> TextProfile:
    folder = model.folder
    native, generation = (
        read_optional_object(folder / f"{name}.json") for name in ("config", "generation_config")
    )
    config = read_tokenizer_settings(folder)
    markers = {role: token_text(config.get(role) or native.get(role)) for role in _MARKER_ROLES}
    source = _read_tokenizer(model, "source", config)
    shared = not any(any(folder.glob(name)) for name in ("target.spm", "target_vocabulary.*", _MOSES_CODES))
    target = source if shared else _read_tokenizer(model, "target", config)
    _settle_frame(source, model, config, native, markers)

    def in_vocabulary(ids: object) -> list[int]:
        listed = ids if isinstance(ids, list) else [ids]
        return [token for token in listed if isinstance(token, int) and 0 <= token < len(target.pieces)]

    named_ends = [target.ids.get(piece) for piece in (markers["eos_token"], native.get("eos_token", "</s>"))]
    banned = [
        *(generation.get("bad_words_ids") or []),
        *([token] for token in generation.get("suppress_tokens") or []),
    ]
    forced = in_vocabulary([generation.get("forced_bos_token_id"), target.ids.get(model.target_prefix or "")])
    return TextProfile(
        source=source,
        target=target,
        markers=markers,
        end_ids=list(
            dict.fromkeys(in_vocabulary(generation.get("eos_token_id")) + in_vocabulary(named_ends))
        ),
        forced_start=forced if model.kind == "encoder-decoder" else [],
        never_written=[ids for ids in banned if ids and in_vocabulary(ids) == ids],
        implicit_source_tokens=bool(native.get("add_source_bos")) + bool(native.get("add_source_eos")),
        generation_config=generation,
        chat_template=_read_chat_template(folder, config),
    )


def open_tokenizer(path: Path, pieces: list[str], markers: Iterable[str]) -> Tokenizer:
    if path.suffix.lower() == ".json":
        from wordlathe_engine.text.json_tokenizer import JsonTokenizer

        return JsonTokenizer(path, pieces)
    from wordlathe_engine.text.sentencepiece_tokenizer import SentencePieceTokenizer

    return SentencePieceTokenizer(path, pieces, markers)


def _read_tokenizer(model: Model, side: Side, config: dict[str, Any]) -> Tokenizer:
    folder, names = model.folder, (f"{side}.spm", "tokenizer.json", *_SENTENCEPIECE_FILES, _MOSES_CODES)
    path = next((folder / name for name in names if (folder / name).exists()), None)
    if path is None:
        raise WordlatheError(
            f"{folder} has no tokenizer.", "Copy tokenizer.json or the SentencePiece model into that folder."
        )
    pieces = read_vocabulary(folder, side)
    try:
        if path.name == _MOSES_CODES:
            from wordlathe_engine.text.moses_tokenizer import MosesBpeTokenizer

            language = model.source_language if side == "source" else model.target_language
            return MosesBpeTokenizer(path, pieces, language or "en")
        return open_tokenizer(path, pieces, _declared_markers(config))
    except (ValueError, RuntimeError, OSError) as error:
        raise WordlatheError(
            f"The tokenizer {path} cannot be used: {error}.", "Remove the model and fetch or copy it again."
        ) from error


def _declared_markers(config: dict[str, Any]) -> list[str]:
    added = [token for token in config.get("added_tokens_decoder", {}).values() if token.get("special")]
    listed = [*added, *config.get("additional_special_tokens", []), *map(config.get, _MARKER_ROLES)]
    return [
        *filter(None, map(token_text, listed)),
        *(f"<extra_id_{n}>" for n in range(config.get("extra_ids", 0))),
    ]


def _settle_frame(
    tokenizer: Tokenizer,
    model: Model,
    config: dict[str, Any],
    native: dict[str, Any],
    markers: dict[str, str],
) -> None:
    """A SentencePiece file does not say which markers frame an input, and CTranslate2 may add them itself."""
    bos, eos = (
        [tokenizer.ids[markers[role]]] if markers[role] in tokenizer.ids else [] for role in _MARKER_ROLES[:2]
    )
    is_decoder = model.kind == "decoder"
    if not (model.folder / "tokenizer.json").exists():
        # Without a tokenizer_config.json the model is not from Hugging Face, and its own config decides.
        tokenizer.opening = bos if config.get("add_bos_token", is_decoder) else []
        tokenizer.closing = eos if config.get("add_eos_token", bool(config)) else []
    if native.get("add_source_bos"):
        tokenizer.opening = []
    if native.get("add_source_eos") or is_decoder:
        tokenizer.closing = []


def _read_chat_template(folder: Path, config: dict[str, Any]) -> str | None:
    if (path := folder / "chat_template.jinja").exists():
        return path.read_text(encoding="utf-8-sig", errors="replace")
    template = config.get("chat_template")
    if isinstance(template, list):
        template = next((entry.get("template") for entry in template if entry.get("name") == "default"), None)
    return template if isinstance(template, str) else None
