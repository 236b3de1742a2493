"""Help > Keyboard shortcuts. docs/keys.md is generated from the same table."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from wordlathe_app.desktop.widgets.basics import STRETCH, XL, XS, L, M, column, label, row
from wordlathe_app.desktop.widgets.dialogs import dialog

KEYS = {
    "Everywhere": {
        "Ctrl+1": "Go to Chat; 2 to 7 are the other pages",
        "Ctrl+N": "New chat or document",
        "Ctrl+L": "Choose a model",
        "Ctrl+K": "Search history",
        "Ctrl+,": "Show or hide the options",
        "Ctrl+Shift+K": "Search the options",
        "Ctrl++": "Larger text, as is Ctrl+wheel",
        "Ctrl+-": "Smaller text",
        "Ctrl+0": "The usual text size",
        "Ctrl+Shift+P": "Settings",
        "Esc": "Stop",
        "F1": "Show these keys",
    },
    "In the history list": {"F2": "Rename", "Ctrl+P": "Pin or unpin", "Del": "Delete"},
    "Chat": {
        "Enter": "Send",
        "Shift+Enter": "New line",
        "Ctrl+R": "Write another reply",
        "Ctrl+F": "Find in the chat",
        "Ctrl+O": "Attach a document",
    },
    "Write, Compare and Inspect": {
        "Ctrl+Enter": "Run",
        "Ctrl+R": "Regenerate, on Write",
        "Ctrl+O": "Open a text file, on Write",
        "Ctrl+S": "Save the text, on Write",
    },
    "Compare's cases": {
        "Enter": "Edit a case",
        "Ctrl+V": "Paste rows from a spreadsheet",
        "Del": "Empty the cells, or remove whole rows",
    },
    "Translate": {
        "Ctrl+O": "Open a document",
        "Ctrl+S": "Save the result",
        "Ctrl+R": "Translate what is out of date",
        "F8": "Next flagged sentence",
        "Enter": "Edit a sentence, or confirm it",
        "Shift+Enter": "Break the line",
        "Ctrl+H": "Find and replace",
        "Alt+Down": "Other words for this one",
        "Ctrl+Enter": "Finish the sentence from the cursor",
    },
}
_IN_FIRST_COLUMN = 3


def show_keys(parent: QWidget) -> QDialog:
    groups = list(KEYS.items())
    halves = (groups[:_IN_FIRST_COLUMN], groups[_IN_FIRST_COLUMN:])
    columns = (column(_grid(half), STRETCH) for half in halves)
    window = dialog(parent, "Keyboard shortcuts", row(*columns, spacing=XL + L))
    window.resize(window.sizeHint())  # Qt would keep it to two thirds of the screen, and cut the lines.
    return window


def _grid(groups: list[tuple[str, dict[str, str]]]) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(L)
    grid.setVerticalSpacing(XS)
    for title, keys in groups:
        heading = label(title, "heading")
        heading.setContentsMargins(0, M if grid.count() else 0, 0, 0)
        grid.addWidget(heading, grid.rowCount(), 0, 1, 2)
        for pressed, effect in keys.items():
            native = QKeySequence(pressed).toString(QKeySequence.SequenceFormat.NativeText)  # ⌘ on macOS.
            grid.addWidget(label(native, "muted"), at := grid.rowCount(), 0)
            grid.addWidget(label(effect), at, 1)
    return grid
