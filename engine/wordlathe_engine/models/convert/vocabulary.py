"""The pieces of a model's vocabulary, in the order of its ids, and which of them are special."""

import json
from pathlib import Path
from typing import Any

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import read_optional_object
from wordlathe_engine.models.convert.config import FETCH_AGAIN, Config
from wordlathe_engine.text.vocabulary import read_tokenizer_settings, token_text

_SENTENCEPIECE_FILES = ("tokenizer.model", "spiece.model")


class Vocabulary:
    def __init__(self, folder: Path, config: Config, size: int) -> None:
        self._folder = folder
        self._configs = (config.values, config.section("text_config").values, self._json("generation_config"))
        self._names = read_tokenizer_settings(folder)
        self._unknown: object = None
        try:
            ordinary, added = self._read(config.text("model_type"))
            if not all(
                type(i) is int and i >= 0 and isinstance(p, str) for i, p in (ordinary | added).items()
            ):
                raise ValueError("an entry is not a piece with an id")
            highest = max(ordinary.keys() - added.keys())
        except (AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError) as error:
            raise WordlatheError(f"The tokenizer in {folder} is damaged ({error!r}).", FETCH_AGAIN) from error
        # Added tokens may lie past the end: BART's mask and Gemma 3's image token have no row.
        if highest >= size:
            raise WordlatheError(
                f"The tokenizer has {highest + 1:,} tokens but the model has only {size:,}.",
                "Check that all of its files come from the same model.",
            )
        self.pieces = _distinct(ordinary | added, size)

    def write(self, target: Path, encoder_decoder: bool, epsilon: float) -> None:
        """The vocabulary and CTranslate2's config.json."""
        end = self._special("eos_token")
        if end is None:
            raise WordlatheError("Neither the config nor the tokenizer names an end token.", FETCH_AGAIN)
        settings: dict[str, object] = {
            "bos_token": self._special("bos_token") or end,
            "eos_token": end,
            # With none, CTranslate2 appends this name to the vocabulary, as its own converter has it do.
            "unk_token": self._special("unk_token") or self._known(self._unknown) or "",
            "layer_norm_epsilon": epsilon,
        }
        if encoder_decoder:
            start = (
                self._special("decoder_start_token")
                or self._special("bos_token")
                or self._special("pad_token")
            )
            settings |= {
                "decoder_start_token": start or end,
                "add_source_bos": False,
                "add_source_eos": False,
            }
        name = "shared_vocabulary.json" if encoder_decoder else "vocabulary.json"
        (target / name).write_text(json.dumps(self.pieces), encoding="utf-8")
        (target / "config.json").write_text(json.dumps(settings, indent=2), encoding="utf-8")

    def _special(self, role: str) -> str | None:
        for config in self._configs:
            value = config.get(f"{role}_id")
            first = value[0] if isinstance(value, list) and value else value
            if type(first) is int and 0 <= first < len(self.pieces):
                return self.pieces[first]
        return self._known(token_text(self._names.get(role)))

    def _known(self, piece: object) -> str | None:
        return piece if isinstance(piece, str) and piece in self.pieces else None

    def _read(self, model_type: str) -> tuple[dict[int, str], dict[int, str]]:
        added = _by_id(self._json("added_tokens"))
        added |= {
            int(i): token_text(token) for i, token in self._names.get("added_tokens_decoder", {}).items()
        }
        if tokenizer := self._json("tokenizer"):
            model = tokenizer["model"]
            added |= {token["id"]: token["content"] for token in tokenizer.get("added_tokens") or []}
            if isinstance(model["vocab"], dict):
                self._unknown = model.get("unk_token")
                return _by_id(model["vocab"]), added
            ordinary = {index: entry[0] for index, entry in enumerate(model["vocab"])}
            self._unknown = ordinary.get(model.get("unk_id"))
            return ordinary, added
        self._unknown = "<unk>"
        ordinary = _by_id(self._json("vocab")) or self._sentencepiece()
        return ordinary, dict(enumerate(self._implied(model_type, ordinary), len(ordinary))) | added

    def _sentencepiece(self) -> dict[int, str]:
        from sentencepiece import SentencePieceProcessor

        for name in _SENTENCEPIECE_FILES:
            if (self._folder / name).is_file():
                model = SentencePieceProcessor(model_proto=(self._folder / name).read_bytes())
                return {index: model.id_to_piece(index) for index in range(model.get_piece_size())}
        raise WordlatheError(
            f"{self._folder} has no tokenizer.", "Copy the model's tokenizer.json into the folder."
        )

    def _implied(self, model_type: str, ordinary: dict[int, str]) -> list[str]:
        """Tokens that follow the vocabulary by convention, with their ids in no file."""
        if model_type == "t5" and "<extra_id_0>" not in ordinary.values():
            return [
                f"<extra_id_{index}>"
                for index in reversed(range(min(self._names.get("extra_ids", 100), 10_000)))
            ]
        if model_type == "m2m_100":
            languages = self._names.get("additional_special_tokens") or self._names.get(
                "extra_special_tokens"
            )
            return [token_text(token) for token in languages or []]
        return []

    def _json(self, stem: str) -> dict[str, Any]:
        return read_optional_object(self._folder / f"{stem}.json")


def _by_id(ids: dict[str, int]) -> dict[int, str]:
    return {index: piece for piece, index in ids.items()}


def _distinct(pieces: dict[int, str], size: int) -> list[str]:
    """CTranslate2 finds ids by piece, so a gap or a repeat gets a name of its own."""
    taken = set(pieces.values())
    result: dict[str, None] = {}
    for index in range(size):
        piece = pieces.get(index)
        if not piece or piece in result:
            piece = f"<unused_id_{index}>"
            while piece in taken:
                piece += "_"
        result[piece] = None
    return list(result)
