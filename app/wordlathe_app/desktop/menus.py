"""The menu bar, which is also where the window-wide shortcuts live."""

from functools import partial
from pathlib import Path
from typing import Protocol

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from wordlathe_app.desktop.keys import show_keys
from wordlathe_app.desktop.page_list import PAGES
from wordlathe_app.desktop.pages.stack import PageStack
from wordlathe_app.desktop.text_size import TextSize
from wordlathe_app.desktop.widgets.basics import Action
from wordlathe_app.desktop.widgets.dialogs import ask_file
from wordlathe_app.desktop.widgets.header import Header
from wordlathe_app.desktop.widgets.sidebar import Sidebar
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.history import exchange


class WindowParts(Protocol):
    """What the menus ask of the window."""

    workbench: Workbench
    stack: PageStack
    header: Header
    sidebar: Sidebar
    text_size: TextSize

    def search_options(self) -> None: ...

    def show_settings(self) -> None: ...


def build_menus(window: QMainWindow, parts: WindowParts) -> None:
    workbench, bar = parts.workbench, window.menuBar()

    def import_history(path: Path) -> None:
        workbench.history.change(
            lambda history: exchange.import_file(history, path),
            lambda document: parts.stack.open_document(document.id),
        )

    file = bar.addMenu("&File")
    _add(file, "&New", parts.stack.new_document, "Ctrl+N")
    _add(
        file, "&Import into history…", lambda: ask_file(window, "Import", "Exports (*.json)", import_history)
    )
    _add(file, "Choose a &model…", parts.header.picker.showMenu, "Ctrl+L")
    file.addSeparator()
    _add(file, "&Settings…", parts.show_settings, "Ctrl+Shift+P").setMenuRole(
        QAction.MenuRole.PreferencesRole
    )
    _add(file, "&Quit", window.close, "Ctrl+Q")

    view = bar.addMenu("&View")
    for number, entry in enumerate(PAGES, 1):
        _add(view, entry.title, partial(parts.stack.go, entry.key), f"Ctrl+{number}")
    view.addSeparator()
    _add(view, "Search &history", parts.sidebar.history.search.setFocus, "Ctrl+K")
    _add(view, "Show or hide the &options", parts.header.options_toggle.click, "Ctrl+,")
    _add(view, "&Search options", parts.search_options, "Ctrl+Shift+K")
    view.addSeparator()
    _add(view, "&Larger text", lambda: parts.text_size.step(1), "Ctrl++", "Ctrl+=")
    _add(view, "S&maller text", lambda: parts.text_size.step(-1), "Ctrl+-")
    _add(view, "&Usual text size", lambda: parts.text_size.choose(100), "Ctrl+0")

    help_menu = bar.addMenu("&Help")
    _add(help_menu, "&Keyboard shortcuts", lambda: show_keys(window), "F1")
    _add(help_menu, "&Diagnostics", lambda: _diagnostics(window, workbench))
    _add(help_menu, "&About Wordlathe", lambda: _about(window, workbench))


def _add(menu: QMenu, text: str, action: Action, *keys: str) -> QAction:
    added = menu.addAction(text, lambda: action())
    added.setShortcuts([QKeySequence(each) for each in keys])
    return added


def _diagnostics(window: QWidget, workbench: Workbench) -> None:
    from wordlathe_app.desktop.diagnostics import show_diagnostics

    show_diagnostics(window, workbench)


def _about(window: QWidget, workbench: Workbench) -> None:
    from wordlathe_app.desktop.about import show_about

    show_about(window, workbench.bridge)
