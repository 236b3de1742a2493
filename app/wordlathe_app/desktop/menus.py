"""The menu bar, which is also where the window-wide shortcuts live."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from wordlathe_app.desktop.keys import show_keys
from wordlathe_app.desktop.pages.registry import PAGES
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

    file = bar.addMenu("&File")
    _add(file, "&New", window.stack.new_document, "Ctrl+N")
    _add(
        file, "&Import into history…", lambda: ask_file(window, "Import", "Exports (*.json)", import_history)
    )
    _add(file, "Choose a &model…", window.header.picker.showMenu, "Ctrl+L")
    file.addSeparator()
    _add(file, "&Settings…", window.show_settings, "Ctrl+Shift+P").setMenuRole(
        QAction.MenuRole.PreferencesRole
    )
    _add(file, "&Quit", window.close, "Ctrl+Q")

    view = bar.addMenu("&View")
    for number, entry in enumerate(PAGES, 1):
        _add(view, entry.title, partial(window.stack.go, entry.key), f"Ctrl+{number}")
    view.addSeparator()
    _add(view, "Search &history", window.sidebar.history.search.setFocus, "Ctrl+K")
    _add(view, "Show or hide the &options", window.header.options_toggle.click, "Ctrl+,")
    _add(view, "&Search options", window.search_options, "Ctrl+Shift+K")
    view.addSeparator()
    _add(view, "&Larger text", lambda: window.text_size.step(1), "Ctrl++", "Ctrl+=")
    _add(view, "S&maller text", lambda: window.text_size.step(-1), "Ctrl+-")
    _add(view, "&Usual text size", lambda: window.text_size.choose(100), "Ctrl+0")

    help_menu = bar.addMenu("&Help")
    _add(help_menu, "&Keyboard shortcuts", lambda: show_keys(window), "F1")
    _add(help_menu, "&Diagnostics", lambda: _diagnostics(window))
    _add(help_menu, "&About Wordlathe", lambda: _about(window))


def _add(menu: QMenu, text: str, action: Action, *keys: str) -> QAction:
    added = menu.addAction(text, lambda: action())
    added.setShortcuts([QKeySequence(each) for each in keys])
    return added


def _diagnostics(window: "MainWindow") -> None:
    from wordlathe_app.desktop.diagnostics import show_diagnostics

    show_diagnostics(window, window.workbench)


def _about(window: "MainWindow") -> None:
    from wordlathe_app.desktop.about import show_about

    show_about(window)
