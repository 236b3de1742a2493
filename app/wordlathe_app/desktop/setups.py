"""Each page's own model, and each chat's own model and options."""

from PySide6.QtCore import QObject, Signal

from wordlathe_app.desktop.pages.page import DocumentPage, Page
from wordlathe_app.desktop.pages.stack import PageStack
from wordlathe_app.desktop.workbench import Workbench

_MODELS = "page_models"
_OWN_KIND_OF_MODEL = "translate"


class Setups(QObject):
    """A page takes a model as its own once the user chooses one there, or works there.

    Until then it goes on with the one in use. A model chosen on a page that runs none is for the next page.
    """

    missing = Signal(str)
    """The model that the showing chat was written with is no longer installed."""

    def __init__(self, workbench: Workbench, stack: PageStack) -> None:
        super().__init__(stack)
        self._workbench, self._stack = workbench, stack
        self._models, self._options = workbench.models, workbench.options
        self._shown: tuple[str, str] | None = None
        self._asker: tuple[str, DocumentPage | None, str] | None = None
        self._for_next_page = ""
        self._general = ""
        """The last model in use on any page but Translate, whose models suit no other."""

    def start(self) -> None:
        self._stack.changed.connect(self._follow_page)
        self._models.changed.connect(self._follow_model)
        self._models.chosen.connect(self._assign)
        self._options.edited.connect(self._keep_options)
        self._general = last = self._workbench.preferences.get("model", "")
        self._models.is_unloaded = not last
        self._follow_page()
        if last and not self._models.upcoming:
            self._models.switch(last)

    @property
    def _keeper(self) -> DocumentPage | None:
        page = self._stack.page
        return page if isinstance(page, DocumentPage) and page.keeps_setup else None

    @property
    def _page_models(self) -> dict[str, str]:
        return self._workbench.layout.get(_MODELS, {}, dict[str, str])

    def _follow_page(self) -> None:
        if (shown := (self._stack.key, _document_id(self._stack.page))) != self._shown:
            self._shown = shown
            keeper = self._keeper
            own = keeper.autosave.setup.get("options") if keeper and keeper.is_saved else None
            self._options.use_own(own)
            self._apply_model()
        self._note_setup()

    def _apply_model(self) -> None:
        models, key, keeper = self._models, self._stack.key, self._keeper
        if not isinstance(self._stack.page, DocumentPage):
            return
        if models.is_choosing or models.is_unloaded:
            return
        if name := self._for_next_page:
            self._for_next_page = ""
            self._give(name, key, keeper)
        own = keeper.autosave.setup.get("model", "") if keeper and keeper.is_saved else ""
        if own and not models.may_be_installed(own):
            self.missing.emit(own)
        wishes = (own, self._page_models.get(key, ""), self._general)
        if name := next((each for each in wishes if each and models.may_be_installed(each)), ""):
            models.switch(name)

    def _note_setup(self) -> None:
        """What a page or a chat has not yet got of its own, it takes from what is in use."""
        page, key, name = self._stack.page, self._stack.key, self._models.upcoming
        if not isinstance(page, DocumentPage):
            return
        if self._models.loaded and not self._models.wanted:
            if page.is_saved and key not in self._page_models:
                self._give(name, key, None)
            if key != _OWN_KIND_OF_MODEL:
                self._general = name
        if page.keeps_setup:
            present = {"options": self._options.generation} | ({"model": name} if name else {})
            setup = page.autosave.setup
            setup |= present | setup if page.is_saved else present
            if page.is_saved and not self._options.is_own:
                self._options.use_own(setup["options"])

    def _keep_options(self) -> None:
        if keeper := self._keeper:
            keeper.autosave.setup["options"] = self._options.generation
            if keeper.is_saved:
                keeper.touch()

    def _follow_model(self) -> None:
        models = self._models
        if models.loaded:
            self._workbench.preferences.set("model", models.loaded.model.name)
        if models.is_choosing:
            self._asker = self._asker or (self._stack.key, self._keeper, _document_id(self._stack.page))
        elif asker := self._asker:
            self._asker = None
            if (asker[0], asker[2]) != self._shown:  # The user has moved on while it loaded.
                self._apply_model()
        self._note_setup()

    def _assign(self, name: str) -> None:
        key, keeper, id = self._asker or (self._stack.key, self._keeper, _document_id(self._stack.page))
        if isinstance(self._stack.pages[key], DocumentPage):
            self._give(name, key, keeper if keeper and keeper.document.id == id else None)
        elif name != self._workbench.preferences.get("model", ""):  # Not the same one, loaded again.
            self._for_next_page = name

    def _give(self, name: str, key: str, keeper: DocumentPage | None) -> None:
        self._workbench.layout.set(_MODELS, self._page_models | {key: name})
        if keeper and keeper.autosave.setup.get("model") != name:
            keeper.autosave.setup["model"] = name
            if keeper.is_saved:
                keeper.touch()


def _document_id(page: Page) -> str:
    return page.document.id if isinstance(page, DocumentPage) else ""
