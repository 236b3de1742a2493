"""The cases, which of their columns are the expected answers, and how results are checked against those."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from wordlathe_app.desktop.pages.compare.case_sheet import CaseSheet, check_count
from wordlathe_app.desktop.pages.compare.draft import Draft
from wordlathe_app.desktop.theme import styled_size
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    ElidedLabel,
    Item,
    M,
    button,
    column,
    frame,
    icon_button,
    label,
    literal,
    named,
    row,
    tooltip,
)
from wordlathe_app.desktop.widgets.dialogs import ask_file, ask_text
from wordlathe_app.desktop.widgets.file_opener import FileOpener
from wordlathe_app.desktop.widgets.option_controls import ComboBox, NumberField
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.comparison import CHECKS, CaseTable, Check, read_case_table
from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import EncodingChoice
from wordlathe_engine.text import name_key

_FILTERS = "Tables and prompts (*.csv *.tsv *.tab *.jsonl *.ndjson *.json *.txt);;All files (*)"
_TYPED = "Typed cases"


class CasePanel(QWidget):
    changed = Signal()
    cases_changed = Signal()
    arrived = Signal()
    """The user has brought in a new table."""
    failed = Signal(object)

    def __init__(self, workbench: Workbench, *examples: Item) -> None:
        super().__init__()
        self.sheet, self.opener = CaseSheet(), FileOpener(workbench.bridge)
        self._has_cases = False
        self._count = ElidedLabel(role="small")
        self._menu, self._columns = QMenu(self), QMenu(self)
        self._menu.aboutToShow.connect(self._fill_menu)
        self._columns.aboutToShow.connect(self._fill_columns)
        self._more = icon_button("more", "Change the cases", menu=self._menu)
        explanation = label(
            "Add cases to run the prompt on many inputs, and expected answers to see which setting gets "
            "most right. Any CSV, TSV or JSON Lines file works: drop it here.",
            "muted",
            wrap=True,
        )
        explanation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        ways = (
            button("Open a file", self._ask_file, icon="file"),
            button("Type cases", self._type, icon="write"),
        )
        self._empty = frame(
            column(
                STRETCH,
                explanation,
                row(STRETCH, *ways, STRETCH),
                row(STRETCH, *examples, STRETCH, spacing=M),
                STRETCH,
                spacing=M,
                margins=M,
            ),
            "card",
        )
        self.expected = named(button("", role="menu"), "Columns of the expected answer")
        self.expected.setMenu(self._columns)
        self.check = named(ComboBox(), "Check")
        self.check.addItem("Automatic", None)
        for kind, (title, meaning) in CHECKS.items():
            self.check.addItem(title, kind)
            self.check.setItemData(self.check.count() - 1, tooltip(meaning), Qt.ItemDataRole.ToolTipRole)
        self.pattern = named(QLineEdit(placeholderText="One pattern for all cases"), "Pattern")
        self.min_chrf = named(NumberField(), "The least chrF that passes")
        self.min_chrf.setRange(0, 100)
        self.min_chrf.setPrefix("at least ")
        self._meaning = ElidedLabel(role="small")
        self._expected_label = label("Expected", "muted")
        checks = (label("Check", "muted"), self.check, self.pattern, self.min_chrf, self._meaning)
        top = row(label("Cases", "heading"), self._count, STRETCH, self._more)
        top.addStrut(styled_size(self._more).height())
        middle = column(self._empty, self.sheet)
        bottom = row(self._expected_label, self.expected, *checks, grow=self._meaning, margins=(0, XS, 0, 0))
        self.setLayout(column(top, self.opener, middle, bottom, spacing=XS, grow=middle))
        for signal in (self.check.currentIndexChanged, self.pattern.textChanged, self.min_chrf.valueChanged):
            signal.connect(self._announce)
        self.sheet.cases.edited.connect(self._announce_cases)
        self.sheet.failed.connect(self.failed)

    @property
    def table(self) -> CaseTable | None:
        return self.sheet.cases.table if self._has_cases else None

    @property
    def references(self) -> list[str]:
        table = self.table
        return [name for name in table.columns if name in self.sheet.cases.references] if table else []

    def restore(self, draft: Draft, table: CaseTable | None) -> None:
        self.opener.forget()
        self.check.setCurrentIndex(max(0, self.check.findData(draft.check)))
        self.pattern.setText(draft.pattern)
        self.min_chrf.setValue(draft.min_chrf)
        self._use(table, draft.references)

    def open_file(self, path: Path) -> None:
        def read(decoding: EncodingChoice) -> CaseTable:
            table = read_case_table(path, decoding)
            check_count(len(table.rows))
            return replace(table, name=path.name, origins=[])

        self.opener.open(read, self._take)

    def set_references(self, names: list[str]) -> None:
        cases = self.sheet.cases
        cases.references = names
        cases.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, cases.columnCount() - 1)
        self._announce()

    def show_check(self, check: Check | None) -> None:
        """The one that will be used."""
        is_automatic = check and self.check.currentData() is None
        self.check.setItemText(
            0, f"Automatic: {CHECKS[check.kind][0]}" if check and is_automatic else "Automatic"
        )
        self._meaning.setText(CHECKS[check.kind][1] if check else "")
        self._meaning.setToolTip(tooltip(self._meaning.text()))
        self.min_chrf.setVisible((check.kind if check else self.check.currentData()) == "chrf")

    def _take(self, table: CaseTable) -> None:
        """The same columns as before keep their roles."""
        kept = [name for name in self.references if name in table.columns]
        self._use(table, kept or table.likely_references())
        self.arrived.emit()

    def _type(self) -> None:
        self._take(CaseTable(["input", "expected"], [], _TYPED))
        self.sheet.setCurrentIndex(self.sheet.cases.index(0, 0))
        self.sheet.setFocus()

    def _use(self, table: CaseTable | None, references: list[str]) -> None:
        self._has_cases = table is not None
        self.sheet.start_from(table or CaseTable([""], []))
        self.set_references(references)
        self._announce_cases()

    def _ask_file(self) -> None:
        ask_file(self, "Choose a file of cases", _FILTERS, self.open_file)

    def _fill_columns(self) -> None:
        self._columns.clear()
        for name in self.sheet.cases.table.columns:
            others = [each for each in self.references if each != name]
            is_chosen = name in self.references
            action = self._columns.addAction(
                literal(name), partial(self.set_references, others if is_chosen else [*others, name])
            )
            action.setCheckable(True)
            action.setChecked(is_chosen)
        self._columns.addSeparator()
        self._columns.addAction("Several make one JSON object").setEnabled(False)

    def _fill_menu(self) -> None:
        self._menu.clear()
        self._menu.addAction("Open another file…", self._ask_file)
        self._menu.addAction(
            "Add a column…", lambda: ask_text(self, "Add a column", "Name it.", "Add", self._add_column)
        )
        remove = self._menu.addAction("Remove the selected cases", lambda: self.sheet.remove_selected())
        remove.setEnabled(self.sheet.selectionModel().hasSelection())
        self._menu.addSeparator()
        self._menu.addAction("Go back to one prompt", lambda: self._use(None, []))

    def _add_column(self, name: str) -> None:
        table = self.sheet.cases.table
        if name_key(name) in map(name_key, table.columns):
            self.failed.emit(UsageError(f"There is a column called {name} already."))
        else:
            rows = [[*cells, ""] for cells in table.rows]
            self.sheet.change_to(replace(table, columns=[*table.columns, name], rows=rows))

    def _announce_cases(self) -> None:
        table = self.table
        self._count.setText(f"{len(table.rows):,} · {table.name}" if table else "optional")
        self._empty.setVisible(table is None)
        for widget in (self.sheet, self._more, self._expected_label, self.expected):
            widget.setVisible(table is not None)
        self.cases_changed.emit()
        self._announce()

    def _announce(self) -> None:
        names = ", ".join(self.references) or "None"
        self.expected.setText(literal(names if len(names) <= 24 else names[:23] + "…"))
        self.pattern.setVisible(self.check.currentData() == "regex")
        self.changed.emit()
