"""The Models page. It uses the network only when the user searches for, checks or fetches a model."""

from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QLineEdit, QScrollArea, QWidget

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.pages.models.cards import Card
from wordlathe_app.desktop.pages.models.catalogue import Catalogue
from wordlathe_app.desktop.pages.models.installed import Installed
from wordlathe_app.desktop.pages.models.search import Search
from wordlathe_app.desktop.pages.models.transfers import Transfers
from wordlathe_app.desktop.pages.page import Page
from wordlathe_app.desktop.widgets.basics import (
    XS,
    L,
    M,
    S,
    button,
    column,
    frame,
    named,
    restyle,
    row,
    scrolling,
    tabs,
)
from wordlathe_app.desktop.widgets.dialogs import ask_file, ask_folder
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.errors import UsageError
from wordlathe_engine.models import HubReference, Unfinished, free_disk, parse_reference
from wordlathe_engine.runner import tuning

MOST_DROPPED = 20
_TRANSFERS_WIDTH = 310
_LISTS_LEAST_WIDTH = 548


class ModelsPage(Page):
    needs_model = False
    uses_options = False

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._models = models = workbench.models
        self.field = QLineEdit(placeholderText="Search Hugging Face, or paste a model's id, address or path")
        named(self.field, "Model to find").returnPressed.connect(self._find)
        self.field.setAcceptDrops(False)  # Drops go to the page.
        adding = row(
            self.field,
            button("Find", self._find, icon="search"),
            button("Add a folder…", self._ask_for_folder, icon="folder"),
            button("Add an Argos package…", self._ask_for_package, icon="file"),
            grow=self.field,
        )
        self.transfers = Transfers(workbench)
        self.installed = Installed(workbench, lambda: self._open(self.catalogue))
        self.catalogue = Catalogue(models, self.transfers)
        self.search = Search(workbench, self.transfers.check)
        parts: dict[str, QWidget] = {
            "Installed": self.installed,
            "Catalogue": self.catalogue,
            "Search": self.search,
        }
        self._areas = {part: _padded(part) for part in parts.values()}
        self.tabs = tabs("Lists of models", {title: self._areas[part] for title, part in parts.items()})
        self._side = _padded(self.transfers)
        self._body = body = row(self.tabs, self._side, spacing=M, grow=self.tabs)
        self.setLayout(column(adding, self.banner, body, margins=(L, M, L, 0), grow=body))
        self.setMinimumWidth(_LISTS_LEAST_WIDTH + 2 * L)
        self.setAcceptDrops(True)

        self._side.hide()
        self.transfers.changed.connect(self._follow_transfers)
        self.transfers.arrived.connect(self._load_if_first)
        self.installed.removed.connect(self.transfers.forget)
        self._is_opening = self._was_empty = False
        models.installed_changed.connect(self._survey)
        models.installed_changed.connect(self._follow_emptiness)
        self._open(self.installed)

    def take_text(self, text: str) -> None:
        name = text.strip()
        own = next(
            (card for card in self.installed.cards.values() if card.name.lower() == name.lower()), None
        )
        if own:
            self._bring_forward(self.installed, own, own.load)
        elif entry := self.catalogue.cards.get(name.lower()):
            self._bring_forward(self.catalogue, entry, entry.download)
        else:
            self.field.setText(name)
            QTimer.singleShot(0, self, self.field.setFocus)

    def stop(self) -> None:
        self.search.stop()

    def add(self, typed: str) -> None:
        self.banner.hide()
        try:
            self.transfers.check(parse_reference(typed).name)
        except UsageError as error:
            self.banner.show_error(error)

    def focusInEvent(self, _: object) -> None:
        self.field.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():  # The command line may have changed the library.
            self._is_opening = True
            self._models.refresh()

    def resizeEvent(self, _: object) -> None:
        """Downloads go below the lists where they would crowd them."""
        if self.width() >= self.minimumWidth() + M + _TRANSFERS_WIDTH:
            self._body.setDirection(QBoxLayout.Direction.LeftToRight)
            self._body.setStretchFactor(self._side, 0)
            self._side.setMinimumWidth(_TRANSFERS_WIDTH)
            self._side.setMaximumSize(_TRANSFERS_WIDTH, self.height())
        else:
            self._body.setDirection(QBoxLayout.Direction.TopToBottom)
            self._body.setStretchFactor(self._side, 1)
            self._side.setMinimumWidth(0)
            self._side.setMaximumSize(self.width(), self.height() // 3)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped(event.mimeData()):
            event.setDropAction(
                Qt.DropAction.CopyAction
            )  # After a move, a file manager deletes the original.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        names = _dropped(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if len(names) > MOST_DROPPED:
            self.banner.show_error(UsageError(f"That is {len(names)} things.", f"Drop up to {MOST_DROPPED}."))
            return
        for name in names:
            self.add(name)

    def _find(self) -> None:
        typed = self.field.text().strip()
        self.banner.hide()
        try:
            reference = parse_reference(typed)  # It also keeps a pasted token from being sent as a search.
        except UsageError as error:
            self.banner.show_error(error)
            return
        is_package = (
            not isinstance(reference, HubReference) and reference.path.suffix.lower() == ".argosmodel"
        )
        if is_package or "/" in typed or "\\" in typed:
            self.field.clear()
            self.add(typed)
        else:
            self._open(self.search)
            self.search.look_for(typed)

    def _ask_for_folder(self) -> None:
        ask_folder(self, "Choose a model's folder", self._add_path)

    def _ask_for_package(self) -> None:
        ask_file(
            self, "Choose an Argos Translate package", "Argos packages (*.argosmodel *.zip)", self._add_path
        )

    def _add_path(self, path: Path) -> None:
        self.add(str(path))

    def _open(self, part: QWidget) -> None:
        self.tabs.setCurrentWidget(self._areas[part])

    def _follow_emptiness(self) -> None:
        """With nothing installed the page opens on the catalogue, and turns back for the first model."""
        is_empty = not self._models.installed
        if is_empty and self._is_opening and self.installed.isVisible():
            self._open(self.catalogue)
        elif self._was_empty and not is_empty and self.tabs.currentWidget() is self._areas[self.catalogue]:
            self._open(self.installed)
        self._is_opening, self._was_empty = False, is_empty

    def _bring_forward(self, part: QWidget, card: QWidget, control: QWidget) -> None:
        def reveal() -> None:
            area = self._areas[part]
            area.verticalScrollBar().setValue(card.mapTo(part, card.rect().topLeft()).y())
            control.setFocus()

        for other in self.findChildren(Card):
            restyle(other, "role", "notice" if other is card else "card")
        self._open(part)
        QTimer.singleShot(0, card, reveal)  # Once the page is showing and laid out.

    def _follow_transfers(self) -> None:
        self._side.setVisible(bool(self.transfers.cards))

    def _load_if_first(self, name: str) -> None:
        if not (self._models.loaded or self._models.wanted or self.installed.job.is_running):
            self._models.load(name, fetch=False)
            self.transfers.forget(name)
            self._open(self.installed)

    def _survey(self) -> None:
        library = self._models.engine.library

        def show(found: tuple[list[Unfinished], int, list[tuning.Measured]]) -> None:
            unfinished, free_bytes, measured = found
            self.transfers.show_unfinished(unfinished)
            self.installed.show_surroundings(free_bytes, measured)

        self.workbench.bridge.start(
            Job(
                "library",
                lambda _: (library.unfinished(), free_disk(library.folder), tuning.remembered()),
                on_result=show,
                on_error=self.banner.show_error,
            )
        )


def _padded(part: QWidget) -> QScrollArea:
    return scrolling(frame(column(part, margins=(0, S, XS, L))))


def _dropped(data: QMimeData) -> list[str]:
    """Files, folders and links, or an id that was dragged as text."""
    if data.hasUrls():
        return [url.toLocalFile() or url.toString() for url in data.urls()]
    return [data.text()] if len(data.text().split()) == 1 else []
