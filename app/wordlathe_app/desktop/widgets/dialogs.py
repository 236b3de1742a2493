"""Dialogs that answer through a callback, so that no second event loop runs inside a slot."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QLineEdit, QPlainTextEdit, QWidget

from wordlathe_app.desktop.theme import code_font, theme
from wordlathe_app.desktop.widgets.basics import (
    Action,
    Item,
    L,
    M,
    button,
    column,
    copy_to_clipboard,
    label,
    named,
)


def dialog(
    parent: QWidget, title: str, *items: Item, accept: str = "", on_accept: Action | None = None
) -> QDialog:
    """Opens at once. With no `accept` label it has only a Close button."""
    window = QDialog(parent)
    window.setWindowTitle(title)
    window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = QDialogButtonBox()
    buttons.addButton(button("Cancel" if accept else "Close"), QDialogButtonBox.ButtonRole.RejectRole)
    if accept:
        buttons.addButton(default := button(accept, role="primary"), QDialogButtonBox.ButtonRole.AcceptRole)
        default.setDefault(True)
    buttons.accepted.connect(window.accept)
    buttons.rejected.connect(window.reject)
    if on_accept:
        window.accepted.connect(on_accept)
    window.setLayout(column(*items, buttons, spacing=M, margins=L))
    window.setMinimumWidth(440)
    theme().style(window)
    window.open()
    return window


def ask_text(
    parent: QWidget, title: str, prompt: str, accept: str, on_text: Callable[[str], object], text: str = ""
) -> QDialog:
    field = named(QLineEdit(text), title)
    field.selectAll()

    def answer() -> None:
        if typed := field.text().strip():
            on_text(typed)

    return dialog(parent, title, label(prompt, wrap=True), field, accept=accept, on_accept=answer)


def show_text(parent: QWidget, title: str, explanation: str, text: str) -> QDialog:
    view = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), title)
    view.setFont(code_font())
    view.setMinimumSize(700, 400)
    view.setPlainText(text)
    copy = button("Copy", lambda: copy_to_clipboard(text), icon="copy")
    window = dialog(parent, title, label(explanation, "muted", wrap=True), view)
    window.findChildren(QDialogButtonBox)[0].addButton(copy, QDialogButtonBox.ButtonRole.ActionRole)
    return window


def ask_file(parent: QWidget, title: str, filters: str, on_path: Callable[[Path], object]) -> QFileDialog:
    return _open(QFileDialog(parent, title, "", filters, fileMode=QFileDialog.FileMode.ExistingFile), on_path)


def ask_files(
    parent: QWidget, title: str, filters: str, on_paths: Callable[[list[Path]], object]
) -> QFileDialog:
    chooser = QFileDialog(parent, title, "", filters, fileMode=QFileDialog.FileMode.ExistingFiles)
    chooser.filesSelected.connect(lambda paths: on_paths([Path(path) for path in paths]))
    return _open(chooser, lambda _: None)


def ask_folder(parent: QWidget, title: str, on_path: Callable[[Path], object]) -> QFileDialog:
    return _open(QFileDialog(parent, title, fileMode=QFileDialog.FileMode.Directory), on_path)


def ask_save(
    parent: QWidget, title: str, name: str, suffix: str, on_path: Callable[[Path], object]
) -> QFileDialog:
    """The dialog asks before it lets a file be replaced."""
    chooser = QFileDialog(parent, title, "", f"*.{suffix}", acceptMode=QFileDialog.AcceptMode.AcceptSave)
    chooser.setDefaultSuffix(suffix)
    stem = "".join(char if char.isalnum() or char in " -_." else " " for char in name).strip(" .")[:80]
    chooser.selectFile(f"{stem or 'Untitled'}.{suffix}")
    return _open(chooser, on_path)


def _open(chooser: QFileDialog, on_path: Callable[[Path], object]) -> QFileDialog:
    chooser.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    chooser.fileSelected.connect(lambda path: on_path(Path(path)))
    theme().style(chooser)
    chooser.open()
    return chooser
