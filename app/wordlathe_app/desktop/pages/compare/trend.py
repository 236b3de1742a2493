"""Each setting's measurements: a sortable table, and a plot of the column it is sorted by."""

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from wordlathe_app.desktop.theme import colour
from wordlathe_app.desktop.widgets.basics import STRETCH, XS, M, S, column, label, named, row
from wordlathe_app.desktop.widgets.option_controls import ComboBox
from wordlathe_engine.comparison import METRICS, Summary, Sweep, show_metric

_NAMES = [name for name in METRICS if name != "seconds"]  # The leaderboard has those.
_TITLES = [METRICS[name][0] for name in _NAMES]
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_AXIS_WIDTH, _LABEL_WIDTH = 48, 70


class _Row(QTreeWidgetItem):
    def __init__(self, summary: Summary) -> None:
        super().__init__(
            [
                summary.label,
                *(
                    show_metric(name, summary.metrics[name].mean) if name in summary.metrics else ""
                    for name in _NAMES
                ),
            ]
        )
        self.summary = summary
        for at in range(len(_NAMES)):
            self.setTextAlignment(at + 1, _RIGHT)

    def __lt__(self, other: QTreeWidgetItem) -> bool:
        assert isinstance(other, _Row)
        tree = self.treeWidget()
        by = tree.sortColumn() if tree else 0
        return self._value(by) < other._value(by)

    def _value(self, by: int) -> float:
        spread = self.summary.metrics.get(_NAMES[by - 1])
        return self.summary.setting if by == 0 else spread.mean if spread else float("-inf")


class Plot(QWidget):
    """A dot for each setting's mean, with a line over the range of its seeds and samples."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Plot of the table's values")
        self.setMinimumHeight(110)
        self.summaries: list[Summary] = []
        self.plotted = "mean_log_prob"

    def paintEvent(self, _: QPaintEvent) -> None:
        spreads = {
            at: summary.metrics[self.plotted]
            for at, summary in enumerate(self.summaries)
            if self.plotted in summary.metrics
        }
        if not spreads:
            return
        low, high = (
            min(spread.low for spread in spreads.values()),
            max(spread.high for spread in spreads.values()),
        )
        line = self.fontMetrics().lineSpacing()
        area = QRectF(self.rect()).adjusted(_AXIS_WIDTH + S, line / 2, -S, -line - S)
        slot = area.width() / len(self.summaries)

        def point(at: float, value: float) -> QPointF:
            share = (value - low) / (high - low) if high > low else 0.5
            return QPointF(area.left() + slot * (at + 0.5), area.bottom() - share * area.height())

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for value in {low, (low + high) / 2, high}:
                y = point(0, value).y()
                painter.setPen(colour("border"))
                painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
                painter.setPen(colour("muted"))
                painter.drawText(
                    QRectF(0, y - line / 2, _AXIS_WIDTH, line),
                    Qt.AlignmentFlag.AlignRight,
                    show_metric(self.plotted, value),
                )
            every = int(_LABEL_WIDTH / slot) + 1
            for at in range(0, len(self.summaries), every):
                text = self.fontMetrics().elidedText(
                    self.summaries[at].label, Qt.TextElideMode.ElideLeft, int(slot * every) - S
                )
                place = QRectF(point(at, low).x() - slot * every / 2, area.bottom() + S, slot * every, line)
                painter.drawText(place, Qt.AlignmentFlag.AlignHCenter, text)
            painter.setPen(QPen(colour("accent"), 1, Qt.PenStyle.DotLine))
            painter.drawPolyline([point(at, spread.mean) for at, spread in spreads.items()])
            painter.setPen(QPen(colour("accent"), 2))
            painter.setBrush(colour("accent"))
            for at, spread in spreads.items():
                painter.drawLine(point(at, spread.low), point(at, spread.high))
                painter.drawEllipse(point(at, spread.mean), 3.5, 3.5)


class Trend(QWidget):
    setting_selected = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.table = named(QTreeWidget(), "Measurements of each setting")
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.setHeaderLabels(["Setting", *_TITLES])
        for at in range(len(_NAMES)):
            self.table.headerItem().setTextAlignment(at + 1, _RIGHT)
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.table.setSortingEnabled(True)
        self.plot = Plot()
        self.plotted = named(ComboBox(), "What to plot and sort by")
        self.plotted.addItems(_TITLES)
        self.plotted.setCurrentIndex(_NAMES.index(self.plot.plotted))
        legend = row(
            self.plotted,
            label("Dots are means. Lines span the seeds and samples.", "small"),
            STRETCH,
            spacing=M,
        )
        layout = column(spacing=XS)
        layout.addWidget(self.table, 1)
        layout.addLayout(legend)
        layout.addWidget(self.plot, 1)
        self.setLayout(layout)
        self.plotted.activated.connect(
            lambda at: self.table.sortByColumn(at + 1, Qt.SortOrder.DescendingOrder)
        )
        self.table.header().sortIndicatorChanged.connect(self._plot_column)
        self.table.currentItemChanged.connect(self._select)

    def start(self, sweep: Sweep) -> None:
        """Where answers are known it plots how right they are: the likeliest text is often not."""
        has_references = any(case.reference for case in sweep.cases)
        is_checked = sweep.check is not None and sweep.check.kind != "chrf"
        name = "pass_rate" if is_checked else "chrf" if has_references else "mean_log_prob"
        self._plot_column(_NAMES.index(name) + 1)
        self.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)

    def show_summaries(self, summaries: list[Summary]) -> None:
        current, position = self.table.currentItem(), self.table.verticalScrollBar().value()
        kept = current.summary.setting if isinstance(current, _Row) else None
        self._rows = [_Row(summary) for summary in summaries]
        with QSignalBlocker(self.table):
            self.table.clear()
            self.table.addTopLevelItems(self._rows)
            for item in self._rows:
                if item.summary.setting == kept:
                    self.table.setCurrentItem(item)
        self.table.verticalScrollBar().setValue(position)
        for at, name in enumerate(_NAMES, 1):
            self.table.setColumnHidden(at, not any(name in summary.metrics for summary in summaries))
        self.plot.summaries = summaries
        self.plot.update()

    def _plot_column(self, by: int) -> None:
        if by > 0:
            self.plotted.setCurrentIndex(by - 1)
            self.plot.plotted = _NAMES[by - 1]
            self.plot.update()

    def _select(self, item: QTreeWidgetItem | None) -> None:
        if isinstance(item, _Row):
            self.setting_selected.emit(item.summary.setting)
