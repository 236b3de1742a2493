"""What a SentencePiece model and a tokenizer.json say about themselves, beyond how to encode."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from wordlathe_engine.inspection.merges import MergeStep, merge_steps, trace_sentencepiece

type Kind = Literal["normal", "control", "user-defined", "byte", "unknown", "unused"]
_KINDS: dict[int, Kind] = {1: "normal", 2: "unknown", 3: "control", 4: "user-defined", 5: "unused", 6: "byte"}
_ALGORITHMS = {1: "unigram", 2: "BPE", 3: "word", 4: "character"}
_LONGEST_RUN = 24  # Pieces merged again together, since merging takes quadratic time.


class TokenizerFile(ABC):
    algorithm: str
    rule: str
    """The normalizer's name."""
    pieces: list[str]
    kinds: dict[str, Kind]
    scores: dict[str, float]
    roles: dict[str, str]
    """The pieces that the file names as unk, bos, eos and pad."""
    can_merge = False

    @property
    def can_sample(self) -> bool:
        return self.can_merge or self.algorithm == "unigram"

    @abstractmethod
    def normalize(self, text: str) -> str: ...

    @abstractmethod
    def sample(self, pieces: list[str], strength: float) -> list[str]:
        """Other pieces that spell the same as these ordinary ones. `strength` is the dropout, or alpha."""

    @abstractmethod
    def trace(self, word: str, pieces: list[str]) -> list[MergeStep]:
        """`pieces` is the word's real encoding."""


class SentencePieceFile(TokenizerFile):
    def __init__(self, path: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        content = path.read_bytes()
        self._processor = processor = SentencePieceProcessor(model_proto=content)
        self._model = model = _proto().FromString(content)
        self.algorithm = _ALGORITHMS[model.trainer_spec.model_type]
        self.can_merge = self.algorithm == "BPE"
        self.rule = model.normalizer_spec.name or "identity"
        self.pieces = [entry.piece for entry in model.pieces]
        self.kinds = {entry.piece: _KINDS[entry.type] for entry in model.pieces}
        self.scores = {entry.piece: entry.score for entry in model.pieces}
        ids = {role: getattr(processor, f"{role}_id")() for role in ("unk", "bos", "eos", "pad")}
        self.roles = {role: self.pieces[token] for role, token in ids.items() if token >= 0}

    def normalize(self, text: str) -> str:
        return str(self._processor.normalize(text))

    def sample(self, pieces: list[str], strength: float) -> list[str]:
        return _sample(self._sampler, pieces, strength)

    def trace(self, word: str, pieces: list[str]) -> list[MergeStep]:
        user_defined = [piece for piece, kind in self.kinds.items() if kind == "user-defined"]
        return trace_sentencepiece(self._processor, user_defined, word)

    @cached_property
    def _sampler(self) -> Any:
        return _without_normalizer(self._model)


class JsonFile(TokenizerFile):
    def __init__(self, path: Path) -> None:
        import tokenizers

        self._editable = editable = tokenizers.Tokenizer.from_file(path)
        # The library's own output, since files come in several versions of the format.
        content = json.loads(editable.to_str())
        model, added = content["model"], content["added_tokens"]
        self.algorithm = model["type"].replace("Unigram", "unigram")
        self.can_merge = self.algorithm == "BPE" and not (
            model.get("continuing_subword_prefix") or model.get("end_of_word_suffix")
        )
        self.rule = " + ".join(_normalizer_names(content.get("normalizer"))) or "none"
        pairs = [
            tuple(pair.split(" ") if isinstance(pair, str) else pair) for pair in model.get("merges", ())
        ]
        self._ranks = {pair: float(-rank) for rank, pair in enumerate(pairs)}
        if isinstance(vocabulary := model["vocab"], dict):
            by_id = {token: piece for piece, token in vocabulary.items()}
            self.scores = {"".join(pair): score for pair, score in reversed(self._ranks.items())}
        else:
            by_id = {token: piece for token, (piece, _) in enumerate(vocabulary)}
            self.scores = dict(vocabulary)
        self.kinds = dict.fromkeys(by_id.values(), "normal")
        unknown = model.get("unk_token") or by_id.get(model.get("unk_id"))
        for token in added:
            by_id[token["id"]] = token["content"]
            self.kinds[token["content"]] = "control" if token["special"] else "user-defined"
        if max(by_id) > 2 * len(by_id) + 100_000:
            raise ValueError("most of its ids have no piece")
        self.pieces = [by_id.get(token, f"<unused_id_{token}>") for token in range(max(by_id) + 1)]
        self.roles = {"unk": unknown} if unknown and unknown in self.kinds else {}
        self.kinds |= dict.fromkeys(self.roles.values(), "unknown")

    def normalize(self, text: str) -> str:
        return bytes(self._speller.encode(text).ids).decode()

    def sample(self, pieces: list[str], strength: float) -> list[str]:
        if not self.can_merge:
            return _sample(self._sampler, pieces, strength)
        # The library has no dropout yet, so each word's merges are made again here.
        sampled: list[str] = []
        for word in _words(pieces):
            steps = list(merge_steps(list(word), self._rank, strength))
            sampled += steps[-1].symbols if steps else word
        return sampled

    def trace(self, word: str, pieces: list[str]) -> list[MergeStep]:
        # The pre-tokenizer's cuts cannot be asked for, so keep to merges inside the real pieces.
        symbols = [
            (at, symbol)
            for at, piece in enumerate(pieces)
            for symbol in (piece if self._is_merged(piece) else [piece])
        ]
        groups = [[symbol for _, symbol in group] for _, group in groupby(symbols, lambda pair: pair[0])]
        pending = [list(merge_steps(group, self._rank)) for group in groups]
        steps = [MergeStep([symbol for _, symbol in symbols], "The word's smallest pieces")]
        while waiting := [at for at, queue in enumerate(pending) if queue]:
            at = max(waiting, key=lambda at: self.scores[_made(pending[at][0])])
            step = pending[at].pop(0)
            groups[at], place = step.symbols, sum(map(len, groups[:at])) + step.changed.start
            joined = [symbol for group in groups for symbol in group]
            steps.append(MergeStep(joined, step.explanation, range(place, place + 1)))
        if steps[-1].symbols != pieces:
            steps.append(MergeStep(pieces, "A word that is in the vocabulary is taken whole"))
        return steps

    def _is_merged(self, piece: str) -> bool:
        return self.kinds.get(piece) == "normal" and piece in self.scores

    def _rank(self, left: str, right: str) -> float | None:
        return self._ranks.get((left, right))

    @cached_property
    def _speller(self) -> Any:
        """This normalizer in front of a model whose ids are plain bytes, as it cannot be run on its own."""
        import tokenizers

        vocabulary = {f"<0x{byte:02X}>": byte for byte in range(256)}
        speller = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], byte_fallback=True))
        speller.normalizer, speller.piece_normalizer = (
            self._editable.normalizer,
            self._editable.piece_normalizer,
        )
        return speller.compile()

    @cached_property
    def _sampler(self) -> Any:
        """The same unigram model as SentencePiece's, which can sample from it."""
        model = _proto()()
        model.pieces.add(piece="<unknown piece>", type=2)
        for piece, score in self.scores.items():
            if piece and "\0" not in piece and self.kinds[piece] == "normal":
                model.pieces.add(piece=piece, score=score)
        return _without_normalizer(model)


def _proto() -> Any:
    from sentencepiece import sentencepiece_model_pb2

    return sentencepiece_model_pb2.ModelProto


def _without_normalizer(model: Any) -> Any:
    """A processor for text that is normalized already."""
    from sentencepiece import SentencePieceProcessor

    spec = model.normalizer_spec
    spec.Clear()
    spec.add_dummy_prefix = spec.remove_extra_whitespaces = False
    return SentencePieceProcessor(model_proto=model.SerializeToString())


def _sample(processor: Any, pieces: list[str], alpha: float) -> list[str]:
    return list(
        processor.encode("".join(pieces), out_type=str, enable_sampling=True, alpha=alpha, nbest_size=-1)
    )


def _words(pieces: Sequence[str]) -> list[str]:
    """Pieces joined where letters meet, which no pre-tokenizer would have cut."""
    words: list[list[str]] = []
    for piece in pieces:
        last = words[-1] if words else [" "]
        if len(last) < _LONGEST_RUN and all(map(_is_letter, (last[-1][-1], piece[0]))):
            last.append(piece)
        else:
            words.append([piece])
    return ["".join(word) for word in words]


def _is_letter(character: str) -> bool:
    return character.isalpha() and not "Ā" <= character <= "Ġ"  # These write spaces and control bytes.


def _made(step: MergeStep) -> str:
    return step.symbols[step.changed.start]


def _normalizer_names(normalizer: dict[str, Any] | None) -> list[str]:
    if normalizer and normalizer["type"] == "Sequence":
        return [name for part in normalizer["normalizers"] for name in _normalizer_names(part)]
    return [normalizer["type"]] if normalizer else []
