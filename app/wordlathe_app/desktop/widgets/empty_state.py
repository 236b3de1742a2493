"""What a page shows before it has any content: what it is for, and what to do next."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.widgets.basics import STRETCH, XL, Item, M, column, frame, label, row

_WIDTH = 520


class EmptyState(QWidget):
    def __init__(self, title: str, explanation: str, *actions: Item) -> None:
        super().__init__()
        self.title = label(title, "title", wrap=True)
        self.explanation = label(explanation, "muted", wrap=True)
        for text in (self.title, self.explanation):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = frame(column(STRETCH, self.title, self.explanation, *actions, STRETCH, spacing=M))
        middle.setMaximumWidth(_WIDTH)
        self.setLayout(row(middle, margins=(XL, M, XL, M), grow=middle))
