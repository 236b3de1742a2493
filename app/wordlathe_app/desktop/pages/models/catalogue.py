"""The catalogue, by purpose."""

from collections.abc import Callable
from functools import cached_property
from itertools import groupby

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.model_control import ModelControl
from wordlathe_app.desktop.pages.models.cards import Card, detail, facts
from wordlathe_app.desktop.pages.models.transfers import Transfers
from wordlathe_app.desktop.widgets.basics import STRETCH, M, button, column, label, named
from wordlathe_engine.models import (
    CatalogueEntry,
    format_bytes,
    is_quick,
    read_catalogue,
    recommended,
    tokens_per_s,
)


class EntryCard(Card):
    def __init__(
        self, entry: CatalogueEntry, on_download: Callable[[str], object], models: ModelControl
    ) -> None:
        super().__init__(entry.title, entry.name)
        is_best = entry.fits() and entry == recommended(entry.purpose)
        self.badge.setText("Recommended for this computer" if is_best else "")
        memory = f"about {format_bytes(entry.memory_bytes)} of memory"
        speed = f" It should write about {rate} tokens a second." if (rate := tokens_per_s(entry)) else ""
        if not entry.fits():
            fit = detail(f"Too large for this computer: it needs {memory}.", "danger")
        elif is_quick(entry):
            fit = detail(f"Fits this computer, in {memory}.{speed}")
        else:
            fit = detail(f"Fits this computer, in {memory}, but is slow without a GPU.{speed}", "warning")
        size = f"{format_bytes(entry.download_bytes)} download"
        self.download = button("Download", lambda: on_download(entry.name), "primary" * is_best, "download")
        self.load = button("Load", lambda: models.load(entry.name))
        named(self.download, f"Download {entry.title}")
        named(self.load, f"Load {entry.title}")
        lines = [
            detail(entry.description, ""),
            detail(facts(size, entry.licence, f"Languages: {entry.languages}")),
        ]
        self.lay_out([*lines, fit], [self.download, self.load])

    def show_state(self, is_installed: bool, is_loaded: bool, is_coming: bool) -> None:
        self.download.setVisible(not is_installed)
        self.download.setEnabled(not is_coming)
        self.download.setText("On its way" if is_coming else "Download")
        self.load.setVisible(is_installed)
        self.load.setEnabled(not is_loaded)
        self.load.setText("In use" if is_loaded else "Load")


class Catalogue(QWidget):
    def __init__(self, models: ModelControl, transfers: Transfers) -> None:
        super().__init__()
        self._models, self._transfers = models, transfers
        self._list = column()
        self.setLayout(column(self._list, STRETCH))

    @cached_property
    def cards(self) -> dict[str, EntryCard]:
        """Built when first needed, since that takes as long as the rest of the page."""
        models, cards = self._models, dict[str, EntryCard]()
        for purpose, entries in groupby(read_catalogue(), key=lambda entry: entry.purpose):
            self._list.addSpacing(M if cards else 0)
            self._list.addWidget(label(purpose.capitalize(), "heading"))
            for entry in entries:
                card = cards[entry.name.lower()] = EntryCard(entry, self._transfers.download, models)
                self._list.addWidget(card)
        for signal in (models.changed, models.installed_changed, self._transfers.changed):
            signal.connect(self._follow)
        return cards

    def showEvent(self, _: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        models = self._models
        installed = {model.name.lower() for model in models.installed}
        loaded = models.loaded.model.name.lower() if models.loaded else None
        coming = {*self._transfers.active(), (models.wanted or "").lower()}
        for name, card in self.cards.items():
            card.show_state(name in installed, name == loaded, name in coming)
