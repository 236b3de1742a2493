"""What history holds."""

import secrets
import time
from dataclasses import dataclass, field
from typing import Any

from wordlathe_engine.tasks.run import Run

TITLE_LENGTH = 60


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
    created: float = field(default_factory=time.time)
    updated: float = field(default_factory=time.time)


@dataclass(frozen=True)
class Contents:
    document: Document
    parts: list[Part] = field(default_factory=list)
    runs: dict[str, Run] = field(default_factory=dict)
    """By id, oldest first."""


@dataclass(frozen=True)
class Listing:
    id: str
    kind: str
    title: str
    updated: float
    excerpt: str = ""
    """Where a search matched."""


def title_from(text: str) -> str:
    words = " ".join(text.lstrip()[: 4 * TITLE_LENGTH].split())
    return words if len(words) <= TITLE_LENGTH else words[: TITLE_LENGTH - 1].rstrip() + "…"
