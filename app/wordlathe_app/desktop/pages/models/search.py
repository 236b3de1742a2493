"""What a search of Hugging Face found."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.bridge import Bridge, Job
from wordlathe_app.desktop.pages.models.cards import Card, detail, facts, fill
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.widgets.basics import STRETCH, button, clear_layout, column, named
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models import hub

_INVITATION = "Type part of a model's name above and press Enter. Nothing is sent until you do."


class Search(QWidget):
    def __init__(self, bridge: Bridge, on_chosen: Callable[[str], object]) -> None:
        super().__init__()
        self._bridge, self._on_chosen = bridge, on_chosen
        self._job: Job | None = None
        self.banner = Banner()
        self.summary = detail(_INVITATION, "muted")
        self._hits = column()
        self.setLayout(column(self.banner, self.summary, self._hits, STRETCH))

    def look_for(self, query: str) -> None:
        self.stop()
        clear_layout(self._hits)
        self.summary.hide()
        self._job = self._bridge.start(
            Job(
                "library",
                lambda cancel: hub.search(query, cancel=cancel),
                lambda reports: self.banner.show_progress("Hugging Face", reports[-1], self.stop),
                lambda hits: self._show(query, hits),
                lambda error: self._fail(query, error),
            )
        )

    def stop(self) -> None:
        if self._job:
            self._job.drop()
            self.banner.hide()
            fill(self.summary, _INVITATION)
        self._job = None

    def _show(self, query: str, hits: list[hub.Hit]) -> None:
        self._job = None
        self.banner.hide()
        found = f"Text models named like “{query}”: usable ones first, then by downloads."
        fill(self.summary, found if hits else f"No text model is named like “{query}”. Try fewer words.")
        for hit in hits:
            self._hits.addWidget(card := self._card(hit))
            card.show()

    def _fail(self, query: str, error: WordlatheError) -> None:
        self._job = None
        self.banner.show_error(error, "Try again", lambda: self.look_for(query))

    def _card(self, hit: hub.Hit) -> Card:
        card = Card(hit.name, hit.name)
        count = hit.parameters
        size = count and (f"{count / 1e9:.1f}B" if count >= 1e9 else f"{count / 1e6:.0f}M") + " parameters"
        get = named(button("Get…", lambda: self._on_chosen(hit.name), icon="download"), f"Get {hit.name}")
        about = detail(facts(size, hit.task, hit.licence, f"{hit.downloads:,} downloads"))
        card.lay_out([about, detail(hit.remark[:1].upper() + hit.remark[1:], "warning")], [get])
        return card
