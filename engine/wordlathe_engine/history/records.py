"""What history holds."""

import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Any

from wordlathe_engine.records import Moment
from wordlathe_engine.tasks.run import Run

TITLE_LENGTH = 60
_SURROGATE = re.compile("[\ud800-\udfff]")


def new_id() -> str:
    return secrets.token_hex(6)


@dataclass(frozen=True)
class Part:
    """One searchable text of a document: a chat message, or the text of a Write page."""

    role: str
    text: str
    parent: str | None = None
    """The part this one follows. Parts with one parent are branches."""
    run: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class Document:
    kind: str
    """Which page opens it: "chat", "write" and so on. "run" is from the command line."""
    title: str = ""
    state: dict[str, Any] = field(default_factory=dict)
    """Whatever else its page needs, such as an unsent draft."""
    id: str = field(default_factory=new_id)
    created: Moment = field(default_factory=time.time)
    updated: Moment = field(default_factory=time.time)
    pinned: bool = False


@dataclass(frozen=True)
class Contents:
    document: Document
    parts: list[Part] = field(default_factory=list)
    runs: dict[str, Run] = field(default_factory=dict)
    """By id, oldest first."""
    removed: list[str] = field(default_factory=list)
    """Ids of parts for a save to erase before it writes `parts`."""

    def followed_by(self, later: Contents) -> Contents:
        """Two saves as one."""
        gone = set(later.removed)
        parts = {part.id: part for part in self.parts if part.id not in gone}
        parts |= {part.id: part for part in later.parts}
        return Contents(
            later.document, list(parts.values()), self.runs | later.runs, self.removed + later.removed
        )


@dataclass(frozen=True)
class Listing:
    id: str
    kind: str
    title: str
    updated: float
    pinned: bool = False
    excerpt: str = ""
    part: str = ""
    """Where a search matched, unless only the title did."""


def title_from(text: str) -> str:
    words = " ".join(text.lstrip()[: 4 * TITLE_LENGTH].split())
    return words if len(words) <= TITLE_LENGTH else words[: TITLE_LENGTH - 1].rstrip() + "…"


def storable(text: str) -> str:
    """A file name that is not UTF-8 reaches Python with lone surrogates, which SQLite refuses."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
