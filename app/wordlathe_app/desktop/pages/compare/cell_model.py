"""Which cell of a sweep stands where in the grid, and what is said of it."""

from collections import Counter
from collections.abc import Callable
from itertools import islice, product
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from wordlathe_app.desktop.widgets.basics import tooltip
from wordlathe_engine.comparison import Cell, Result, ResultTable, show_metric

Index = QModelIndex | QPersistentModelIndex
type RowFilter = Callable[[Cell, list[Result]], bool]
"""Given a row's first cell, and the results that the row has so far."""
_FIGURES = {
    "chrf": "chrF {}",
    "tokens": "{} tokens",
    "mean_log_prob": "log-p {}",
    "repetition": "{} repeated",
    "tokens_per_s": "{}/s",
}
_ROOT = QModelIndex()


def has_failure(_: Cell, results: list[Result]) -> bool:
    return any(result.problem or (result.verdict and not result.verdict.passed) for result in results)


def has_disagreement(_: Cell, results: list[Result]) -> bool:
    """On the verdict, or without a check on the text."""
    return len({result.verdict.passed if result.verdict else result.text for result in results}) > 1


def figures(result: Result) -> list[str]:
    found = [
        form.format(show_metric(name, result.metrics[name]))
        for name, form in _FIGURES.items()
        if name in result.metrics
    ]
    return ["1 token" if each == "1 tokens" else each for each in found]


def caption(table: ResultTable, cell: Cell) -> str:
    if (result := table.results.get(cell)) is None:
        return ""
    same = f"Equivalent to {table.label(result.same_as)}" if result.same_as else ""
    return " · ".join(filter(None, [result.outcome, same, *figures(result)]))


class CellModel(QAbstractTableModel):
    """One case: a row for each setting and a column for each sample. Several: a column for each setting."""

    def __init__(self, table: ResultTable) -> None:
        super().__init__()
        self.table = table
        self.streaming: dict[Cell, str] = {}
        self.is_by_setting = len(table.sweep.cases) == 1
        self.settings: list[int] = []
        self.draws: list[tuple[int, int]] = []
        """Case and sample."""
        self._all_draws = [*product(range(len(table.sweep.cases)), range(table.sweep.samples))]
        self._tallies, self._tallied = Counter[tuple[int, bool]](), 0

    def arrange(self, keeps: RowFilter | None) -> bool:
        """Follows the table's results. Returns whether rows or columns have changed."""
        sweep, search, results = self.table.sweep, self.table.search, self.table.results
        settings, draws = [*range(len(sweep.settings))], self._all_draws
        if search:
            first = [0] if search.leader is None else [0, search.leader]
            settings = [*dict.fromkeys([*first, *sorted(search.tried, key=set(search.dropped).__contains__)])]
            cases = search.searched if search.leader is None else search.held_out + search.searched
            draws = [*product(cases, range(sweep.samples))]
        if keeps and not self.is_by_setting:
            draws = [
                draw
                for draw in draws
                if keeps(
                    Cell(0, *draw), [result for at in settings if (result := results.get(Cell(at, *draw)))]
                )
            ]
        new, self._tallied = islice(results.items(), self._tallied, None), len(results)
        self._tallies.update((cell.setting, each.verdict.passed) for cell, each in new if each.verdict)
        if (settings, draws) == (self.settings, self.draws):
            return False
        self.beginResetModel()
        self.settings, self.draws = settings, draws
        self.endResetModel()
        return True

    def cell(self, index: Index) -> Cell:
        setting, draw = (index.row(), index.column())[:: 1 if self.is_by_setting else -1]
        return Cell(self.settings[setting], *self.draws[draw])

    def index_of(self, cell: Cell) -> QModelIndex:
        """Of its setting's first cell, if its own row is not shown."""
        if cell.setting not in self.settings or not self.draws:
            return QModelIndex()
        setting, draw = self.settings.index(cell.setting), (cell.case, cell.sample)
        at = self.draws.index(draw) if draw in self.draws else 0
        return self.index(setting, at) if self.is_by_setting else self.index(at, setting)

    def text(self, cell: Cell) -> str:
        result = self.table.results.get(cell)
        return result.text_or_problem if result else self.streaming.get(cell, "")

    def heading(self, section: int, orientation: Qt.Orientation) -> tuple[str, str]:
        """Its text, and a note to go below it."""
        sweep, search = self.table.sweep, self.table.search
        if (orientation == Qt.Orientation.Vertical) == self.is_by_setting:
            setting = self.settings[section]
            passed, failed = self._tallies[setting, True], self._tallies[setting, False]
            is_baseline = setting == self.table.baseline and len(sweep.settings) > 1 and not search
            tally = f"{passed:,} of {passed + failed:,}" + " pass" * (not is_baseline)
            return sweep.label(setting), " · ".join(
                [tally] * bool(passed + failed) + ["baseline"] * is_baseline
            )
        number, sample = self.draws[section]
        case = sweep.cases[number]
        if self.is_by_setting:
            return (
                f"Sample {sample + 1}" if sweep.samples > 1 else "Result",
                case.reference and f"Expected: {case.reference}",
            )
        place = f"{number + 1}{f'.{sample + 1}' * (sweep.samples > 1)}"
        is_held_out = search and number in search.held_out
        return (
            f"{place}{' (held out)' * bool(is_held_out)}. {' '.join(case.prompt[:600].split())}",
            case.reference,
        )

    def rowCount(self, _: Index = _ROOT) -> int:
        return len(self.settings if self.is_by_setting else self.draws)

    def columnCount(self, _: Index = _ROOT) -> int:
        return len(self.draws if self.is_by_setting else self.settings)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            return None
        said = f"{self.text(self.cell(index))[:1000]}\n\n{caption(self.table, self.cell(index))}".strip()
        return tooltip(said) if role == Qt.ItemDataRole.ToolTipRole else said

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        count = self.rowCount() if orientation == Qt.Orientation.Vertical else self.columnCount()
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole) or not 0 <= section < count:
            return None
        said = "\n\n".join(self.heading(section, orientation))[:2000].strip()
        return tooltip(said) if role == Qt.ItemDataRole.ToolTipRole else said
