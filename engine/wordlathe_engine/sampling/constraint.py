"""Following a grammar token by token, with llguidance."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper

from wordlathe_engine.errors import UsageError
from wordlathe_engine.models.model import Model
from wordlathe_engine.models.text_files import read_profile
from wordlathe_engine.text.spelling import piece_bytes


class _Vocabulary:
    """What llguidance's `TokenizerWrapper` asks of a tokenizer."""

    bos_token_id = None

    def __init__(self, model: Model) -> None:
        profile = read_profile(model)
        if not profile.end_ids:
            raise UsageError("This model has no end token, so it cannot follow a format.")
        self._tokenizer = tokenizer = profile.target
        self.tokens = piece_bytes(tokenizer)
        self.eos_token_id = profile.end_ids[0]
        unspelled = (at for at, piece in enumerate(tokenizer.pieces) if piece.startswith("<unused_id_"))
        self.special_token_ids = [*{*tokenizer.specials.values(), *profile.end_ids, *unspelled}]

    def __call__(self, text: str) -> list[int]:
        return self._tokenizer.encode_joined(text + "")  # Bytes must raise here: it then passes only text.


@lru_cache(1)
def _tokenizer(model: Model) -> LLTokenizer:
    return LLTokenizer(TokenizerWrapper(_Vocabulary(model)))


@lru_cache(8)
def _compiled(model: Model, grammar: str) -> LLMatcher:
    return LLMatcher(_tokenizer(model), grammar, log_level=0)


class Constraint:
    def __init__(self, model: Model, grammar: str, end_ids: Sequence[int], written: Sequence[int]) -> None:
        self._matcher, self._end_ids = _compiled(model, grammar).deep_copy(), list(end_ids)
        self._size = _tokenizer(model).vocab_size
        self._check()
        if not self._matcher.consume_tokens(list(written)):
            raise UsageError(
                "The text so far does not follow the format.", "Start afresh, or drop the format."
            )

    @property
    def is_finished(self) -> bool:
        """Nothing more may be written."""
        return self._matcher.is_stopped()

    def allowed(self) -> np.ndarray:
        bits = np.frombuffer(self._matcher.compute_bitmask(), np.uint8)
        self._check()
        allowed = np.unpackbits(bits, count=self._size, bitorder="little").view(bool)
        allowed[self._end_ids] = self._matcher.is_accepting()
        return allowed

    def forced(self) -> list[int]:
        """The tokens that must come next."""
        return self._matcher.compute_ff_tokens()

    def push(self, token: int) -> None:
        self._matcher.consume_token(token)
        self._check()

    def _check(self) -> None:
        if self._matcher.is_error():
            cause = self._matcher.get_error().partition("\n")[0].rstrip(".")
            raise UsageError(f"This model cannot follow the format: {cause}.", "Make the format simpler.")
