"""Moses word splitting followed by subword-nmt's merges: the `bpe.model` of some Argos packages."""

import functools
import math
import os
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

# sacremoses imports joblib, which would try out shared semaphores and warn where there are none.
os.environ["JOBLIB_MULTIPROCESSING"] = "0"

from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer

from wordlathe_engine.text.stream import UNFINISHED
from wordlathe_engine.text.tokenizer import Tokenizer

_WORD_END, _JOINER = "</w>", "@@"
_LONGEST_WORD = 200  # Merging takes the square of a word's length, so longer runs are merged in parts.


class MosesBpeTokenizer(Tokenizer):
    decodes_locally = False  # A quotation mark opens or closes by how many came before it.

    def __init__(self, path: Path, pieces: list[str], language: str) -> None:
        super().__init__(pieces, {}, unknown_id=None)
        self.specials = {piece: self.ids[piece] for piece in ("<unk>", "<s>", "</s>") if piece in self.ids}
        self.unknown_id = self._unknown = self.ids.get("<unk>", 0)
        lines = path.read_text(encoding="utf-8-sig").rstrip("\n").split("\n")
        has_version = lines[0].startswith("#version:")
        self._end_stands_alone = not has_version or lines[0].split()[-1] == "0.1"
        self._ranks: dict[tuple[str, str], int] = {}
        for line in lines[has_version:]:
            left, right = line.strip(" ").split(" ")
            self._ranks.setdefault((left, right), len(self._ranks))
        self._normalizer, self._splitter = MosesPunctNormalizer(language), MosesTokenizer(language)
        self._joiner = MosesDetokenizer(language)
        self._subwords = functools.lru_cache(50_000)(self._split)

    def encode(self, text: str) -> list[int]:
        return self.encode_around_markers(text)

    def encode_literally(self, text: str) -> list[int]:
        words = self._splitter.tokenize(self._normalizer.normalize(text))
        return [self.ids.get(piece, self._unknown) for word in words for piece in self._subwords(word)]

    def decode(self, ids: Sequence[int]) -> str:
        *words, last = " ".join(self.pieces[token] for token in ids).replace(f"{_JOINER} ", "").split(" ")
        start = last.removesuffix(_JOINER)
        if start == last or start.isalnum():
            return str(self._joiner.detokenize([*words, start]))
        return str(self._joiner.detokenize(words)) + UNFINISHED  # Such as half of `&apos;s`.

    def _split(self, word: str) -> list[str]:
        symbols = [*word, _WORD_END] if self._end_stands_alone else [*word[:-1], word[-1] + _WORD_END]
        parts = (symbols[start : start + _LONGEST_WORD] for start in range(0, len(symbols), _LONGEST_WORD))
        *heads, last = [symbol for part in parts for symbol in self._merge(part) if symbol != _WORD_END]
        return [*(head + _JOINER for head in heads), last.removesuffix(_WORD_END)]

    def _merge(self, symbols: list[str]) -> list[str]:
        while len(symbols) > 1:
            pairs = list(pairwise(symbols))
            best = min(pairs, key=lambda pair: self._ranks.get(pair, math.inf))
            if best not in self._ranks:
                break
            place = pairs.index(best)
            symbols[place : place + 2] = ["".join(best)]
        return symbols
