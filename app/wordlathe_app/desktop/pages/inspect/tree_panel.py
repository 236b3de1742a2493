"""The phrase tree of one sentence of the text, drawn and exported."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.theme import colour
from wordlathe_app.desktop.widgets.basics import (
    XS,
    ElidedLabel,
    M,
    S,
    button,
    column,
    copy_to_clipboard,
    icon_button,
    label,
    named,
    row,
    scrolling,
)
from wordlathe_app.desktop.widgets.dialogs import ask_save
from wordlathe_engine.files import write_output
from wordlathe_engine.inspection import CAVEAT, Drawing, PhraseTree, to_svg

_HEIGHT = 170
_LEVELS = (8, 18)
_INVITATION = "See how the loaded model groups the words of the sentence at the cursor."


class TreePanel(QFrame):
    stepped = Signal(int)

    def __init__(self, page: DocumentPage) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._page = page
        self.tree: PhraseTree | None = None
        self.canvas = _Canvas()
        self._area = named(scrolling(self.canvas), "Phrase tree")
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self._area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._area.setProperty("role", "canvas")
        self._area.setFixedHeight(_HEIGHT)
        self.note = ElidedLabel(role="small")
        self.position = label(role="small")
        self.previous = icon_button("left", "Previous sentence", lambda: self.stepped.emit(-1))
        self.next = icon_button("right", "Next sentence", lambda: self.stepped.emit(1))
        self.menu = QMenu(self)
        self.menu.addAction("Copy as brackets", lambda: self._copy(PhraseTree.brackets))
        self.menu.addAction(
            "Copy as shift and reduce", lambda: self._copy(lambda tree: "\n".join(tree.actions()))
        )
        self.menu.addAction(
            "Save as SVG…", lambda: ask_save(page, "Save the tree", "Phrase tree", "svg", self.save_svg)
        )
        self.export = icon_button("export", "Export the tree", menu=self.menu)
        self.draw = button("Draw tree", role="primary", icon="play", tip="Ctrl+Enter")
        self.stop = button("Stop", icon="stop", tip="Escape")
        self._of_tree = (self.previous, self.position, self.next, self.export, self._area)
        top = row(
            label("Phrase tree", "heading"),
            self.note,
            *self._of_tree[:-1],
            self.stop,
            self.draw,
            grow=self.note,
        )
        self.setLayout(column(top, self._area, spacing=XS, margins=(M, S, S, S)))
        self.show_tree(None)

    def show_tree(self, tree: PhraseTree | None, number: int = 0, count: int = 0) -> None:
        self.tree = tree
        for widget in self._of_tree:
            widget.setVisible(tree is not None)
        self.note.setText(CAVEAT if tree else _INVITATION)
        if tree:
            self.canvas.show_tree(tree)
            self._area.setAccessibleDescription(tree.brackets())
            self.position.setText(f"Sentence {number + 1:,} of {count:,}")
            self.previous.setEnabled(number > 0)
            self.next.setEnabled(number < count - 1)

    def _copy(self, form: Callable[[PhraseTree], str]) -> None:
        if self.tree:
            copy_to_clipboard(form(self.tree))

    def save_svg(self, path: Path) -> None:
        if tree := self.tree:
            job = Job(
                "disk",
                lambda _: write_output(path, to_svg([tree]), may_replace=True),
                on_error=self._page.show_error,
            )
            self._page.workbench.bridge.start(job)


class _Canvas(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.drawing = Drawing(0, 0, [], [])

    def show_tree(self, tree: PhraseTree) -> None:
        """Its levels close up until it fits, as far as they stay readable."""
        drawings = (
            tree.draw(self.fontMetrics().horizontalAdvance, level) for level in reversed(range(*_LEVELS))
        )
        for self.drawing in drawings:
            if self.drawing.height <= _HEIGHT - M:
                break
        self.setMinimumSize(round(self.drawing.width), round(self.drawing.height))
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        drawing = self.drawing
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate((self.width() - drawing.width) / 2, (self.height() - drawing.height) / 2)
            painter.setPen(QPen(colour("accent"), 1.5))
            for branch in drawing.branches:
                painter.drawPolyline([QPointF(*point) for point in branch])
            painter.setPen(colour("text"))
            for word, (x, y) in drawing.words:
                box = QRectF(x - drawing.width, y, 2 * drawing.width, drawing.height)
                painter.drawText(box, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop, word)
