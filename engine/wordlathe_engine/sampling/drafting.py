"""Guessing the next tokens from where the last few came before, so that one step can check them all.

A guess is kept only if it is the token that is drawn anyway, so drafting changes the speed and nothing else.
"""

import numpy as np

# By the length of the match. Each drafted token makes a step about a sixth dearer.
_DRAFT_LENGTHS = (0, 1, 1, 2, 3, 3, 4, 4, 5, 5, 5, 5, 7, 7, 7, 7, 7, 7, 7, 7, 11)
_LONGEST_MATCH = len(_DRAFT_LENGTHS) - 1
# After a corrected word, a copy usually resumes within a few tokens of where it broke off.
_NEAR, _RESUMING_COUNTS_AS = 8, 5


class Drafter:
    def __init__(self) -> None:
        self._has_missed = False
        self._drafted = self._copied = (0, 0)
        """Where the last draft began, and where the last copy ended: in its source, and in the sequence."""

    def draft(self, sequence: np.ndarray) -> list[int]:
        ends, matched = np.arange(1, len(sequence)), 0
        while matched < min(_LONGEST_MATCH, len(sequence) - 1):
            longer = ends[(ends > matched) & (sequence[ends - 1 - matched] == sequence[-1 - matched])]
            if not len(longer):
                break
            ends, matched = longer, matched + 1
        if not matched:
            return []
        source, position = self._copied
        near = ends[(ends >= source) & (ends < source + _NEAR)]
        if len(near) and source and len(sequence) - position < _NEAR:
            start, matched = int(near[0]), min(_LONGEST_MATCH, matched + _RESUMING_COUNTS_AS)
        else:
            start, matched = int(ends[-1]), matched - self._has_missed
        self._drafted = start, len(sequence)
        draft: list[int] = sequence[start : start + _DRAFT_LENGTHS[matched]].tolist()
        return draft

    def note(self, accepted: int) -> None:
        self._has_missed = not accepted
        if accepted:
            self._copied = self._drafted[0] + accepted, self._drafted[1] + accepted
