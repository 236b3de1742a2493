"""The first start: one click to a working model."""

from PySide6.QtWidgets import QFrame, QLineEdit, QPushButton

from wordlathe_app.desktop.model_control import ModelControl
from wordlathe_app.desktop.widgets.basics import (
    XS,
    L,
    M,
    button,
    column,
    frame,
    icon_button,
    label,
    named,
    row,
)
from wordlathe_app.desktop.widgets.dialogs import ask_folder
from wordlathe_app.desktop.widgets.empty_state import EmptyState
from wordlathe_engine.models import STARTER, CatalogueEntry, format_bytes, read_catalogue, recommended


class Welcome(EmptyState):
    def __init__(self, models: ModelControl) -> None:
        starter = next(entry for entry in read_catalogue() if entry.name == STARTER)
        cards = [_card(models, starter, "Quick start", "primary")]
        if (best := recommended()) != starter:
            cards.append(_card(models, best, "Best fit for this computer", ""))
        field = named(QLineEdit(placeholderText="Or any Hugging Face id or folder"), "Model id or folder")

        def load_typed() -> None:
            if typed := field.text().strip():
                models.load(typed)

        field.returnPressed.connect(load_typed)
        browse = icon_button(
            "folder",
            "Choose a folder",
            lambda: ask_folder(self, "Choose a model's folder", lambda path: models.load(str(path))),
        )
        super().__init__(
            "Welcome to Wordlathe",
            "Pick a model to download. After that, it all runs here, with no network.",
            *cards,
            row(field, browse, button("Get it", load_typed)),
        )
        self.setFocusProxy(cards[0].findChildren(QPushButton)[0])


def _card(models: ModelControl, entry: CatalogueEntry, why: str, role: str) -> QFrame:
    facts = f"{why} · {format_bytes(entry.download_bytes)} · {entry.licence}"
    text = column(
        label(entry.title, "heading"),
        label(entry.description, wrap=True),
        label(facts, "small", wrap=True),
        spacing=XS,
    )
    get = button("Download", lambda: models.load(entry.name), role, "download")
    get.setAccessibleName(f"Download {entry.title}")
    return frame(row(text, get, spacing=M, margins=L, grow=text), "card")
