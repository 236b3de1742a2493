"""The scrolling list of messages. Only a few have widgets until the reader scrolls on."""

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea

from wordlathe_app.desktop.pages.chat.message_view import MessageActions, MessageView
from wordlathe_app.desktop.widgets.basics import STRETCH, L, M, S, button, column, frame, row
from wordlathe_app.desktop.widgets.markdown.view import GrowingText
from wordlathe_engine.history import Part

READING_WIDTH = 800
_BATCH = 10
_NEAR = 8


class Transcript(QScrollArea):
    grew = Signal()
    """Other messages have been given widgets."""

    def __init__(self, asked: MessageActions) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Messages")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.asked = asked
        self.views: list[MessageView] = []
        self._path: list[Part] = []
        self._first = 0
        self._end: int | None = None
        """Where the widgets end, after a jump far back."""
        self._target: GrowingText | None = None
        """Its match is kept in view while the layout settles, until the reader scrolls."""
        self._keep_from_end: int | None = 0
        """The distance from the end to hold as the content changes height. None holds the top instead."""
        self.earlier = button("Show earlier messages", self._show_earlier, "flat")
        self.later = button("Show later messages", self._show_later, "flat")
        self._list = column(spacing=S)
        middle = frame(column(self.earlier, self._list, self.later, STRETCH, margins=(0, M, 0, 0)))
        middle.setMaximumWidth(READING_WIDTH)
        self._content = content = frame(row(middle, margins=(L, 0, L, 0), grow=middle))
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
            self._first, self._end = max(0, len(path) - _BATCH), None
        self._path = path
        self._sync()

    def reveal(self, id: str, sought: str, wanted: int) -> None:
        """Scroll to the `wanted` occurrence in a message of the path, or else to its start."""
        self._keep_from_end = None
        if not self.view(id):
            position = next(at for at, part in enumerate(self._path) if part.id == id)
            self._first, self._end = max(0, position - 2), position + _BATCH
            self._sync()
            self.grew.emit()
        self.mark(sought)
        view = self.view(id)
        assert view
        self._target = view.mark(sought, wanted)
        QTimer.singleShot(0, self, self._hold_position)

    def mark(self, sought: str) -> None:
        self._target = None
        for view in self.views:
            view.mark(sought)

    def view(self, id: str) -> MessageView | None:
        return next((view for view in reversed(self.views) if view.part.id == id), None)

    def follow(self) -> None:
        self._keep_from_end, self._target = 0, None
        if self._end is not None:
            self._first, self._end = max(0, len(self._path) - _BATCH), None
            self._sync()
            self.grew.emit()
        self._hold_position()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.to_end.adjustSize()
        self.to_end.move((self.width() - self.to_end.width()) // 2, self.height() - self.to_end.height() - S)

    def _sync(self) -> None:
        self._end = None if self._end is None or self._end >= len(self._path) else self._end
        parts = self._path[self._first : self._end]
        old = {view.part.id: view for view in self.views}
        self.views = [old.pop(part.id) if part.id in old else MessageView(part, self.asked) for part in parts]
        for view in old.values():
            self._target = None
            view.stop_editing()
            self._list.removeWidget(view)
            view.hide()
            view.deleteLater()
        for at, (view, part) in enumerate(zip(self.views, parts, strict=True)):
            if self._list.indexOf(view) != at:
                self._list.insertWidget(at, view)
            view.show_part(part)
        self.earlier.setVisible(self._first > 0)
        self.later.setVisible(self._end is not None)

    def _show_later(self) -> None:
        if self._end is not None:
            self._end += _BATCH
            self._sync()
            self.grew.emit()

    def _show_earlier(self) -> None:
        bar = self.verticalScrollBar()
        self._keep_from_end = bar.maximum() - bar.value()
        self._first = max(0, self._first - _BATCH)
        self._sync()
        self.grew.emit()

    def _hold_position(self) -> None:
        bar = self.verticalScrollBar()
        self._is_own_scroll = True
        if text := self._target:
            place = text.cursorRect(text.found).center() if text.found else QPoint()
            self.ensureVisible(0, text.mapTo(self._content, place).y(), 0, self.height() // 3)
        elif self._keep_from_end is not None:
            bar.setValue(bar.maximum() - self._keep_from_end)
        self._is_own_scroll = False
        self._offer_end()

    def _offer_end(self) -> None:
        bar = self.verticalScrollBar()
        self.to_end.setVisible(self._end is not None or bar.maximum() - bar.value() > self.height() // 2)

    def _follow_reader(self, value: int) -> None:
        if self._is_own_scroll:
            return
        bar, self._target = self.verticalScrollBar(), None
        is_at_end = bar.maximum() - value <= _NEAR
        self._keep_from_end = 0 if is_at_end and self._end is None else None
        self._offer_end()
        if bar.maximum() and not bar.isSliderDown():
            if value == 0 and self._first:
                self._show_earlier()
            elif is_at_end:
                self._show_later()

    def _let_go(self) -> None:
        self._keep_from_end = None

    def hold_top(self) -> None:
        """Call it before a message grows: a reader who is not at the end must not be moved."""
        self._keep_from_end = 0 if self._keep_from_end == 0 else None
