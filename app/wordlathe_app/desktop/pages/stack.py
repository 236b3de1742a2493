"""Showing one page at a time, and routing documents to the pages that open them."""

from collections.abc import Sequence
from importlib import import_module

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from wordlathe_app.desktop.page_list import PAGES
from wordlathe_app.desktop.pages.page import DocumentPage, Page
from wordlathe_app.desktop.theme import theme
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.history import Contents, Document, History

_ENTRIES = {entry.key: entry for entry in PAGES}


class PageStack(QStackedWidget):
    changed = Signal()
    """Another page or document is showing, or its use of the context has changed."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self._welcome: QWidget | None = None
        self._is_first_start = not workbench.preferences.get("model", "")
        self.pages: dict[str, Page] = {}
        self.key = ""
        workbench.models.changed.connect(self._show)
        workbench.models.installed_changed.connect(self._follow_library)

    @property
    def page(self) -> Page:
        return self.pages[self.key]

    @property
    def is_welcoming(self) -> bool:
        return self.currentWidget() is self._welcome

    def go(self, key: str, text: str = "", *, resume: bool = True) -> Page:
        """`resume` reopens what a page that is shown for the first time last had open."""
        if key != self.key:
            self._workbench.status.emit("")  # It spoke of the page that was left.
        self.key = key if key in _ENTRIES else PAGES[0].key
        if self.key not in self.pages:
            self._build(resume=resume and not text)
        self._workbench.layout.set("page", self.key)
        if text:
            self.page.take_text(text)
        self._show()
        (self.currentWidget() or self.page).setFocus()
        return self.page

    @property
    def documents(self) -> list[Document]:
        """Those that are open."""
        pages = [page for page in self.pages.values() if isinstance(page, DocumentPage)]
        return [page.document for page in pages if page.is_saved]

    def open_document(self, id: str, part_id: str = "", words: Sequence[str] = ()) -> None:
        """With `words`, show where they are in that part."""

        def reveal(page: DocumentPage) -> None:
            if words and page.document.id == id:
                page.reveal(part_id, list(words))

        def show(contents: Contents) -> None:
            # What the command line generated reads as a chat: prompts, each with its results.
            kind = contents.document.kind
            page = self.go(kind, resume=False)
            if not isinstance(page, DocumentPage):
                page = self.go(PAGES[0].key, resume=False)
            assert isinstance(page, DocumentPage)
            page.open(contents)
            reveal(page)

        for key, page in self.pages.items():
            if isinstance(page, DocumentPage) and page.document.id == id:
                self.go(key)
                reveal(page)
                return
        self._workbench.history.read(lambda history: history.read(id, with_runs=False), show)

    def new_document(self) -> None:
        page = self.page if isinstance(self.page, DocumentPage) else self.go(PAGES[0].key)
        assert isinstance(page, DocumentPage)
        page.open()
        page.setFocus()

    def _build(self, resume: bool) -> None:
        key = self.key
        module = import_module(f"{__package__}.{key}.page")  # Only now, so that the window opens at once.
        page = self.pages[key] = getattr(module, f"{_ENTRIES[key].title}Page")(self._workbench)
        self.addWidget(page)
        theme().style(page)
        page.context_changed.connect(self.changed)
        if not isinstance(page, DocumentPage):
            return
        layout, setting = self._workbench.layout, f"{key}_document"
        last, blank = layout.get(setting, ""), page.document.id

        def read(history: History) -> Contents | None:
            return history.read(last, with_runs=False) if history.has(last) else None

        def reopen(contents: Contents | None) -> None:
            if contents and page.document.id == blank and page.is_blank():
                page.open(contents)

        page.document_changed.connect(lambda: layout.set(setting, page.document.id))
        page.document_changed.connect(self._show)
        if last and resume:
            self._workbench.history.read(read, reopen)

    def _follow_library(self) -> None:
        self._is_first_start = not self._workbench.models.installed
        self._show()

    def _show(self) -> None:
        if not self.key:
            return
        page, models = self.page, self._workbench.models
        has_content = isinstance(page, DocumentPage) and (page.is_saved or not page.is_blank())
        if page.needs_model and self._is_first_start and not (models.loaded or has_content):
            if self._welcome is None:
                from wordlathe_app.desktop.widgets.welcome import Welcome

                self._welcome = Welcome(models)
                self.addWidget(self._welcome)
                theme().style(self._welcome)
            self._welcome.setEnabled(not models.wanted)
            self.setCurrentWidget(self._welcome)
        elif self.currentWidget() is not page:
            self.setCurrentWidget(page)
            page.setFocus()
        self.changed.emit()
