"""The scrolling list of messages. Only the newest have widgets until the reader scrolls back."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea

from wordlathe_app.desktop.pages.chat.message_view import MessageActions, MessageView
from wordlathe_app.desktop.widgets.basics import STRETCH, L, M, S, button, column, frame, row
from wordlathe_engine.history.records import Part

READING_WIDTH = 800
_BATCH = 10
_NEAR = 8


class Transcript(QScrollArea):
    grew = Signal()
    """Earlier messages have been given widgets."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Messages")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.asked = MessageActions(self)
        self.views: list[MessageView] = []
        self._path: list[Part] = []
        self._first = 0
        self._keep_from_end: int | None = 0
        """The distance from the end to hold as the content changes height. None holds the top instead."""
        self.earlier = button("Show earlier messages", self._show_earlier, "flat")
        self._list = column(spacing=S)
        middle = frame(column(self.earlier, self._list, STRETCH, margins=(0, M, 0, 0)))
        middle.setMaximumWidth(READING_WIDTH)
        content = frame(row(middle, margins=(L, 0, L, 0), grow=middle))
        content.setObjectName("content")
        self.setWidget(content)
        self.to_end = button("Latest", self.follow, icon="down")
        self.to_end.setParent(self)
        self.to_end.hide()
        bar = self.verticalScrollBar()
        self._is_own_scroll = False
        bar.rangeChanged.connect(self._hold_position)
        bar.valueChanged.connect(self._follow_reader)
        self.asked.text_selected.connect(self._let_go)

    @property
    def first_shown(self) -> int:
        """The position in the chat of the first message that has a widget."""
        return self._first

    def show_path(self, path: list[Part]) -> None:
        same_start = (
            self._first < len(path) and self.views and self.views[0].part.parent == path[self._first].parent
        )
        if not same_start or (self._keep_from_end == 0 and len(path) - self._first > 4 * _BATCH):
            self._first = max(0, len(path) - _BATCH)
        self._path = path
        self._sync()

    def view(self, id: str) -> MessageView | None:
        return next((view for view in reversed(self.views) if view.part.id == id), None)

    def follow(self) -> None:
        self._keep_from_end = 0
        self._hold_position()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.to_end.adjustSize()
        self.to_end.move((self.width() - self.to_end.width()) // 2, self.height() - self.to_end.height() - S)

    def _sync(self) -> None:
        old = {view.part.id: view for view in self.views}
        self.views = [
            old.pop(part.id) if part.id in old else MessageView(part, self.asked)
            for part in self._path[self._first :]
        ]
        for view in old.values():
            self._list.removeWidget(view)
            view.hide()
            view.deleteLater()
        for at, (view, part) in enumerate(zip(self.views, self._path[self._first :], strict=True)):
            if self._list.indexOf(view) != at:
                self._list.insertWidget(at, view)
            view.show_part(part)
        self.earlier.setVisible(self._first > 0)

    def _show_earlier(self) -> None:
        bar = self.verticalScrollBar()
        self._keep_from_end = bar.maximum() - bar.value()
        self._first = max(0, self._first - _BATCH)
        self._sync()
        self.grew.emit()

    def _hold_position(self) -> None:
        bar = self.verticalScrollBar()
        if self._keep_from_end is not None:
            self._is_own_scroll = True
            bar.setValue(bar.maximum() - self._keep_from_end)
            self._is_own_scroll = False
        self.to_end.setVisible(bar.maximum() - bar.value() > self.height() // 2)

    def _follow_reader(self, value: int) -> None:
        if self._is_own_scroll:
            return
        bar = self.verticalScrollBar()
        self._keep_from_end = 0 if bar.maximum() - value <= _NEAR else None
        self.to_end.setVisible(bar.maximum() - value > self.height() // 2)
        if value == 0 and self._first and bar.maximum() and not bar.isSliderDown():
            self._show_earlier()

    def _let_go(self) -> None:
        self._keep_from_end = None

    def hold_top(self) -> None:
        """Call it before a message grows: a reader who is not at the end must not be moved."""
        self._keep_from_end = 0 if self._keep_from_end == 0 else None
