"""Noticing that a text has begun to repeat itself without end."""

import re

LEAST_CHARACTERS = 1000
LEAST_REPEATS = 4
LONGEST_UNIT = 2000
_CHECK_EVERY = 50
_ANCHOR = 64
_LIST_NUMBER = re.compile(r"(?m)^([ \t#*>]*)\d+(?=[.)] +\D)")


class LoopWatch:
    """A loop is one stretch written at least `LEAST_REPEATS` times in a row, over `LEAST_CHARACTERS`.

    The numbers of list items are ignored, since a model that is stuck in a list still counts.
    """

    def __init__(self) -> None:
        self.is_looping = False
        self._tail = ""
        self._unchecked = 0

    def push(self, text: str) -> bool:
        """Whether the text so far ends in a loop."""
        self._tail += text
        self._unchecked += len(text)
        if self._unchecked >= _CHECK_EVERY:
            self._tail, self._unchecked = self._tail[-(LEAST_REPEATS + 1) * LONGEST_UNIT :], 0
            self.is_looping = _ends_in_loop(_LIST_NUMBER.sub(r"\1", self._tail))
        return self.is_looping


def _ends_in_loop(text: str) -> bool:
    """A loop's last characters also stand one unit earlier, so only such distances are tried."""
    anchor, at = text[-_ANCHOR:], len(text) - _ANCHOR
    while (at := text.rfind(anchor, max(0, len(text) - _ANCHOR - LONGEST_UNIT), at + _ANCHOR - 1)) >= 0:
        unit = len(text) - _ANCHOR - at
        span = max(LEAST_CHARACTERS, LEAST_REPEATS * unit)
        if span > len(text):
            return False
        if text[-span:-unit] == text[unit - span :]:
            return True
    return False
