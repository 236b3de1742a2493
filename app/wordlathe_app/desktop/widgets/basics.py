"""Small builders that keep spacing, roles and accessible names the same everywhere."""

import html
from collections.abc import Callable, Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QTabWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from wordlathe_app.desktop.theme import icon as themed_icon
from wordlathe_app.desktop.theme import set_icon
from wordlathe_engine.progress import Progress

XS, S, M, L, XL = 4, 8, 12, 16, 24
STRETCH = None
type Item = QWidget | QLayout | None
type Margins = int | tuple[int, int, int, int]
type Action = Callable[[], object]


def row(*items: Item, spacing: int = S, margins: Margins = 0, grow: Item = None) -> QHBoxLayout:
    """`grow` is the item that takes the spare room."""
    return _fill(QHBoxLayout(), items, spacing, margins, grow)


def column(*items: Item, spacing: int = S, margins: Margins = 0, grow: Item = None) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, spacing, margins, grow)


def frame(layout: QLayout, role: str = "") -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    content.setObjectName("content")
    area.setWidget(content)
    return area


def tabs(name: str, pages: Mapping[str, QWidget]) -> QTabWidget:
    widget = named(QTabWidget(), name)
    widget.tabBar().setAccessibleName(name)
    for title, page in pages.items():
        widget.addTab(page, title)
    return widget


def named[Widget: QWidget](widget: Widget, name: str) -> Widget:
    """Give it the name that a screen reader speaks."""
    widget.setAccessibleName(name)
    return widget


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Always plain text: a bare QLabel would treat anything that looks like HTML as HTML."""
    widget = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setText(text)
    widget.setProperty("role", role)
    if wrap:
        widget.setMinimumWidth(40)  # A long path must not widen the window.
    return widget


class ElidedLabel(QLabel):
    """One line of plain text that gives way, with an ellipsis, when there is no room."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.setText(text)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, _: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), text)


class ProgressBar(QProgressBar):
    def __init__(self) -> None:
        super().__init__(textVisible=False)
        self.setAccessibleName("Progress")

    def show_progress(self, progress: Progress) -> None:
        """In thousandths, since a count of bytes would overflow Qt's integers."""
        self.setMaximum(1000 if progress.total else 0)
        self.setValue(1000 * progress.done // max(1, progress.total))


def button(
    text: str, action: Action | None = None, role: str = "", icon: str = "", tip: str = ""
) -> QPushButton:
    widget = QPushButton(literal(text))
    widget.setProperty("role", role)
    widget.setAccessibleName(text)
    if icon:
        set_icon(widget, icon, "on_accent" if role == "primary" else "muted")
    if tip:
        widget.setToolTip(tooltip(tip))
    if action:
        widget.clicked.connect(lambda: action())
    return widget


def icon_button(icon: str, name: str, action: Action | None = None, menu: QMenu | None = None) -> QToolButton:
    widget = QToolButton()
    widget.setAccessibleName(name)
    widget.setToolTip(tooltip(name))
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    set_icon(widget, icon)
    if action:
        widget.clicked.connect(lambda: action())
    if menu:
        widget.setMenu(menu)
        widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return widget


def search_field(name: str) -> QLineEdit:
    """With its own clear button: Qt's searches the desktop's icon themes, which takes a tenth of a second."""
    field = named(QLineEdit(placeholderText=name), name)
    clear = field.addAction(themed_icon("close"), QLineEdit.ActionPosition.TrailingPosition)
    clear.setText("Clear")
    clear.setVisible(False)
    clear.triggered.connect(field.clear)
    field.textChanged.connect(lambda text: clear.setVisible(bool(text)))
    return field


def shortcut(keys: str, scope: QWidget, action: Action) -> QShortcut:
    """Works anywhere in the window while `scope` is visible."""
    made = QShortcut(scope)
    # Qt calls the number pad's key Enter.
    made.setKeys([QKeySequence(each) for each in dict.fromkeys((keys, keys.replace("Return", "Enter")))])
    made.activated.connect(lambda: action())
    return made


def tooltip(text: str) -> str:
    """Tooltips guess at HTML too."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def literal(text: str) -> str:
    """For buttons and menus, where & marks a shortcut."""
    return text.replace("&", "&&")


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def copy_to_clipboard(text: str) -> None:
    QApplication.clipboard().setText(text)


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def _fill[Box: QBoxLayout](
    box: Box, items: tuple[Item, ...], spacing: int, margins: Margins, grow: Item
) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item, int(item is grow))
        else:
            box.addWidget(item, int(item is grow))
    return box
