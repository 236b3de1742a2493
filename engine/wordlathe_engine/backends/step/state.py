"""Attention state: the keys and values of several token sequences, each extended, rewound or forked."""

import numpy as np

from wordlathe_engine.backends.step.layout import Layout

_PLACES_AT_ONCE = 128
NO_TOKENS = np.zeros(0, np.int64)


class AttentionState:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.layers: list[np.ndarray] = []
        """Keys and values, by slot, head, position and channel."""
        self.tokens: list[np.ndarray] = []
        """What each slot holds. Shortening one rewinds it."""
        self.capacity = 0
        self.allocation = object()
        """Another whenever `layers` move."""

    def reserve(self, slots: int, places: int) -> None:
        if slots > len(self.tokens) or places > self.capacity:
            ample = places + places // 16 + _PLACES_AT_ONCE if places > self.capacity else self.capacity
            self.resize(max(slots, len(self.tokens)), ample)

    def resize(self, slots: int, capacity: int) -> None:
        """One layer at a time, so that the state is never held twice."""
        layout, old = self._layout, self.layers[::-1]
        self.layers, self.capacity, self.allocation = [], capacity, object()
        self.tokens = (self.tokens + [NO_TOKENS] * slots)[:slots]
        for _ in range(layout.layers):
            self.layers.append(
                new := np.zeros(
                    (2, slots, layout.key_heads, capacity, layout.padded_head_size), layout.state_dtype
                )
            )
            before = old.pop() if old else new
            for slot, held in enumerate(self.tokens):
                if len(held):
                    new[:, slot, :, : len(held)] = before[:, slot, :, : len(held)]

    def fork(self, slot: int, source: AttentionState, source_slot: int, length: int) -> None:
        """Make `slot` hold the first `length` tokens of another, copying only those that it lacks."""
        wanted = source.tokens[source_slot][:length]
        self.reserve(slot + 1, length)
        if (start := shared_length(self.tokens[slot], wanted)) < length:
            for mine, theirs in zip(self.layers, source.layers, strict=True):
                mine[:, slot, :, start:length] = theirs[:, source_slot, :, start:length]
        self.tokens[slot] = wanted


def shared_length(one: np.ndarray, other: np.ndarray) -> int:
    length = min(len(one), len(other))
    differing = np.flatnonzero(one[:length] != other[:length])
    return int(differing[0]) if len(differing) else length
