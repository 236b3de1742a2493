"""What a search of Hugging Face found."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.models.cards import Card, detail, facts, fill
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.widgets.basics import STRETCH, button, clear_layout, column, named
from wordlathe_app.desktop.widgets.header import format_parameters
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.models import hub

_INVITATION = "Type part of a model's name above and press Enter. Nothing is sent until you do."


class Search(QWidget):
    def __init__(self, workbench: Workbench, on_chosen: Callable[[str], object]) -> None:
        super().__init__()
        self._job, self._on_chosen = JobSlot(workbench, self), on_chosen
        self.banner = Banner()
        self.summary = detail(_INVITATION, "muted")
        self._hits = column()
        self.setLayout(column(self.banner, self.summary, self._hits, STRETCH))

    def look_for(self, query: str) -> None:
        self.stop()
        clear_layout(self._hits)
        self.summary.hide()
        self._job.start(
            "library",
            lambda cancel: hub.search(query, cancel=cancel),
            on_events=lambda reports: self.banner.show_progress("Hugging Face", reports[-1], self.stop),
            on_result=lambda hits: self._show(query, hits),
            on_error=lambda error: self.banner.show_error(error, "Try again", lambda: self.look_for(query)),
        )

    def stop(self) -> None:
        if self._job.is_running:
            self._job.drop()
            self.banner.hide()
            fill(self.summary, _INVITATION)

    def _show(self, query: str, hits: list[hub.Hit]) -> None:
        self.banner.hide()
        found = f"Text models named like “{query}”: usable ones first, then by downloads."
        fill(self.summary, found if hits else f"No text model is named like “{query}”. Try fewer words.")
        for hit in hits:
            self._hits.addWidget(card := self._card(hit))
            card.show()

    def _card(self, hit: hub.Hit) -> Card:
        card = Card(hit.name, hit.name)
        size = hit.parameters and f"{format_parameters(hit.parameters)} parameters"
        get = named(button("Get…", lambda: self._on_chosen(hit.name), icon="download"), f"Get {hit.name}")
        about = detail(facts(size, hit.task, hit.licence, f"{hit.downloads:,} downloads"))
        card.lay_out([about, detail(hit.remark[:1].upper() + hit.remark[1:], "warning")], [get])
        return card
