"""Guessing the next tokens from where the last few came before, so that one step can check them all.

A guess is kept only if it is the token that is drawn anyway, so drafting changes the speed and nothing else.
"""

import numpy as np

_LONGEST_MATCH = 12
# By the length of the match. Each drafted token makes a step about a sixth dearer.
_DRAFT_LENGTHS = (0, 0, 1, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7)


class Drafter:
    def __init__(self) -> None:
        self._misses = 0

    def draft(self, sequence: np.ndarray) -> list[int]:
        ends, matched = np.arange(1, len(sequence)), 0
        while matched < min(_LONGEST_MATCH, len(sequence) - 1):
            longer = ends[(ends > matched) & (sequence[ends - 1 - matched] == sequence[-1 - matched])]
            if not len(longer):
                break
            ends, matched = longer, matched + 1
        # After misses it takes a longer match to be believed.
        length = _DRAFT_LENGTHS[matched if matched == _LONGEST_MATCH else max(0, matched - self._misses)]
        draft: list[int] = sequence[ends[-1] : ends[-1] + length].tolist() if length else []
        return draft

    def note(self, accepted: int) -> None:
        self._misses = 0 if accepted else min(self._misses + 1, 2)
