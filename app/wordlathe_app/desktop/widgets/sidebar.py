"""The pages, and history below them."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QButtonGroup, QFrame

from wordlathe_app.desktop.page_list import PAGES
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    Action,
    M,
    S,
    button,
    column,
    icon_button,
    label,
    row,
)
from wordlathe_app.desktop.widgets.history_list import HistoryList
from wordlathe_app.desktop.workbench import Workbench


class Sidebar(QFrame):
    def __init__(self, workbench: Workbench, on_new: Action) -> None:
        super().__init__()
        self.setProperty("role", "side")
        self.setMinimumWidth(170)
        group = QButtonGroup(self)
        self.buttons = {}
        for number, entry in enumerate(PAGES, 1):
            nav = button(entry.title, role="nav", icon=entry.key, tip=f"Ctrl+{number}")
            nav.setText(f"  {entry.title}")
            nav.setIconSize(QSize(18, 18))
            nav.setCheckable(True)
            nav.clicked.connect(lambda _, key=entry.key: workbench.page_wanted.emit(key, ""))
            group.addButton(nav)
            self.buttons[entry.key] = nav
        self.history = HistoryList(workbench)
        heading = row(
            label("History", "small"),
            STRETCH,
            icon_button("plus", "New (Ctrl+N)", on_new),
            margins=(S, M, 0, 0),
        )
        self.setLayout(
            column(*self.buttons.values(), heading, self.history, spacing=2, margins=S, grow=self.history)
        )
