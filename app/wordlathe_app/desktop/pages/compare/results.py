"""The views of a sweep's results, and what can be done with the selected cell or setting."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QMenu, QWidget

from wordlathe_app.desktop.pages.compare.cell_model import caption, has_disagreement, has_failure
from wordlathe_app.desktop.pages.compare.grid import Grid
from wordlathe_app.desktop.pages.compare.leaderboard import Leaderboard
from wordlathe_app.desktop.pages.compare.trend import Trend
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.pages.run_actions import fill_run_menu
from wordlathe_app.desktop.widgets.basics import XS, button, column, frame, icon_button, named, row, tabs
from wordlathe_app.desktop.widgets.dialogs import ask_save, show_text
from wordlathe_app.desktop.widgets.option_controls import ComboBox
from wordlathe_app.desktop.widgets.preset_bar import add_preset, ask_to_save_preset
from wordlathe_engine.comparison import OTHER, Cell, ResultTable, answers, export
from wordlathe_engine.files import write_output
from wordlathe_engine.history import History

_REFRESH_EVERY_MS = 300
_FILTERS = {"All cases": None, "Failures": has_failure, "Disagreements": has_disagreement}


class CompareResults(QWidget):
    baseline_changed = Signal()
    adopted = Signal(object)
    """A setting, whose options and model are in force already."""

    def __init__(self, page: DocumentPage, setup: QWidget) -> None:
        """`setup` is the first tab. The page places `buttons`."""
        super().__init__()
        self._page, self._setup = page, setup
        self._workbench = page.workbench
        self.table: ResultTable | None = None
        self.grid, self.leaderboard, self.trend = Grid(), Leaderboard(page.workbench), Trend()
        views = {"Setup": setup, "Results": self.grid, "Leaderboard": self.leaderboard, "Trend": self.trend}
        self.tabs = tabs("Views of the results", views)
        self.filter = named(ComboBox(), "Which cases to show")
        self.filter.addItems([*_FILTERS])
        self.filter.activated.connect(self._filter)
        formats = QMenu(self)
        for suffix in ("csv", "json"):
            formats.addAction(f"Export as {suffix.upper()}…", partial(self._ask_to_export, suffix))
        self._export = icon_button("export", "Export the results", menu=formats)
        self.tabs.setCornerWidget(frame(row(self.filter, self._export, spacing=XS, margins=(0, 0, 0, XS))))
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._fill_menu)
        self._lens = button(
            "Lens", self._open_lens, "flat", "lens", "See how likely each token was, and its rivals"
        )
        self.buttons = frame(
            row(
                self._lens,
                button("Save as preset", self._save_preset, "flat"),
                button("Adopt", self._adopt, icon="check", tip="Make these your options, model and prompt"),
                icon_button("more", "More actions", menu=self._menu),
                spacing=XS,
            )
        )
        self.setLayout(column(self.tabs))
        self._due = QTimer(self, singleShot=True, interval=_REFRESH_EVERY_MS)
        self._due.timeout.connect(self.refresh)
        self.tabs.currentChanged.connect(self.refresh)
        self.grid.cell_selected.connect(self._show_state)
        self.grid.clicked.connect(self._describe_selection)
        self.grid.activated.connect(self._read)
        self.trend.setting_selected.connect(self.grid.select_setting)
        self.leaderboard.setting_selected.connect(self._show_state)
        self.leaderboard.mistake_chosen.connect(self._show_mistake)
        self.leaderboard.winner_saved.connect(partial(add_preset, page.workbench))

    @property
    def is_on_setup(self) -> bool:
        return self.tabs.currentWidget() is self._setup

    def show_setup(self) -> None:
        self.tabs.setCurrentWidget(self._setup)

    def show_table(self, table: ResultTable | None, source: str = "") -> None:
        """The view stays the same, if it has anything to show."""
        was, self.table = self.tabs.currentWidget(), None
        self.show_setup()
        is_checked = table is not None and table.sweep.check is not None
        has_trend = (
            table is not None and not table.search and (len(table.sweep.settings) > 1 or not is_checked)
        )
        for view, is_of_use in (
            (self.grid, table is not None),
            (self.leaderboard, is_checked),
            (self.trend, has_trend),
        ):
            self.tabs.setTabEnabled(self.tabs.indexOf(view), is_of_use)
        self.table = table
        if table:
            self._filter(0)
            self.grid.show_table(table)
            self.leaderboard.show_table(table, source)
            self.trend.start(table.sweep)
            stays = (
                was
                if was and was is not self._setup and self.tabs.isTabEnabled(self.tabs.indexOf(was))
                else self.grid
            )
            self.tabs.setCurrentWidget(self.leaderboard if table.search else stays)
        self.refresh()

    def reveal(self, cell: Cell) -> None:
        if self.table and self.grid.cells:
            self._filter(0)
            self.tabs.setCurrentWidget(self.grid)
            self.grid.setCurrentIndex(self.grid.cells.index_of(cell))

    def follow(self) -> None:
        """Cells are coming in: their text is drawn at once, and the rest a few times a second."""
        self.grid.viewport().update()
        if not self._due.isActive():
            self._due.start()

    def refresh(self) -> None:
        self._due.stop()
        if self.table:
            view = self.tabs.currentWidget()
            self.grid.refresh()
            if view is self.leaderboard:
                self.leaderboard.refresh()
            elif view is self.trend:
                self.trend.show_summaries(self.table.summaries())
        self._show_state()

    def export(self, path: Path) -> None:
        assert self.table
        self._page.leave()
        table, id = self.table.copy(), self._page.document.id

        def write(history: History) -> None:
            runs = history.read(id).runs if export.is_json(path) else {}
            write_output(path, export.as_file(path, table, runs), may_replace=True)

        self._workbench.history.read(write, lambda _: self._workbench.status.emit(f"Exported to {path}"))

    def _ask_to_export(self, suffix: str) -> None:
        ask_save(self, "Export the results", self._page.document.title, suffix, self.export)

    def _filter(self, index: int) -> None:
        if index < len(_FILTERS):
            self.filter.removeItem(len(_FILTERS))
            self.filter.setCurrentIndex(index)
            self.grid.filter([*_FILTERS.values()][index])

    def _show_mistake(self, setting: int, expected: str, given: str) -> None:
        assert self.table
        cells = [cell for cell, pair in answers(self.table, setting).items() if pair == (expected, given)]
        draws = {cell[1:] for cell in cells}
        self._filter(0)
        self.filter.addItem(f"{expected:.16} as {'no label' if given == OTHER else given:.16}")
        self.filter.setCurrentIndex(len(_FILTERS))
        self.grid.filter(lambda cell, _: cell[1:] in draws)
        self.tabs.setCurrentWidget(self.grid)
        self.grid.select_setting(setting)

    def _chosen(self) -> Cell | None:
        """On the leaderboard only its setting counts."""
        if self.tabs.currentWidget() is self.leaderboard:
            setting = self.leaderboard.shown_setting
            return None if setting is None else Cell(setting, 0, 0)
        return self.grid.selected if self.table else None

    def _selected(self) -> tuple[ResultTable, Cell]:
        cell = self._chosen()
        assert self.table and cell
        return self.table, cell

    def _show_state(self) -> None:
        table, cell, is_on_grid = self.table, self._chosen(), self.tabs.currentWidget() is self.grid
        result = table.results.get(cell) if table and cell else None
        self.buttons.setVisible(not self.is_on_setup)
        self.buttons.setEnabled(cell is not None)
        self._lens.setVisible(is_on_grid)
        self._lens.setEnabled(bool(result and result.run))
        self._export.setVisible(not self.is_on_setup)
        self.filter.setVisible(bool(is_on_grid and table and len(table.sweep.cases) > 1))

    def _describe_selection(self) -> None:
        table, cell = self._selected()
        self._workbench.status.emit(" · ".join(filter(None, (table.label(cell), caption(table, cell)))))

    def _read(self) -> None:
        table, cell = self._selected()
        result, case, setting = (
            table.results.get(cell),
            table.sweep.cases[cell.case],
            table.sweep.settings[cell.setting],
        )
        sections = {
            "Result": self.grid.cells and self.grid.cells.text(cell),
            "Expected": case.reference,
            "System prompt": setting.system,
            "Prompt": setting.text(case),
        }
        explanation = "\n".join([caption(table, cell), *(result.notices if result else ())])
        whole = "\n\n".join(f"{name}:\n{text}" for name, text in sections.items() if text)
        show_text(self, table.label(cell), explanation, whole)

    def _open_lens(self) -> None:
        table, cell = self._selected()
        workbench, run_id = self._workbench, table.results[cell].run or ""
        self._page.leave()  # So that its run is in history.
        workbench.history.read(
            lambda history: history.read_run(run_id), lambda run: workbench.lens_wanted.emit(run, 0)
        )

    def _make_baseline(self) -> None:
        table, cell = self._selected()
        table.baseline = cell.setting
        self.refresh()
        self.baseline_changed.emit()

    def _save_preset(self) -> None:
        table, cell = self._selected()
        preset = table.sweep.settings[cell.setting].as_preset(table.sweep.label(cell.setting))
        ask_to_save_preset(self, self._workbench, preset, keeps_model=table.sweep.check is not None)

    def _adopt(self) -> None:
        table, cell = self._selected()
        setting, workbench = table.sweep.settings[cell.setting], self._workbench
        workbench.options.adopt(setting.options)
        workbench.options.set(setting.loading)
        if not workbench.models.engine.has_loaded(setting.model, setting.loading):
            workbench.models.load(setting.model, fetch=False)
        self.adopted.emit(setting)
        workbench.status.emit(f"Adopted {table.sweep.label(cell.setting)}")

    def _fill_menu(self) -> None:
        table, cell = self._selected()
        result, menu = table.results.get(cell), self._menu
        menu.clear()
        if self.tabs.currentWidget() is self.grid:
            self._page.leave()
            fill_run_menu(menu, self._page, result.text if result else "", result.run if result else None)
            menu.insertAction(menu.actions()[0], menu.addAction("Read all of it", self._read))
            menu.addSeparator()
        menu.addAction("Make this setting the baseline", self._make_baseline).setEnabled(not table.search)
