"""CTranslate2's half in the parent: which requests can share a call, and what its prompt cache holds."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from types import ModuleType

from wordlathe_engine.backends.ctranslate2.call import BatchCall, decoder_call, shared_start, translator_call
from wordlathe_engine.backends.ctranslate2.memory import footprint
from wordlathe_engine.backends.ctranslate2.prompt_cache import WORTH_CACHING, PromptCache
from wordlathe_engine.backends.interface import Backend, Call, Done, Load, NativeModel
from wordlathe_engine.sampling.request import TokenRequest

# A decoder reads a batch only as far as its shortest prompt, and the rest of the others token by token.
_UNEVENNESS = 16
_MOST_ROWS = 256  # Each run records its whole call.
_BATCH_STATE_BYTES = 3 * 2**30


class CTranslate2Backend(Backend):
    name = "ctranslate2"
    is_concurrent = False

    def __init__(self, load: Load) -> None:
        super().__init__(load)
        self.cache = PromptCache(load.cache_bytes, load.model.cache_bytes_per_token)
        self._footprint = footprint(load)
        self._is_decoder = load.model.kind == "decoder"
        self._tokens_to_read = 0

    @staticmethod
    def open(load: Load) -> NativeModel:
        from wordlathe_engine.backends.ctranslate2.model import CTranslate2Model

        return CTranslate2Model(load)

    @staticmethod
    def preload() -> None:
        # That package holds only speech models, and it brings in NumPy: a third of a runner's start.
        sys.modules.setdefault("ctranslate2.models", ModuleType("ctranslate2.models"))
        import_module("wordlathe_engine.backends.ctranslate2.model")

    def peak_bytes(self, tokens: int, width: int = 1) -> int:
        return self._footprint.peak_bytes(tokens, width)

    @property
    def cached_bytes(self) -> int:
        return self.cache.used_bytes

    def batches(self, requests: Sequence[TokenRequest]) -> list[list[int]]:
        """Those that can share a call and still get the result that each would get alone."""
        batches: list[list[int]] = []
        open_batches: dict[object, list[int]] = {}
        for index in sorted(range(len(requests)), key=lambda index: len(requests[index].ids)):
            each = requests[index]
            lengths = (
                each.max_length,
                each.min_length,
                each.static_length,
                len(each.target_prefix),
                each.hidden,
            )
            batch = open_batches.get(kind := (each.decoding, lengths))
            if batch is None or not self._fits(requests[batch[0]], len(batch) + 1, each):
                batches.append(batch := [])
                open_batches[kind] = batch
            batch.append(index)
        return batches

    def call(self, requests: Sequence[TokenRequest]) -> BatchCall:
        if not self._is_decoder:
            return translator_call(requests)
        first, at_once = requests[0], 0
        if first.decoding.is_streamed:
            tokens, wanted = len(first.ids) + first.max_length, first.decoding.num_hypotheses
            at_once = (
                next((count for count in range(wanted, 1, -1) if self._has_room(tokens, count, 1)), 1)
                % wanted
            )
        return decoder_call(requests, self._cached_length(requests), at_once)

    def repeat(self, call: Call) -> Call:
        assert isinstance(call, BatchCall)
        if call.fills_cache and self.cache.longest_start(call.static_prompt) < len(call.static_prompt):
            return replace(call, arguments=call.arguments | {"cache_static_prompt": False})
        return call

    def read_ahead(self, ids: list[int]) -> Call | None:
        ids = ids[: self.cache.capacity]
        working_bytes = self.peak_bytes(len(ids)) - self.peak_bytes(0)
        if not (self._is_new(ids) and self.cache.has_room(len(ids), working_bytes)):
            return None
        arguments = {"max_length": 1, "include_prompt_in_result": False, "cache_static_prompt": True}
        return BatchCall([ids[-1:]], arguments, static_prompt=ids)

    def must_restart_to_read(self, ids: list[int]) -> bool:
        """Nothing else frees the cache."""
        ids = ids[: self.cache.capacity]
        return self._is_new(ids) and self.cache.used_bytes > 0 and not self.cache.has_room(len(ids))

    def is_in_the_way(self, call: Call, has_written: bool, prompt: Sequence[int] | None) -> bool:
        """Only decoding can be stopped. A prefill that fills the cache is left to finish, if it is of use."""
        assert isinstance(call, BatchCall)
        if prompt is None and not call.stream:
            return True
        if has_written or self._tokens_to_read <= WORTH_CACHING:
            return False
        is_of_use = prompt is None or list(prompt[: len(call.static_prompt)]) == call.static_prompt
        return not (call.fills_cache and is_of_use)

    def note(self, event: Call | Done | None) -> None:
        if event is None:
            self.cache.clear()
        elif isinstance(event, BatchCall):
            static = event.static_prompt
            unread = 0 if self.cache.longest_start(static) == len(static) else len(static)
            self._tokens_to_read = unread + sum(map(len, event.rows))
            if event.fills_cache:
                self.cache.add(static)

    def _is_new(self, ids: list[int]) -> bool:
        return len(ids) - self.cache.longest_start(ids) >= WORTH_CACHING

    def _fits(self, shortest: TokenRequest, rows: int, longest: TokenRequest) -> bool:
        decoding = shortest.decoding
        size = rows * (len(longest.ids) if decoding.batch_type == "tokens" else 1)
        if decoding.grammar or rows > _MOST_ROWS or 0 < decoding.max_batch_size < size:
            return False
        width = max(decoding.beam_size, decoding.num_hypotheses)
        if not self._is_decoder:
            return self._has_room(len(longest.ids), width, rows)
        sees_forced_tokens = decoding.repetition_penalty != 1 or decoding.no_repeat_ngram_size
        must_be_even = sees_forced_tokens or decoding.return_alternatives or decoding.include_prompt_in_result
        # With a one-token prompt in the batch, the others would come back as part of their results.
        slack = 0 if must_be_even or len(shortest.ids) - shortest.static_length < 2 else _UNEVENNESS
        tokens = len(longest.ids) + longest.max_length
        return (
            len(longest.ids) - len(shortest.ids) <= slack
            and rows * width * tokens * self._footprint.state_bytes_per_token <= _BATCH_STATE_BYTES
            and self._has_room(tokens, width, rows)
        )

    def _has_room(self, tokens: int, width: int, rows: int) -> bool:
        return not 0 < self.load.memory_bytes < self._footprint.peak_bytes(tokens, width, rows)

    def _cached_length(self, batch: Sequence[TokenRequest]) -> int:
        first = batch[0]
        if not first.decoding.cache_static_prompt:
            return 0
        if not first.decoding.include_prompt_in_result:
            return self.cache.split(first.ids[: shared_start(batch)], first.static_length)
        static = first.ids[: first.static_length]
        is_cached = self.cache.longest_start(static) == len(static)
        return len(static) if is_cached or self.cache.has_room(len(static)) else 0
