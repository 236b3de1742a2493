"""What every format offers."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

from wordlathe_engine.documents.markup import Syntax


class Rewritten(NamedTuple):
    text: str
    is_reviewed: bool = False
    """A person confirmed all of it."""


class Note(NamedTuple):
    """What a file says about a passage, besides its text."""

    context: str = ""
    """The same words in another context may need another translation."""
    comment: str = ""
    draft: str = ""
    """A translation that is in the file already, and awaits review. Such a passage is one row."""
    doubt: str = ""
    """Why the draft does."""


class Fault(NamedTuple):
    """What the format has against a translation."""

    kind: Literal["format", "subtitle"]
    message: str


# None leaves a passage exactly as it was.
Rewrites = Sequence[Rewritten | None]


class Source(ABC):
    """A parsed file. Its constructor raises UsageError for a damaged one."""

    syntax: ClassVar[Syntax]
    is_binary: ClassVar[bool] = False
    has_rules: ClassVar[bool] = False
    """Whether `faults` and `describe` have anything to say."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.content = content
        """Enough to parse it again. Text is in UTF-8 with `\\n` line ends."""
        self.passages: list[str] = []
        """Each is prose with its inline markup, on one line unless it has a draft."""
        self.places: list[str] = []
        """Where to find each passage, such as "line 12"."""
        self.notes: dict[int, Note] = {}
        self.notices: list[str] = []

    def add(self, passage: str, place: str) -> int:
        # macOS may store "é" as two characters, of which a model knows only the first.
        self.passages.append(unicodedata.normalize("NFC", passage))
        self.places.append(place)
        return len(self.passages) - 1

    def check_target(self, language: str) -> None:  # noqa: B027
        """Raises UsageError if the file cannot take a translation into `language`."""

    def unneeded(self, language: str) -> set[int]:
        """The passages that a translation into `language` has no place for."""
        return set()

    def label(self, passage: int) -> str:
        """What to show beside its rows, in place of their numbers."""
        return ""

    def faults(self, passage: int, translation: str, language: str) -> list[Fault]:
        return []

    def describe(self, passage: int, translation: str, language: str) -> str:
        """What a translator should know about it."""
        return ""

    @abstractmethod
    def render(self, rewrites: Rewrites, language: str) -> bytes:
        """The file with its passages replaced. A line break in one is the user's, and stays a break."""


def splice(text: str, spans: Sequence[tuple[int, int]], replacements: Sequence[str | None]) -> str:
    parts, at = [], 0
    for (start, end), replacement in zip(spans, replacements, strict=True):
        if replacement is not None:
            parts += [text[at:start], replacement]
            at = end
    return "".join(parts) + text[at:]
