"""What every format offers."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from wordlathe_engine.documents.markup import Syntax


class Rewritten(NamedTuple):
    text: str
    is_reviewed: bool = False
    """A person wrote or corrected all of it."""


# None leaves a passage exactly as it was.
Rewrites = Sequence[Rewritten | None]


class Source(ABC):
    """A parsed file. Its constructor raises UsageError for a damaged one."""

    syntax: ClassVar[Syntax]
    is_binary: ClassVar[bool] = False

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.content = content
        """Enough to parse it again. Text is in UTF-8 with `\\n` line ends."""
        self.passages: list[str] = []
        """Each is prose on one line, with its inline markup."""
        self.places: list[str] = []
        """Where to find each passage, such as "line 12"."""
        self.notices: list[str] = []

    def add(self, passage: str, place: str) -> int:
        # macOS may store "é" as two characters, of which a model knows only the first.
        self.passages.append(unicodedata.normalize("NFC", passage))
        self.places.append(place)
        return len(self.passages) - 1

    def check_target(self, language: str) -> None:  # noqa: B027
        """Raises UsageError if the file cannot take a translation into `language`."""

    @abstractmethod
    def render(self, rewrites: Rewrites, language: str) -> bytes:
        """The file with its passages replaced."""


def splice(text: str, spans: Sequence[tuple[int, int]], replacements: Sequence[str | None]) -> str:
    parts, at = [], 0
    for (start, end), replacement in zip(spans, replacements, strict=True):
        if replacement is not None:
            parts += [text[at:start], replacement]
            at = end
    return "".join(parts) + text[at:]
