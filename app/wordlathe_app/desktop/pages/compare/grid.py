"""The cells of a sweep as a grid. Only what is on screen is drawn, however large the sweep."""

from PySide6.QtCore import QEvent, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from wordlathe_app.desktop.pages.compare.cell_model import CellModel, Index, RowFilter, figures
from wordlathe_app.desktop.pages.compare.drawing import count_lines, draw_text, in_lines, smaller
from wordlathe_app.desktop.theme import colour, icon
from wordlathe_app.desktop.widgets.basics import XS, S
from wordlathe_engine.comparison import Cell, Result, ResultTable

_NARROWEST, _NARROWEST_FOR_LABELS, _SETTING_WIDTH, _MOST_HEADING_LINES, _MEASURED_HEADINGS = (
    220,
    125,
    190,
    4,
    50,
)
_WIDEST_FIGURES = ("chrF 88.8", "888 tokens", "log-p -8.88", "88% repeated", "888.8/s")
_HORIZONTAL, _VERTICAL = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class Grid(QTableView):
    cell_selected = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Results")
        self.cells: CellModel | None = None
        self.text_lines = 3
        self._keeps: RowFilter | None = None
        self.setHorizontalHeader(_Header(_HORIZONTAL, self))
        self.setVerticalHeader(_Header(_VERTICAL, self))
        self.setItemDelegate(_CellDelegate(self))
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)

    @property
    def selected(self) -> Cell | None:
        return self.cells.cell(self.currentIndex()) if self.cells and self.currentIndex().isValid() else None

    def show_table(self, table: ResultTable) -> None:
        cells = CellModel(table)
        cells.arrange(None)
        self.cells, self._keeps, self.text_lines = cells, None, 2 if table.sweep.labels else 3
        self.setModel(cells)
        self.selectionModel().currentChanged.connect(lambda: self.cell_selected.emit())
        self._fit()

    def filter(self, keeps: RowFilter | None) -> None:
        self._keeps = keeps
        self.refresh()
        self.scrollToTop()

    def refresh(self) -> None:
        selected, position = self.selected, self.verticalScrollBar().value()
        if self.cells and self.cells.arrange(self._keeps):
            self._fit()
            if selected and (selected.case, selected.sample) in self.cells.draws:
                self.setCurrentIndex(self.cells.index_of(selected))
            self.verticalScrollBar().setValue(position)
            self.cell_selected.emit()
        for view in (self, self.horizontalHeader(), self.verticalHeader()):
            view.viewport().update()

    def select_setting(self, setting: int) -> None:
        if self.cells:
            self.setCurrentIndex(
                self.cells.index_of((self.selected or Cell(0, 0, 0))._replace(setting=setting))
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.cells and not self.cells.draws and self._keeps:
            with QPainter(self.viewport()) as painter:
                painter.setPen(colour("muted"))
                painter.drawText(
                    self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, "No case is like that."
                )

    def _fit(self) -> None:
        """Columns share the width, and rows and headings are as tall as they then need to be."""
        if not (cells := self.cells):
            return
        sweep, across, down = cells.table.sweep, self.horizontalHeader(), self.verticalHeader()
        assert isinstance(across, _Header) and isinstance(down, _Header)
        line, small = self.fontMetrics().lineSpacing(), QFontMetrics(smaller(self.font()))
        room = self.width() - 2 * self.frameWidth() - self.verticalScrollBar().sizeHint().width()
        narrowest, columns = (
            _NARROWEST_FOR_LABELS if sweep.labels else _NARROWEST,
            max(1, cells.columnCount()),
        )
        side = (
            _SETTING_WIDTH
            if cells.is_by_setting
            else max(room * 3 // 10, min(room - columns * narrowest, room // (columns + 1) + 60))
        )
        width = max(narrowest, (room - side) // columns)
        shown = _WIDEST_FIGURES[not sweep.cases[0].reference :]
        footer = 1 if sweep.check else len(in_lines(shown, small, width - 2 * S))
        headings = [
            cells.heading(at, _HORIZONTAL) for at in range(min(cells.columnCount(), _MEASURED_HEADINGS))
        ]
        lines = max(
            (count_lines(text, across.font_of_text, width - S, _MOST_HEADING_LINES) for text, _ in headings),
            default=1,
        )
        has_notes = sweep.check or any(note for _, note in headings)
        across.thickness, down.thickness = lines * line + small.lineSpacing() * bool(has_notes) + 2 * S, side
        across.setVisible(columns > 1 or not cells.is_by_setting or bool(sweep.cases[0].reference))
        across.setDefaultSectionSize(width)
        down.setDefaultSectionSize(self.text_lines * line + footer * small.lineSpacing() + 2 * S + XS)
        self.updateGeometries()


class _Header(QHeaderView):
    """Its text wraps, where Qt's own would lose both ends."""

    def __init__(self, orientation: Qt.Orientation, grid: Grid) -> None:
        super().__init__(orientation, grid)
        self._grid = grid
        self.thickness = 0
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    @property
    def font_of_text(self) -> QFont:
        font, cells = self._grid.font(), self._grid.cells
        if cells and (self.orientation() == _VERTICAL) == cells.is_by_setting:
            font.setWeight(QFont.Weight.DemiBold)
        return font

    def sizeHint(self) -> QSize:
        return QSize(self.thickness, self.thickness)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        if not (cells := self._grid.cells) or not 0 <= section < self.count():
            return
        text, note = cells.heading(section, self.orientation())
        is_case = self.orientation() == _VERTICAL and not cells.is_by_setting
        area, small = rect.adjusted(S, S, 0, -S), smaller(self._grid.font())
        note_line, line = QFontMetrics(small).lineSpacing(), self._grid.fontMetrics().lineSpacing()
        note = f"Expected: {note}" if is_case and note else note
        note_lines = count_lines(note, small, area.width(), 2 if is_case else 1) if note else 0
        painter.save()
        painter.setPen(colour("border"))
        painter.drawLine(rect.bottomLeft(), rect.bottomRight())
        if self.orientation() == _VERTICAL and not section and not self._grid.horizontalHeader().isHidden():
            painter.drawLine(rect.topLeft(), rect.topRight())
        painter.setFont(self.font_of_text)
        painter.setPen(colour("muted" if is_case else "text"))
        draw_text(painter, area, text, (area.height() - note_lines * note_line) // line)
        if note:
            painter.setFont(small)
            painter.setPen(colour("text" if is_case else "muted"))
            area.setTop(area.bottom() + 1 - note_lines * note_line)
            draw_text(painter, area, note, note_lines)
        painter.restore()


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, grid: Grid) -> None:
        super().__init__(grid)
        self._grid = grid

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cells = self._grid.cells
        assert cells
        table, cell, area = cells.table, cells.cell(index), option.rect.adjusted(S, S, -S, -S)
        result = table.results.get(cell)
        painter.save()
        painter.setClipRect(option.rect)
        if index == self._grid.currentIndex():
            painter.fillRect(option.rect, colour("accent_soft"))
        painter.setFont(option.font)
        painter.setPen(colour("danger" if result and result.problem else "text"))
        difference = None if result and result.verdict else table.first_difference(cell)
        text = cells.text(cell).lstrip() if result and result.verdict else cells.text(cell)
        draw_text(painter, area.adjusted(0, 0, S, 0), text, self._grid.text_lines, difference)
        painter.setFont(smaller(option.font))
        painter.setPen(colour("muted"))
        if result and result.verdict:
            _draw_verdict(painter, area, result, is_brief=bool(table.sweep.labels))
        else:
            waiting = "writing…" if cell in cells.streaming else "not run" if table.search else "not run yet"
            lines = in_lines(figures(result), painter.fontMetrics(), area.width()) if result else [waiting]
            painter.drawText(
                area, Qt.AlignmentFlag.AlignBottom, "\n".join(lines[:1] if table.sweep.check else lines)
            )
        painter.restore()


def _draw_verdict(painter: QPainter, area: QRect, result: Result, is_brief: bool) -> None:
    """A mark and its words, then as many whole figures as there is room for."""
    passed, metrics = bool(result.verdict and result.verdict.passed), painter.fontMetrics()
    ink, size = "success" if passed else "danger", metrics.height()
    words = "Fail" if is_brief and not passed else result.outcome
    words = metrics.elidedText(words, Qt.TextElideMode.ElideRight, area.width() - size - S)
    pill = QRect(
        area.left() - XS, area.bottom() - size, size + metrics.horizontalAdvance(words) + S + XS, size + 2
    )
    room = area.right() - pill.right() - S
    rest = next(iter(in_lines([] if is_brief else figures(result), metrics, room)), "")
    if metrics.horizontalAdvance(rest) <= room:
        painter.drawText(
            QRect(pill.right() + S, pill.top(), room + 1, pill.height()), Qt.AlignmentFlag.AlignVCenter, rest
        )
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour(f"{ink}_soft"))
    painter.drawRoundedRect(pill, XS, XS)
    icon("check" if passed else "close", ink).paint(
        painter, QRect(pill.left() + XS, pill.top() + 3, size - XS, size - XS)
    )
    painter.setPen(colour(ink))
    painter.drawText(pill.adjusted(size + XS, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, words)
