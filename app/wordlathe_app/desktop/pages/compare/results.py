"""A sweep's grid and trend, and what can be done with the selected cell."""

import json
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QMenu, QWidget

from wordlathe_app.desktop.pages.compare.grid import Grid, caption
from wordlathe_app.desktop.pages.compare.trend import Trend
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    ElidedLabel,
    button,
    column,
    frame,
    icon_button,
    row,
    tabs,
)
from wordlathe_app.desktop.widgets.dialogs import ask_save, show_text
from wordlathe_app.desktop.widgets.preset_bar import ask_to_save_preset
from wordlathe_app.desktop.widgets.run_actions import fill_run_menu
from wordlathe_engine.comparison.sweep import Cell
from wordlathe_engine.comparison.table import Table
from wordlathe_engine.files import write_atomically
from wordlathe_engine.history.store import History

_TREND_EVERY_MS = 300


class Results(QWidget):
    baseline_changed = Signal()

    def __init__(self, page: DocumentPage) -> None:
        super().__init__()
        self._page = page
        self._workbench = page.workbench
        self.table: Table | None = None
        self.grid, self.trend = Grid(), Trend()
        self.tabs = tabs("Views of the results", {"Texts": self.grid, "Trend": self.trend})
        export = QMenu(self)
        for suffix in ("csv", "json"):
            export.addAction(f"Export as {suffix.upper()}…", partial(self._ask_to_export, suffix))
        self.tabs.setCornerWidget(icon_button("export", "Export the results", menu=export))
        self._selection = ElidedLabel(role="heading")
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._fill_menu)
        self._actions = frame(
            row(
                button("Read", self._read, "flat", tip="Show the whole text (Enter)"),
                button(
                    "Baseline",
                    self._make_baseline,
                    "flat",
                    tip="Mark where the others first differ from this setting",
                ),
                button("Save as preset", self._save_preset, "flat"),
                button("Adopt", self._adopt, icon="check", tip="Make these your options"),
                icon_button("more", "More actions", menu=self._menu),
                spacing=XS,
            )
        )
        self.setLayout(
            column(self.tabs, row(self._selection, STRETCH, self._actions), spacing=XS, grow=self.tabs)
        )
        self._trend_due = QTimer(self, singleShot=True, interval=_TREND_EVERY_MS)
        self._trend_due.timeout.connect(self._show_trend)
        self.tabs.currentChanged.connect(self._show_trend)
        self.grid.cell_selected.connect(self._show_selection)
        self.grid.activated.connect(self._read)
        self.trend.setting_selected.connect(self.grid.select_setting)

    def show_table(self, table: Table) -> None:
        self.table = table
        self.grid.show_table(table)
        self.refresh()

    def refresh(self) -> None:
        self.grid.viewport().update()
        self._show_selection()
        if not self._trend_due.isActive():
            self._trend_due.start()

    def export(self, path: Path) -> None:
        table, id = self.table, self._page.document.id
        assert table
        self._page.leave()
        snapshot = table.copy()

        def write(history: History) -> None:
            as_json = path.suffix.lower() == ".json"
            write_atomically(
                path,
                json.dumps(snapshot.to_json(history.read(id).runs), ensure_ascii=False)
                if as_json
                else snapshot.to_csv(),
            )

        self._workbench.history.read(write, lambda _: self._workbench.status.emit(f"Exported to {path}"))

    def _ask_to_export(self, suffix: str) -> None:
        ask_save(self, "Export the results", self._page.document.title, suffix, self.export)

    def _selected(self) -> tuple[Table, Cell]:
        assert self.table and self.grid.selected
        return self.table, self.grid.selected

    def _show_trend(self) -> None:
        if self.table and self.trend.isVisible():
            self.trend.show_summaries(self.table.summaries())

    def _show_selection(self) -> None:
        cell = self.grid.selected
        self._selection.setText(
            self.table.label(cell) if self.table and cell else "Select a result to adopt it"
        )
        self._actions.setEnabled(cell is not None)

    def _read(self) -> None:
        table, cell = self._selected()
        result, case = table.results.get(cell), table.sweep.cases[cell.case]
        sections = {
            "Result": self.grid.cells and self.grid.cells.text(cell),
            "Reference": case.reference,
            "Prompt": case.prompt,
        }
        explanation = "\n".join([caption(table, cell), *(result.notices if result else ())])
        show_text(
            self,
            table.label(cell),
            explanation,
            "\n\n".join(f"{name}:\n{text}" for name, text in sections.items() if text),
        )

    def _make_baseline(self) -> None:
        table, cell = self._selected()
        table.baseline = cell.setting
        for header in (self.grid.horizontalHeader(), self.grid.verticalHeader()):
            header.headerDataChanged(header.orientation(), 0, header.count() - 1)
        self.refresh()
        self.baseline_changed.emit()

    def _save_preset(self) -> None:
        table, cell = self._selected()
        ask_to_save_preset(
            self, self._workbench, table.sweep.settings[cell.setting].options, table.sweep.label(cell.setting)
        )

    def _adopt(self) -> None:
        table, cell = self._selected()
        setting, workbench = table.sweep.settings[cell.setting], self._workbench
        workbench.options.adopt(setting.options)
        workbench.options.set(setting.loading)
        if not workbench.models.engine.has_loaded(setting.model, setting.loading):
            workbench.models.load(setting.model)
        workbench.status.emit(f"Adopted {table.sweep.label(cell.setting)}")

    def _fill_menu(self) -> None:
        table, cell = self._selected()
        result = table.results.get(cell)
        self._page.leave()  # So that its run is in history.
        fill_run_menu(self._menu, self._page, result.text if result else "", result.run if result else None)
