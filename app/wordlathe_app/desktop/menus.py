"""The menu bar, which is also where the window-wide shortcuts live."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu

from wordlathe_app.desktop.keys import show_keys
from wordlathe_app.desktop.pages.registry import PAGES
from wordlathe_app.desktop.theme import CHOICES, theme
from wordlathe_app.desktop.widgets.basics import Action
from wordlathe_app.desktop.widgets.dialogs import ask_file
from wordlathe_engine.history import exchange

if TYPE_CHECKING:
    from wordlathe_app.desktop.window import MainWindow


def build_menus(window: "MainWindow") -> None:
    workbench, bar = window.workbench, window.menuBar()

    def import_history(path: Path) -> None:
        workbench.history.change(
            lambda history: exchange.import_file(history, path),
            lambda document: window.stack.open_document(document.id),
        )

    def choose_theme(choice: str) -> None:
        workbench.preferences.set("theme", choice)
        theme().choose(choice)

    file = bar.addMenu("&File")
    _add(file, "&New", window.stack.new_document, "Ctrl+N")
    _add(
        file, "&Import into history…", lambda: ask_file(window, "Import", "Exports (*.json)", import_history)
    )
    _add(file, "Choose a &model…", window.header.picker.showMenu, "Ctrl+L")
    file.addSeparator()
    _add(file, "&Quit", window.close, "Ctrl+Q")

    view = bar.addMenu("&View")
    for number, entry in enumerate(PAGES, 1):
        _add(view, entry.title, partial(window.stack.go, entry.key), f"Ctrl+{number}")
    view.addSeparator()
    _add(view, "Search &history", window.sidebar.history.search.setFocus, "Ctrl+K")
    _add(view, "Show or hide the &options", window.header.options_toggle.click, "Ctrl+,")
    _add(view, "&Search options", window.search_options, "Ctrl+Shift+K")
    view.addSeparator()
    themes, group = view.addMenu("&Theme"), QActionGroup(window)
    for choice in CHOICES:
        action = group.addAction(themes.addAction(choice.capitalize(), partial(choose_theme, choice)))
        action.setCheckable(True)
        action.setChecked(choice == theme().choice)

    help_menu = bar.addMenu("&Help")
    _add(help_menu, "&Keyboard shortcuts", lambda: show_keys(window), "F1")
    _add(help_menu, "&Diagnostics", lambda: _diagnostics(window))
    _add(help_menu, "&About Wordlathe", lambda: _about(window))


def _add(menu: QMenu, text: str, action: Action, keys: str = "") -> None:
    menu.addAction(text, keys, lambda: action())


def _diagnostics(window: "MainWindow") -> None:
    from wordlathe_app.desktop.diagnostics import show_diagnostics

    show_diagnostics(window, window.workbench)


def _about(window: "MainWindow") -> None:
    from wordlathe_app.desktop.about import show_about

    show_about(window)
