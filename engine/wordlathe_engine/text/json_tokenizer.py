"""`tokenizer.json`, through the tokenizers library."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import tokenizers

from wordlathe_engine.text.tokenizer import Tokenizer

# Private-use characters: only byte tokens can spell them.
_UNSPELLABLE = "\U000f0001\U0010fffd"


class JsonTokenizer(Tokenizer):
    def __init__(self, path: Path, pieces: list[str]) -> None:
        editable = tokenizers.Tokenizer.from_file(path)
        editable.truncation = editable.padding = None  # Some files ask for a silent cut.
        self._compiled = editable.compile()
        added = self._compiled.added_tokens.items()
        specials = {token.content: index for index, token in added if token.special and index < len(pieces)}
        super().__init__(pieces, specials, unknown_id=None)

        probe = self.encode(_UNSPELLABLE)
        if probe and _UNSPELLABLE not in self.decode(probe):
            self.unknown_id = probe[-1]
        bare, framed = self.encode("a"), self._compiled.encode("a").ids
        start = framed.index(bare[0]) if bare else 0
        self.opening, self.closing = framed[:start], framed[start + len(bare) :]
        if any(
            index >= len(pieces) or pieces[index] != self._compiled.id_to_token(index) for index in framed
        ):
            raise ValueError("its ids are not those of the model's vocabulary")

    def encode(self, text: str) -> list[int]:
        return self._compiled.encode(text, add_special_tokens=False).ids

    def encode_literally(self, text: str) -> list[int]:
        ids = self._compiled.encode(text, add_special_tokens=False, encode_special_tokens=True).ids
        markers = set(self.specials.values()) - {self.unknown_id}
        if markers.isdisjoint(ids):
            return ids
        # A unigram model holds its markers as ordinary pieces too, so cut each one after its first character.
        cuts = [0, *(match.start() + 1 for match in self.marker_pattern.finditer(text)), len(text)]
        return [token for start, end in pairwise(cuts) for token in self.encode(text[start:end])]

    def decode(self, ids: Sequence[int]) -> str:
        # A model's embedding table may be padded past the tokenizer's last id.
        known = [token for token in ids if self._compiled.id_to_token(token) is not None]
        return self._compiled.decode(known, skip_special_tokens=False)
