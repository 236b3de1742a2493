"""Where a value lies in the text of a JSON document."""

import json
import re
from collections.abc import Sequence

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:]*")


def span_of(text: str, path: Sequence[str | int]) -> tuple[int, int]:
    """The start and end of the value at `path`, with its key. `text` must be valid JSON.

    Where the path leads nowhere, the span is that of the last value on it that exists.
    """
    start = value = _skip(text, 0)
    for step in path:
        if not (found := _member(text, value, str(step))):
            break
        start, value = found
    return start, _DECODER.raw_decode(text, value)[1]


def _member(text: str, container: int, name: str) -> tuple[int, int] | None:
    """Where it starts, and where its value does. Of a repeated key the last counts, as in parsing."""
    if text[container] not in "{[":
        return None
    at, index, found = _skip(text, container + 1), 0, None
    while text[at] not in "}]":
        start, key = at, str(index)
        if text[container] == "{":
            key, end = _DECODER.raw_decode(text, at)
            at = _skip(text, end)
        found = (start, at) if key == name else found
        at, index = _skip(text, _DECODER.raw_decode(text, at)[1]), index + 1
    return found


def _skip(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at
