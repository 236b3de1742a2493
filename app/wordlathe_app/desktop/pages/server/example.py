"""A snippet that makes a first request."""

from PySide6.QtWidgets import QComboBox, QFrame, QPlainTextEdit

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.server.connection import Connection
from wordlathe_app.desktop.theme import code_font
from wordlathe_app.desktop.widgets.basics import L, M, column, copy_to_clipboard, icon_button, named, row
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_app.server.offers import Offer, list_offers
from wordlathe_app.server.snippets import SNIPPETS
from wordlathe_engine.options import Presets

_HIDDEN_KEY = "•" * 12


class Example(QFrame):
    def __init__(self, workbench: Workbench, connection: Connection) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._workbench, self._connection = workbench, connection
        self._picked = ""
        self._default: str | None = None
        self.language = named(QComboBox(), "Language of the snippet")
        self.language.addItems(list(SNIPPETS))
        self.model = named(
            QComboBox(placeholderText="No model is installed"), "Model or preset of the snippet"
        )
        self.model.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.model.activated.connect(self._remember_pick)
        self.code = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Snippet")
        self.code.setProperty("role", "bare")
        self.code.setFont(code_font())
        copy = icon_button("copy", "Copy the snippet", self._copy)
        choices = row(self.language, self.model, copy, grow=self.model)
        self.setLayout(column(choices, self.code, spacing=M, margins=(L, L, L, M), grow=self.code))

        self._listing = JobSlot(workbench, self)
        for signal in (self.language.currentIndexChanged, self.model.currentIndexChanged, connection.changed):
            signal.connect(self._show)
        for signal in (
            workbench.models.changed,
            workbench.models.installed_changed,
            workbench.presets_changed,
        ):
            signal.connect(self._list_offers)
        self._show()

    def serve_presets_on(self, default: str | None) -> None:
        """The running server's default model. None while it is off."""
        self._default = default
        self._list_offers()

    def _snippet(self, key: str) -> str:
        write = SNIPPETS[self.language.currentText()]
        return write(self._connection.address.text(), key, self.model.currentText() or "MODEL")

    def _show(self) -> None:
        key = self._connection.key if self._connection.is_key_shown else _HIDDEN_KEY
        self.code.setPlainText(self._snippet(key).rstrip())

    def _copy(self) -> None:
        copy_to_clipboard(self._snippet(self._connection.key))
        self._workbench.status.emit("Copied the snippet, with the key in it.")

    def _remember_pick(self) -> None:
        self._picked = self.model.currentText()

    def _list_offers(self) -> None:
        models = self._workbench.models
        installed = [model.name for model in models.installed]
        default = models.upcoming if self._default is None else self._default

        def show(offers: list[Offer]) -> None:
            ids = [offer.id for offer in offers]
            loaded = [offer.id for offer in offers if offer.model == default]
            if ids != [self.model.itemText(index) for index in range(self.model.count())]:
                self.model.clear()
                self.model.addItems(ids)
            wanted = next((id for id in (self._picked, *loaded, *ids) if id in ids), "")
            self.model.setCurrentIndex(ids.index(wanted) if wanted else -1)

        self._listing.start(
            "light", lambda _: list_offers(installed, Presets().all()[0], default), on_result=show
        )
