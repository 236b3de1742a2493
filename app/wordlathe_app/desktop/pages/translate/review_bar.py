"""Choosing which rows to see, and replacing text in them."""

import re
from collections.abc import Callable

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from wordlathe_app.desktop.pages.translate.rows import SentenceModel
from wordlathe_app.desktop.widgets.basics import XS, button, column, frame, label, named, row, search_field
from wordlathe_engine.translation import CONFIRMED, holds, pattern_for

_TYPING_MS = 150


class ReviewBar(QWidget):
    filtering = Signal()
    """The table is about to show other rows."""

    def __init__(self, rows: SentenceModel) -> None:
        super().__init__()
        self._rows = rows
        self._filters: dict[str, Callable[[int], bool] | None] = {
            "All rows": None,
            "Flagged": lambda row: row in rows.flagged,
            "Unconfirmed": lambda row: rows.tally.origins[row] not in CONFIRMED,
            "Confirmed": lambda row: rows.tally.origins[row] in CONFIRMED,
        }
        self.filter = named(QComboBox(), "Rows to show")
        self.filter.addItems(list(self._filters))
        self.search = search_field("Find in this document")
        self.match_case = named(QCheckBox("Match case"), "Match case")
        self.replacement = named(QLineEdit(placeholderText="Replace with"), "Replace with")
        self.replace_all = button("Replace all", tip="In the translations of the rows that are shown")
        self.count = label(role="small")
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._replacing = frame(row(self.replacement, self.match_case, self.replace_all))
        self.setLayout(column(row(self.filter, self.search, self.count), self._replacing, spacing=XS))
        self.search.textChanged.connect(lambda: self._typing.start())
        self.replacement.returnPressed.connect(self.replace_all.click)
        for signal in (self._typing.timeout, self.filter.currentIndexChanged, self.match_case.toggled):
            signal.connect(lambda *_: self.apply())
        for signal in (rows.counted, rows.checked, self.search.textChanged):
            signal.connect(lambda *_: self._show_state())
        self._show_state()

    @property
    def pattern(self) -> re.Pattern[str] | None:
        return pattern_for(self.search.text(), self.match_case.isChecked()) if self.search.text() else None

    @property
    def is_filtering(self) -> bool:
        return bool(self.filter.currentIndex() or self.search.text())

    def start_finding(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def clear(self) -> None:
        if self.is_filtering:
            self.search.clear()
            self.filter.setCurrentIndex(0)
            self.apply()

    def apply(self) -> None:
        self._typing.stop()
        self.filtering.emit()
        rows, chosen, pattern = self._rows, self._filters[self.filter.currentText()], self.pattern
        rows.set_filter(
            (lambda row: (not chosen or chosen(row)) and holds(rows.sheet, row, pattern))
            if pattern
            else chosen
        )

    def _show_state(self) -> None:
        self._replacing.setVisible(bool(self.search.text()))
        self.count.setVisible(self.is_filtering)
        self.count.setText(f"{len(self._rows.shown):,} shown")
