"""The pages, in the sidebar's order. Each is imported and built when it is first shown."""

from dataclasses import dataclass
from importlib import import_module

from wordlathe_app.desktop.pages.page import Page
from wordlathe_app.desktop.workbench import Workbench


@dataclass(frozen=True)
class PageEntry:
    key: str
    """Also the name of its icon, of its package here, and of its documents' kind."""
    title: str

    def build(self, workbench: Workbench) -> Page:
        module = import_module(f"{__package__}.{self.key}.page")
        page: Page = getattr(module, f"{self.title}Page")(workbench)
        return page


PAGES = (
    PageEntry("chat", "Chat"),
    PageEntry("write", "Write"),
    PageEntry("translate", "Translate"),
    PageEntry("compare", "Compare"),
    PageEntry("inspect", "Inspect"),
    PageEntry("models", "Models"),
    PageEntry("server", "Server"),
)
