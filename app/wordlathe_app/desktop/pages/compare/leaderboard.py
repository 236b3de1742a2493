"""The settings by pass rate, what a search found, and the selected setting's mistakes."""

import time
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QWidget

from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.pages.compare.figure_table import FigureCell, FigureTable
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    ElidedLabel,
    M,
    ProgressBar,
    S,
    button,
    column,
    frame,
    label,
    named,
    row,
)
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.comparison import (
    OTHER,
    ResultTable,
    SearchOutcome,
    Standing,
    conclusion,
    confusion,
    field_counts,
    outcome_of,
    search_standings,
    show_metric,
    standings,
)
from wordlathe_engine.options import MAX_NAME_LENGTH
from wordlathe_engine.progress import Progress

_TOKENS_FOR_A_RATE = 5


@dataclass(frozen=True)
class _View:
    """Worked out off the main thread."""

    table: ResultTable
    ranked: list[Standing]
    chosen: Standing | None
    finding: SearchOutcome | None
    confused: Counter[tuple[str, str]]
    fields: dict[str, tuple[int, int]]


class Leaderboard(QWidget):
    setting_selected = Signal(int)
    mistake_chosen = Signal(int, str, str)
    """A setting, an expected label, and the answer that it got."""
    winner_saved = Signal(object)

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._job = JobSlot(workbench, self)
        self._job.failed.connect(workbench.bridge.failed)
        self._table: ResultTable | None = None
        self._view: _View | None = None
        self._setting: int | None = None
        self._is_due = False
        self.began: float | None = None
        """When the running job did."""
        self.headline, self.explanation = label(role="title", wrap=True), label(wrap=True)
        self.explanation.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._bar = ProgressBar()
        self.preset_name = named(QLineEdit(maxLength=MAX_NAME_LENGTH), "The preset's name")
        save = button(
            "Save the winner", self._save, "primary", tip="As a preset, with its prompt, format and model"
        )
        self._winner = frame(row(self.preset_name, save, STRETCH, margins=(0, XS, 0, 0)))
        card = frame(
            column(self.headline, self.explanation, self._bar, self._winner, spacing=XS, margins=M), "card"
        )
        self.ranking = FigureTable("Leaderboard", lines=2)
        self.ranking.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.ranking.selectionModel().currentRowChanged.connect(self._select)
        self.mistakes = FigureTable("Mistakes")
        self.mistakes.clicked.connect(self._choose_mistake)
        self.mistakes.activated.connect(self._choose_mistake)
        self._subject = ElidedLabel(role="heading")
        layout = column(card, self.ranking, self._subject, spacing=S, margins=(0, S, 0, 0), grow=self.ranking)
        layout.addWidget(self.mistakes, 1)
        layout.addStretch()
        self.setLayout(layout)

    @property
    def shown_setting(self) -> int | None:
        return self._view.chosen.setting if self._view and self._view.chosen else None

    def show_table(self, table: ResultTable, source: str) -> None:
        """`source` is the name of the file of cases."""
        self._job.drop()
        self._table, self._setting = table, None
        self.preset_name.setText(PurePath(source).stem.capitalize())
        self._show(_View(table, [], None, None, Counter(), {}))

    def refresh(self) -> None:
        self._is_due = self._job.is_running
        if self._table and not self._is_due:
            table, setting = self._table.copy(), self._setting
            self._job.start("light", lambda _: _work_out(table, setting), on_result=self._show)

    def _show(self, view: _View) -> None:
        self._view = view
        self._show_card(view)
        is_search = view.table.search is not None
        headings = ["Setting", "Passed in the search" if is_search else "Passed, with 95% interval"]
        headings += ["How far it came" if is_search else "Against the baseline", "Speed"]
        self.ranking.show_rows(headings, [_row(view, each) for each in view.ranked], stretched=(0, 1))
        has_mistakes = bool(view.confused or view.fields)
        if view.chosen and self._setting is not None:
            self.ranking.selectRow(view.ranked.index(view.chosen))
        self._show_mistakes(view)
        for widget in (self._subject, self.mistakes):
            widget.setVisible(has_mistakes)
        if view.chosen:
            self.setting_selected.emit(view.chosen.setting)
        if self._is_due:
            self.refresh()

    def _show_card(self, view: _View) -> None:
        search, finding = view.table.search, view.finding
        if finding:
            headline, explanation = finding.headline, finding.explanation
        elif search:
            headline = "Searching…" if self.began else "The search was stopped"
            explanation = f"{search.stage}." if search.stage else ""
        else:
            so_far = "" if view.table.is_complete else "So far: "
            headline, explanation = (
                "",
                so_far + conclusion(view.table, view.ranked) if view.ranked else "No result is in yet.",
            )
        self.headline.setText(headline)
        self.headline.setVisible(bool(headline))
        self.explanation.setText(explanation)
        self._winner.setVisible(bool(finding and finding.is_improved))
        self._bar.setVisible(bool(search and self.began))
        if search and self.began:
            budget = round(1000 * view.table.sweep.budget_s)
            self._bar.show_progress(
                Progress("", min(budget, round(1000 * (time.monotonic() - self.began))), budget)
            )

    def _show_mistakes(self, view: _View) -> None:
        subject = view.chosen.label if view.chosen else ""
        if view.fields:
            self._subject.setText(f"Field by field: {subject}")
            rows = [
                [FigureCell(name), FigureCell(f"{right:,} of {total:,}"), FigureCell("", bar=right / total)]
                for name, (right, total) in view.fields.items()
            ]
            self.mistakes.show_rows(["Field", "Right", ""], rows, stretched=(2,))
            return
        self._subject.setText(f"What each label was taken for: {subject}")
        labels = view.table.sweep.labels
        rows = [
            [
                FigureCell(expected),
                *(_count(view.confused[expected, given], expected == given) for given in (*labels, OTHER)),
            ]
            for expected in labels
        ]
        self.mistakes.horizontalHeader().setMinimumSectionSize(72)
        self.mistakes.show_rows(["Expected", *labels, "no label"], rows)

    def _select(self, index: QModelIndex) -> None:
        if (
            self._view
            and index.isValid()
            and (setting := self._view.ranked[index.row()].setting) != self._setting
        ):
            self._setting = setting
            self.setting_selected.emit(setting)
            self.refresh()

    def _choose_mistake(self, index: QModelIndex) -> None:
        view = self._view
        if view and view.chosen and view.confused and index.column():
            labels = [*view.table.sweep.labels, OTHER]
            self.mistake_chosen.emit(view.chosen.setting, labels[index.row()], labels[index.column() - 1])

    def _save(self) -> None:
        assert self._view and self._view.finding
        self.winner_saved.emit(self._view.finding.as_preset(self.preset_name.text().strip() or "Tuned"))


def _work_out(table: ResultTable, setting: int | None) -> _View:
    ranked = search_standings(table) if table.search else standings(table)
    finding = outcome_of(table)
    setting = finding.winner if finding and setting is None else setting
    chosen = next((each for each in ranked if each.setting == setting), ranked[0] if ranked else None)
    confused = confusion(table, chosen.setting) if chosen and table.sweep.labels else Counter()
    return _View(
        table, ranked, chosen, finding, confused, field_counts(table, chosen.setting) if chosen else {}
    )


def _row(view: _View, each: Standing) -> list[FigureCell]:
    search, lead, (low, high) = view.table.search, each.lead, each.interval
    if search:
        passed = FigureCell(f"{each.passed:,} of {each.checked:,}", bar=each.rate)
        is_out = each.setting in search.dropped
        said = "The best" if each.setting == search.leader else "Dropped early" if is_out else "To the end"
        status = FigureCell(
            "Still in" if search.leader is None and not is_out else said, "muted" if is_out else "text"
        )
    else:
        passed = FigureCell(
            f"{each.rate:.0%} ({low:.0%} to {high:.0%})", bar=each.rate, interval=each.interval
        )
        ink = "muted" if not (lead and lead.is_clear) else "success" if lead.difference > 0 else "danger"
        is_baseline = each.setting == view.table.groups()[view.table.baseline] if not lead else False
        status = FigureCell(f"{lead.verdict}\n{lead.evidence}" if lead else "The baseline" * is_baseline, ink)
    speed = [
        form.format(show_metric(name, each.means[name]))
        for name, form in (("seconds", "{} s each"), ("tokens_per_s", "{} tokens/s"))
        if name in each.means and (name == "seconds" or each.means["tokens"] >= _TOKENS_FOR_A_RATE)
    ]
    return [FigureCell(each.label), passed, status, FigureCell("\n".join(speed), "muted")]


def _count(count: int, is_right: bool) -> FigureCell:
    ink = "success" if is_right else "danger"
    return FigureCell(f"{count:,}", ink, f"{ink}_soft") if count else FigureCell("0", "faint")
