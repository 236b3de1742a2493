"""The sidebar's searchable list of past work."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu, QWidget

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.widgets.basics import S, column, label, named, search_field, tooltip
from wordlathe_app.desktop.widgets.dialogs import ask_save, ask_text
from wordlathe_app.desktop.widgets.history_rows import LISTING, HistoryRows
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.files import write_output
from wordlathe_engine.history import Contents, Listing, exchange, matcher, to_markdown, words_of

_PAGE = 100


class HistoryList(QWidget):
    chosen = Signal(str, str, list)
    """An entry's id and, after a search, the part that matched and the words."""
    deleted = Signal(object)

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._history = history = workbench.history
        self._finding = JobSlot(workbench, self)
        self._words: list[str] = []
        self._limit = _PAGE
        self._open_id = ""
        self.listings: list[Listing] = []
        self.search = search_field("Search history")
        self.list = named(QListWidget(), "History")
        self._rows = HistoryRows(self.list)
        self.list.setItemDelegate(self._rows)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._empty = label(role="small", wrap=True)
        self._empty.setContentsMargins(S, 0, S, 0)
        self.setLayout(column(self.search, self._empty, self.list, grow=self.list))

        self._menu = QMenu(self)
        self._pin = self._add_action("Pin", self._toggle_pin, "Ctrl+P")
        self._add_action("Rename…", self._rename, "F2")
        self._add_action("Export as Markdown…", lambda listing: self._export(listing, "md", to_markdown))
        self._add_action("Export as JSON…", lambda listing: self._export(listing, "json", exchange.to_json))
        self._add_action("Delete", lambda listing: history.delete(listing.id, self.deleted.emit), "Del")
        self._typing = QTimer(self, singleShot=True, interval=100)
        self._typing.timeout.connect(self.refresh)
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self.list.setFocus)
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)
        self.list.customContextMenuRequested.connect(self._show_menu)
        self.list.verticalScrollBar().valueChanged.connect(self._fetch_more)
        history.changed.connect(self.refresh)
        self._finding.failed.connect(history.failed)

    def refresh(self) -> None:
        query, limit = self.search.text(), self._limit
        finding = self._history.task(lambda history: history.find(query, limit, pinned_first=True))
        self._finding.start("disk", finding, on_result=lambda found: self._show(found, words_of(query)))

    def mark_open(self, id: str) -> None:
        is_news, self._open_id = id != self._open_id, id
        self._select(id if is_news else self._pointed_id())

    def _pointed_id(self) -> str:
        """While the user is in the list, the selection is theirs: Delete must not land on another entry."""
        is_in_use, at = self.list.hasFocus() or self._menu.isVisible(), self.list.currentRow()
        return self.listings[at].id if is_in_use and at >= 0 else self._open_id

    def _select(self, id: str) -> None:
        self.list.setCurrentRow(
            next((at for at, listing in enumerate(self.listings) if listing.id == id), -1)
        )

    def _show(self, listings: list[Listing], words: list[str]) -> None:
        self._words, self._rows.sought = words, matcher(words) if words else None
        pointed, self.listings = self._pointed_id(), listings
        while self.list.count() > len(listings):
            self.list.takeItem(self.list.count() - 1)
        for at, listing in enumerate(listings):  # In place, so that the list does not scroll.
            item = self.list.item(at) or QListWidgetItem()
            if item.data(LISTING) != listing:
                item.setData(LISTING, listing)
                title = f"{listing.title or 'Untitled'}{' (pinned)' * listing.pinned}"
                item.setText("\n".join(filter(None, (title, listing.excerpt))))
                item.setToolTip(tooltip(item.text()))
            if at == self.list.count():
                self.list.addItem(item)
        self.list.viewport().update()
        self._empty.setText(
            "Nothing matches." if self.search.text() else "Your chats and documents are kept here."
        )
        self._empty.setVisible(not listings)
        self.list.setAutoScroll(False)
        self._select(pointed)
        self.list.setAutoScroll(True)

    def _search(self) -> None:
        self._limit = _PAGE
        self._typing.start()

    def _fetch_more(self, position: int) -> None:
        if position == self.list.verticalScrollBar().maximum() and len(self.listings) == self._limit:
            self._limit *= 2
            self.refresh()

    def _choose(self, item: QListWidgetItem) -> None:
        listing = self.listings[self.list.row(item)]
        self.chosen.emit(listing.id, listing.part, self._words)

    def _add_action(self, text: str, act: Callable[[Listing], object], keys: str = "") -> QAction:
        action = QAction(
            text, self, shortcut=QKeySequence(keys), shortcutContext=Qt.ShortcutContext.WidgetShortcut
        )
        action.triggered.connect(
            lambda: self.list.currentRow() >= 0 and act(self.listings[self.list.currentRow()])
        )
        self.list.addAction(action)
        self._menu.addAction(action)
        return action

    def _show_menu(self, point: QPoint) -> None:
        if self.list.currentRow() >= 0:
            self._pin.setText("Unpin" if self.listings[self.list.currentRow()].pinned else "Pin")
            self._menu.popup(self.list.mapToGlobal(point))

    def _toggle_pin(self, listing: Listing) -> None:
        self._history.change(lambda history: history.pin(listing.id, not listing.pinned))

    def _rename(self, listing: Listing) -> None:
        def rename(title: str) -> None:
            self._history.change(lambda history: history.rename(listing.id, title))

        ask_text(self, "Rename", "A new title:", "Rename", rename, listing.title)

    def _export(self, listing: Listing, suffix: str, render: Callable[[Contents], str]) -> None:
        def write(path: Path) -> None:
            self._history.change(
                lambda history: write_output(path, render(history.read(listing.id)), may_replace=True)
            )

        ask_save(self, "Export", listing.title, suffix, write)
