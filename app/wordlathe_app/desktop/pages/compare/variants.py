"""An editor for a text that may have several variants."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QMenu, QWidget

from wordlathe_app.desktop.theme import colour, styled_size, theme
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    ElidedLabel,
    button,
    clear_layout,
    column,
    icon_button,
    named,
    row,
)
from wordlathe_app.desktop.widgets.text_edit import TextEdit, as_stored, qt_length
from wordlathe_engine.comparison import letter
from wordlathe_engine.text import name_key, place_spans

_LINES, _MOST_BUTTONS, _MARKED_CHARACTERS = 5, 5, 10_000


class PlaceMarker(QSyntaxHighlighter):
    """Marks a template's places, and underlines those that name no column."""

    def __init__(self, editor: TextEdit) -> None:
        super().__init__(editor.document())
        self._columns: set[str] = set()
        theme().changed.connect(self.rehighlight)

    def show_columns(self, columns: list[str]) -> None:
        if (keys := set(map(name_key, columns))) != self._columns:
            self._columns = keys
            self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        for name, start, end in place_spans(text[:_MARKED_CHARACTERS]) if self._columns else ():
            style, is_known = QTextCharFormat(), name_key(name) in self._columns
            style.setForeground(colour("accent" if is_known else "danger"))
            style.setBackground(colour("accent_soft" if is_known else "danger_soft"))
            style.setFontUnderline(not is_known)
            self.setFormat(qt_length(text[:start]), qt_length(text[start:end]), style)


class VariantEditor(QWidget):
    changed = Signal()

    def __init__(self, title: str, placeholder: str) -> None:
        super().__init__()
        self.texts = [""]
        self._current, self._noun = 0, title.lower()
        self.editor = TextEdit(title, placeholder)
        self.editor.setMinimumWidth(80)
        self._fit()
        theme().changed.connect(self._fit)
        self.editor.setAcceptDrops(False)  # A dropped file goes to the page.
        self.editor.textChanged.connect(self._follow_typing)
        self.heading = ElidedLabel(title, "heading")
        self._letters = row(spacing=0)
        self._remove = icon_button("trash", f"Remove this variant of the {self._noun}", self._remove_current)
        add = icon_button("plus", f"Add a variant of the {self._noun}", lambda: self.add(self.editor.text()))
        top = row(self.heading, self._letters, add, STRETCH, self._remove, spacing=XS)
        top.addStrut(styled_size(button("A", role="flat")).height())
        self.setLayout(column(top, self.editor, spacing=0))
        self.setFocusProxy(self.editor)
        self._show(0)

    def set_texts(self, texts: list[str], current: int = 0) -> None:
        self.texts = list(texts)
        self._show(current)
        self.changed.emit()

    def add(self, text: str) -> None:
        self.set_texts([*self.texts, text], len(self.texts))
        self.editor.setFocus()

    def put_first(self, text: str) -> None:
        """The first variant is the baseline. Nothing that was typed is lost."""
        others = [each for each in self.texts if each != text]
        self.set_texts([text, *others * (others != [""])])

    def insert(self, text: str) -> None:
        self.editor.insertPlainText(text)
        self.editor.setFocus()

    def _fit(self) -> None:
        self.editor.setFixedHeight(self.editor.fontMetrics().lineSpacing() * _LINES + 22)

    def _remove_current(self) -> None:
        at = self._current
        self.set_texts(self.texts[:at] + self.texts[at + 1 :], max(0, at - 1))
        self.editor.setFocus()

    def _follow_typing(self) -> None:
        if (text := self.editor.text()) != as_stored(self.texts[self._current]):
            self.texts[self._current] = text
            self.changed.emit()

    def _choose(self, index: int) -> None:
        self._show(index)
        self.editor.setFocus()

    def _show(self, current: int) -> None:
        self._current, count = current, len(self.texts)
        with QSignalBlocker(self.editor):
            self.editor.setPlainText(self.texts[current])
        self.editor.moveCursor(QTextCursor.MoveOperation.End)
        self._remove.setVisible(count > 1)
        clear_layout(self._letters)
        if count > _MOST_BUTTONS:
            chooser = named(
                button(f"{letter(current)} of {count}", role="menu"), f"Variant of the {self._noun}"
            )
            chooser.setMenu(menu := QMenu(chooser))
            for index in range(count):
                menu.addAction(letter(index), partial(self._choose, index))
            self._letters.addWidget(chooser)
            return
        for index in range(count if count > 1 else 0):
            tab = button(letter(index), partial(self._choose, index), "flat")
            tab.setCheckable(True)
            tab.setChecked(index == current)
            self._letters.addWidget(named(tab, f"Variant {letter(index)} of the {self._noun}"))
