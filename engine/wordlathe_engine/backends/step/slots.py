"""Which slot of the attention state holds what, and the prompts that are kept besides."""

import numpy as np

from wordlathe_engine.backends.step.attention import Extension
from wordlathe_engine.backends.step.layout import Layout
from wordlathe_engine.backends.step.state import NO_TOKENS, AttentionState, shared_length
from wordlathe_engine.models.sizes import available_memory
from wordlathe_engine.sampling.search import Ask

# Copying a token's state is about 25 times as quick as reading the token again.
_WORTH_KEEPING, _WORTH_COPYING_PER_TOKEN = 16, 8
_WORTH_FORKING = 8


class Slots:
    def __init__(self, layout: Layout, cache_bytes: int) -> None:
        self.state = AttentionState(layout)
        self._layout = layout
        self._cache_tokens = cache_bytes // layout.state_bytes_per_token
        self._cache: list[AttentionState] = []
        """One sequence each, the one that was used longest ago first."""
        self._claimed: set[int] = set()
        self._worth_keeping: set[int] = set()
        self._newest = 0

    @property
    def in_use(self) -> int:
        return len(self._claimed)

    @property
    def cached_bytes(self) -> int:
        return sum(entry.capacity for entry in self._cache) * self._layout.state_bytes_per_token

    def claim(self, count: int, prompt: np.ndarray) -> list[int]:
        """Free slots, of which the first holds as much of `prompt` as is known anywhere."""
        state, wanted = self.state, self.in_use + count
        state.reserve(max(len(state.tokens), 1 << (wanted - 1).bit_length()), 0)
        shared = [shared_length(held, prompt) for held in state.tokens]
        free = sorted(set(range(len(shared))) - self._claimed, key=lambda slot: (-shared[slot], slot))[:count]
        sources = [(length, state, slot) for slot, length in enumerate(shared)]
        sources += [(shared_length(entry.tokens[0], prompt), entry, 0) for entry in self._cache]
        length, source, source_slot = max(sources, key=lambda each: each[0])
        if source is not state:
            self._cache.append(self._cache.pop(self._cache.index(source)))
        for slot in free:
            self._keep(slot, shared[slot])
        if length >= shared[free[0]] + _WORTH_FORKING:
            state.fork(free[0], source, source_slot, length)
        state.reserve(0, len(prompt))
        self._claimed.update(free)
        return free

    def release(self, slots: list[int], is_worth_keeping: bool) -> None:
        self._claimed.difference_update(slots)
        self._newest = slots[0]
        if is_worth_keeping:
            self._worth_keeping.add(slots[0])

    def forget(self, slots: set[int]) -> None:
        for slot in slots - self._claimed - self._worth_keeping:
            if slot < len(self.state.tokens):
                self.state.tokens[slot] = NO_TOKENS

    def extensions(self, slots: list[int], ask: Ask) -> list[Extension]:
        """What must be read for each sequence, after each has been given the slot that holds most of it."""
        state, places, forks = self.state, dict[int, int](), []
        for number, sequence in enumerate(ask.sequences):
            length, slot = max((shared_length(state.tokens[slot], sequence), -slot) for slot in slots)
            if -slot in places.values():
                forks.append((number, -slot, length))
            else:
                places[number] = -slot
        spare = (slot for slot in slots if slot not in places.values())
        for number, source, length in forks:
            places[number] = next(spare)
            state.fork(places[number], state, source, length)
        extensions = []
        for number, sequence in enumerate(ask.sequences):
            start = min(shared_length(state.tokens[places[number]], sequence), len(sequence) - ask.wanted)
            count = len(sequence) - start
            extensions.append(
                Extension(places[number], start, sequence[start:], range(count - ask.wanted, count))
            )
        return extensions

    def shrink(self) -> None:
        """When nothing runs: keep the newest sequence in use, and give back the other slots' memory."""
        state = self.state
        if not state.tokens:
            return
        newest = state.tokens[self._newest]
        if len(state.tokens) == 1 and state.capacity <= 2 * len(newest) + 2048:
            return
        was_worth_keeping = self._newest in self._worth_keeping
        for slot in sorted(self._worth_keeping - {self._newest}):
            self._keep(slot, shared_length(state.tokens[slot], newest))
        state.fork(0, state, self._newest, len(newest))
        state.resize(1, len(newest) + 1)
        self._worth_keeping, self._newest = {0} if was_worth_keeping else set(), 0

    def _keep(self, slot: int, surviving: int) -> None:
        """Cache what a slot holds, if losing all but its first `surviving` tokens would cost more."""
        if slot not in self._worth_keeping:
            return
        self._worth_keeping.remove(slot)
        held = self.state.tokens[slot][: self._cache_tokens]
        known = max([surviving, *(shared_length(entry.tokens[0], held) for entry in self._cache)])
        lost, size = len(held) - known, len(held) * self._layout.state_bytes_per_token
        if lost < max(_WORTH_KEEPING, len(held) // _WORTH_COPYING_PER_TOKEN) or 2 * size > available_memory():
            return
        self._cache = [each for each in self._cache if shared_length(each.tokens[0], held) < each.capacity]
        while sum(each.capacity for each in self._cache) + len(held) > self._cache_tokens:
            del self._cache[0]
        entry = AttentionState(self._layout)
        entry.resize(1, len(held))
        entry.fork(0, self.state, slot, len(held))
        self._cache.append(entry)
