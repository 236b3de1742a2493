"""An attached document, and the stretches of it that are sent."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from wordlathe_engine.history.records import new_id

type Unit = Literal["page", "paragraph", "line"]

PAGE_BREAK = "\f"


@dataclass(frozen=True)
class Attachment:
    name: str
    text: str
    unit: Unit = "line"
    """What its places are counted in. Pages are parted by `PAGE_BREAK`, the others by line feeds."""
    id: str = field(default_factory=new_id, compare=False)

    def pages(self) -> Iterator[tuple[int, str]]:
        """Those with text, by number. A document without pages is one."""
        pages = self.text.split(PAGE_BREAK) if self.unit == "page" else [self.text]
        return ((number, page) for number, page in enumerate(pages, 1) if page.strip())


@dataclass(frozen=True)
class Excerpt:
    name: str
    text: str
    place: str = ""
    """Such as "page 12". Empty when this is the whole document."""

    @property
    def label(self) -> str:
        return f"{self.name}, {self.place}" if self.place else self.name
