"""The pages, in the sidebar's order."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PageEntry:
    key: str
    """Also the name of its icon, of its package under `pages`, and of its documents' kind."""
    title: str


PAGES = (
    PageEntry("chat", "Chat"),
    PageEntry("write", "Write"),
    PageEntry("translate", "Translate"),
    PageEntry("compare", "Compare"),
    PageEntry("inspect", "Inspect"),
    PageEntry("models", "Models"),
    PageEntry("server", "Server"),
)
