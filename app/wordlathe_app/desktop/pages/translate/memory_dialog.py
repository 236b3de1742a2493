"""The translation memory of one pair: finding, deleting, importing and exporting its entries."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QHeaderView, QPushButton, QTreeWidget, QTreeWidgetItem

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.page import Page
from wordlathe_app.desktop.widgets.banner import Banner
from wordlathe_app.desktop.widgets.basics import button, label, named, row, search_field, shortcut, tooltip
from wordlathe_app.desktop.widgets.dialogs import ask_file, ask_save, dialog
from wordlathe_engine.documents import language_name
from wordlathe_engine.files import write_output
from wordlathe_engine.translation import Memory, MemoryEntry, import_tmx, to_tmx

_MOST_SHOWN = 200
_TYPING_MS = 120


class MemoryDialog(QObject):
    added = Signal()
    deleted = Signal(object)
    """The entries."""

    def __init__(self, page: Page, memory: Memory) -> None:
        super().__init__(page)
        self._page, self._memory = page, memory
        self._entries: list[MemoryEntry] = []
        self._is_open = True
        self._finding = JobSlot(page.workbench, self)
        self._banner, self._count = Banner(), label(role="muted")
        self._search = search_field("Find in the memory")
        self._list = table = named(QTreeWidget(), "Entries")
        table.setRootIsDecorated(False)
        table.setHeaderLabels(["Source", "Translation"])
        table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self._delete = button("Delete", self._delete_chosen, icon="trash")
        load = button("Import TMX…", lambda: ask_file(window, "Import", "*.tmx", self._import), icon="file")
        name = f"Memory {memory.source} {memory.target}"
        self._save = button(
            "Export TMX…", lambda: ask_save(window, "Export", name, "tmx", self._export), icon="export"
        )
        pair = f"{language_name(memory.source) or 'Any language'} into {language_name(memory.target)}"
        buttons = row(self._count, self._delete, load, self._save, grow=self._count)
        window = dialog(page, f"Translation memory: {pair}", self._search, self._banner, table, buttons)
        window.resize(800, 500)
        for each in window.findChildren(QPushButton):
            each.setAutoDefault(False)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self._find)
        self._search.textChanged.connect(lambda: self._typing.start())
        self._finding.failed.connect(self._banner.show_error)
        table.itemSelectionChanged.connect(lambda: self._delete.setEnabled(bool(table.selectedItems())))
        shortcut("Del", table, self._delete.click)
        window.finished.connect(self._close)
        self._find()

    def _find(self) -> None:
        memory, text = self._memory, self._search.text()
        self._finding.start(
            "disk",
            lambda _: (memory.find(text, _MOST_SHOWN), memory.count()),
            on_result=lambda found: self._show(*found),
        )

    def _show(self, entries: list[MemoryEntry], total: int) -> None:
        self._entries = entries
        self._list.clear()
        for entry in entries:
            texts = (entry.source + f"  [{entry.context.strip()}]" * bool(entry.context), entry.target)
            self._list.addTopLevelItem(
                item := QTreeWidgetItem([" ".join(text[:300].split()) for text in texts])
            )
            for column, text in enumerate(texts):
                item.setToolTip(column, tooltip(text[:1000]))
        shown = f"{len(entries):,} of " * (len(entries) < total)
        counted = f"{shown}{total:,} {'entry' if total == 1 else 'entries'}"
        self._count.setText(counted if total else "Sentences that you confirm are kept here.")
        self._save.setEnabled(bool(total))
        self._delete.setEnabled(False)

    def _delete_chosen(self) -> None:
        def done(count: int) -> None:
            self.deleted.emit(chosen)
            self._tell(
                f"Deleted {count:,}.", "Undo", lambda: self._change(lambda: self._memory.add(chosen), undone)
            )

        def undone(_: int) -> None:
            self.added.emit()

        chosen = [self._entries[self._list.indexOfTopLevelItem(item)] for item in self._list.selectedItems()]
        self._change(lambda: self._memory.delete(chosen), done)

    def _import(self, path: Path) -> None:
        def done(report: object) -> None:
            self._tell(str(report))
            self.added.emit()

        self._tell(f"Importing {path.name}…")
        self._change(lambda: import_tmx(path, self._memory), done)

    def _export(self, path: Path) -> None:
        def write() -> None:
            memory = self._memory
            write_output(
                path, to_tmx(reversed(memory.find()), memory.source, memory.target), may_replace=True
            )

        self._change(write, lambda _: self._tell(f"Saved {path}."))

    def _change[T](self, work: Callable[[], T], then: Callable[[T], object]) -> None:
        """It goes on if the dialog is closed, and then reports to the page."""

        def done(result: T) -> None:
            then(result)
            if self._is_open:
                self._find()

        job = Job(
            "disk", lambda _: work(), on_result=done, on_error=lambda error: self._messages.show_error(error)
        )
        self._page.workbench.bridge.start(job)

    @property
    def _messages(self) -> Banner:
        return self._banner if self._is_open else self._page.banner

    def _tell(self, text: str, action: str = "", on_action: Callable[[], object] | None = None) -> None:
        self._messages.show_notice(text, action, on_action)

    def _close(self) -> None:
        self._is_open = False
        self._typing.stop()
        self._finding.drop()
