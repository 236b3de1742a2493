"""A read-only text that grows to fit, drawn as Markdown or exactly as written."""

import math
import time
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QSize, QSizeF, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import (
    QCursor,
    QDesktopServices,
    QPaintEvent,
    QTextCharFormat,
    QTextCursor,
    QTextOption,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QTextBrowser, QToolTip

from wordlathe_app.desktop.bridge import Bridge, Job
from wordlathe_app.desktop.theme import colour, reading_font, theme
from wordlathe_app.desktop.widgets.basics import copy_to_clipboard
from wordlathe_app.desktop.widgets.markdown.decoration import COPY_SCHEME, paint_quote_bars, selected_text
from wordlathe_app.desktop.widgets.text_edit import keeping_selection, marked

if TYPE_CHECKING:
    from wordlathe_app.desktop.widgets.markdown.parsing import Chunk, Chunker

_SLICE_S = 0.008
_PLAIN_SLICE = 8000
_TYPESETTING_POLL_MS = 10
_MOST_MARKS = 500
# Drawing waits this many times as long as it last took, so that it leaves the processor to the model.
_REST_FACTOR, _SHORTEST_REST_MS, _LONGEST_REST_MS = 20, 30, 200


class GrowingText(QTextBrowser):
    drawn = Signal()
    """The document has caught up with the text."""

    def __init__(self, name: str, markdown: bool, bridge: Bridge | None = None) -> None:
        """With a `bridge`, formulas are typeset off the main thread."""
        super().__init__(openLinks=False)
        self._bridge = bridge
        self._typesetting: Job | None = None
        self.setUndoRedoEnabled(False)
        self.setAccessibleName(name)
        self.setProperty("role", "bare")
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextBrowserInteraction | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.document().setDocumentMargin(1)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.horizontalScrollBar().rangeChanged.connect(self._refit)
        self.anchorClicked.connect(self._follow_anchor)
        self._markdown = markdown
        self._text = ""
        self._sought, self._wanted = "", -1
        self.found: QTextCursor | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._draw_if_behind)
        theme().changed.connect(self._redraw)
        self._restart()

    @property
    def is_behind(self) -> bool:
        return self._is_behind

    def set_text(self, text: str) -> None:
        """Cheap when `text` only adds to the end."""
        if text == self._text:
            return
        if not text.startswith(self._text):
            self._restart()
        self._text, self._is_behind = text, True
        if not self._timer.isActive():
            self._draw_if_behind()

    def set_markdown(self, markdown: bool) -> None:
        if markdown != self._markdown:
            self._markdown = markdown
            self._redraw()

    def mark(self, sought: str, wanted: int = -1) -> None:
        """Shade every occurrence, and the `wanted` one more strongly, which becomes `found`."""
        if sought or self._sought:
            self._sought, self._wanted = sought, wanted
            self._mark()

    def minimumSizeHint(self) -> QSize:
        return QSize(40, 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        super().wheelEvent(event) if event.angleDelta().x() else event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._markdown and ">" in self._text:
            paint_quote_bars(self, event.rect())

    def createMimeDataFromSelection(self) -> QMimeData:
        """Formulas are pictures that no other program could find, so they are copied as their source."""
        data = super().createMimeDataFromSelection()
        if "\ufffc" in data.text():
            data.clear()
            data.setText(selected_text(self.textCursor()))
        return data

    def _restart(self) -> None:
        self._timer.stop()
        self.document().clear()
        self.setFont(reading_font())
        self._chunker: Chunker | None = None
        self._settled_end = self._plain_drawn = 0
        self._settled_code: list[str] = []
        self._code: list[str] = []
        self._is_behind = bool(self._text)

    def _redraw(self) -> None:
        self._restart()
        self._draw_if_behind()

    def _draw_if_behind(self) -> None:
        if not self._is_behind:
            return
        if self._typesetting and not self._typesetting.ended.is_set():
            self._timer.start(_TYPESETTING_POLL_MS)
            return
        began, cursor = time.perf_counter(), QTextCursor(self.document())
        with keeping_selection(self):
            cursor.beginEditBlock()
            self._is_behind = not (
                self._draw_markdown(cursor, began) if self._markdown else self._draw_plain(cursor)
            )
            cursor.endEditBlock()
        rest = min(_LONGEST_REST_MS, round((time.perf_counter() - began) * 1000 * _REST_FACTOR))
        self._timer.start(1 if self._is_behind else max(rest, _SHORTEST_REST_MS))
        if not self._is_behind:
            if self._sought:
                self._mark()
            self.drawn.emit()

    def _mark(self) -> None:
        document, matches = self.document(), list[QTextCursor]()
        match = document.find(self._sought, 0)
        while not match.isNull() and len(matches) < self._wanted + _MOST_MARKS:
            matches.append(match)
            match = document.find(self._sought, match)
        # Markup can hide an occurrence that the source has.
        wanted = min(self._wanted, len(matches) - 1)
        self.found = matches[wanted] if wanted >= 0 else None
        shaded, strong = QTextCharFormat(), QTextCharFormat()
        shaded.setBackground(colour("found"))
        strong.setBackground(colour("accent"))
        strong.setForeground(colour("on_accent"))
        self.setExtraSelections(
            [
                marked(
                    document,
                    each.selectionStart(),
                    each.selectionEnd(),
                    strong if each is self.found else shaded,
                )
                for each in matches[-2 * _MOST_MARKS :]
            ]
        )

    def _draw_plain(self, cursor: QTextCursor) -> bool:
        end = self._plain_drawn + _PLAIN_SLICE
        end += self._text[end - 1 : end + 1] == "\r\n"
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.insertText(self._text[self._plain_drawn : end], QTextCharFormat())
        self._plain_drawn = min(end, len(self._text))
        return self._plain_drawn == len(self._text)

    def _draw_markdown(self, cursor: QTextCursor, began: float) -> bool:
        from wordlathe_app.desktop.widgets.markdown.parsing import Chunker
        from wordlathe_app.desktop.widgets.markdown.writer import MarkdownWriter

        chunker = self._chunker = self._chunker or Chunker()
        if self._sends_for_formulas(chunker.tail(self._text)):
            return False
        cursor.setPosition(self._settled_end)
        cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
        cursor.removeSelectedText()
        was_far_behind = chunker.is_far_behind(self._text)
        while chunk := chunker.take_settled(self._text):
            MarkdownWriter(cursor, self._settled_code).write(chunk)
            self._settled_end = cursor.position()
            is_late = chunker.is_far_behind(self._text) and time.perf_counter() - began > _SLICE_S
            if is_late or (was_far_behind and self._sends_for_formulas(chunker.tail(self._text))):
                return False
        self._code = list(self._settled_code)
        MarkdownWriter(cursor, self._code).write(chunker.tail(self._text))
        return True

    def _sends_for_formulas(self, chunk: Chunk) -> bool:
        from wordlathe_app.desktop.widgets.markdown.parsing import formulas_in
        from wordlathe_app.desktop.widgets.markdown.typesetting import is_ready, outline

        missing = [formula for formula in formulas_in(chunk) if not is_ready(formula)]
        if not (missing and self._bridge):
            return False
        self._typesetting = self._bridge.start(
            Job("light", lambda cancel: [outline(formula) for formula in missing if not cancel.is_set()])
        )
        return True

    def _fit(self, size: QSizeF) -> None:
        bar = self.horizontalScrollBar()
        self.setFixedHeight(math.ceil(size.height()) + (bar.sizeHint().height() if bar.maximum() else 0))

    def _refit(self) -> None:
        self._fit(self.document().size())

    def _follow_anchor(self, anchor: QUrl) -> None:
        """Besides Copy, only web and mail addresses are ever made anchors."""
        if anchor.scheme() != COPY_SCHEME:
            QDesktopServices.openUrl(anchor)
            return
        code = (
            self._settled_code
            if self._is_behind and len(self._settled_code) > len(self._code)
            else self._code
        )
        copy_to_clipboard(code[int(anchor.path())].removesuffix("\n"))
        QToolTip.showText(QCursor.pos(), "Copied", self)
