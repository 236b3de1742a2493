"""The parts that the page's lists share."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from wordlathe_app.desktop.widgets.basics import XS, ElidedLabel, Item, L, M, S, column, label, row, tooltip


def facts(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part)


def detail(text: str = "", role: str = "small") -> QLabel:
    """A wrapping line that takes no room while it is empty, if it is filled through `fill`."""
    line = label(text, role, wrap=True)
    line.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    if not text:
        line.hide()
    return line


def fill(line: QLabel, text: str) -> None:
    line.setText(text)
    line.setVisible(bool(text))


class Card(QFrame):
    """A model's name, with buttons beside it and lines below."""

    def __init__(self, title: str, name: str) -> None:
        super().__init__()
        self.name = name
        self.setProperty("role", "card")
        self.setAccessibleName(title)
        self.title = ElidedLabel(title, "heading")
        self.title.setToolTip(tooltip(name))
        self.badge = label(role="small")

    def lay_out(self, lines: list[Item], buttons: list[QWidget], *below: Item) -> None:
        text = column(row(self.title, self.badge, None), *lines, spacing=XS)
        top = row(text, column(row(*buttons), None), spacing=L, grow=text)
        self.setLayout(column(top, *below, spacing=S, margins=(L, M, L, M)))
