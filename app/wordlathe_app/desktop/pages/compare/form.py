"""Where a sweep is described: the prompt, the cases, and what to vary."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QMenu, QWidget

from wordlathe_app.desktop.pages.compare.axis_row import AxisRow
from wordlathe_app.desktop.pages.compare.case_panel import CasePanel
from wordlathe_app.desktop.pages.compare.draft import Draft
from wordlathe_app.desktop.pages.compare.variants import PlaceMarker, VariantEditor
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    Item,
    M,
    button,
    column,
    label,
    literal,
    named,
    row,
)
from wordlathe_app.desktop.widgets.option_controls import NumberField
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.comparison import FORMAT, MAX_CELLS, CaseTable, Sweep, SweepPlan, parse_axis
from wordlathe_engine.tasks import LoadedModel
from wordlathe_engine.text import fill, places

_MOST_AXES = 4
_USUAL_AXES = ("sampling_temperature", "seed", "sampling_topk", "sampling_topp")


class Form(QWidget):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, workbench: Workbench, *examples: Item) -> None:
        super().__init__()
        self._workbench = workbench
        self.rows: list[AxisRow] = []
        self.systems = VariantEditor("System prompt", "How the model should behave. Optional.")
        self.templates = VariantEditor("Prompt", "A prompt to run under each setting")
        self.prompt = self.templates.editor
        self._marker = PlaceMarker(self.prompt)
        self.chat = named(QCheckBox("As chat"), "Send each prompt as a chat message")
        self.cases = CasePanel(workbench, *examples)
        self._columns = QMenu(self)
        self._columns.aboutToShow.connect(self._fill_columns)
        self._insert = button("Insert a column", self._show_columns, "link")
        self.preview = button("Show the exact prompt", role="link")
        self._axes = column(spacing=XS)
        self._add = button(
            "Vary", self._add_usual_axis, "flat", "plus", "Vary an option, the preset or the model"
        )
        self.offer = button("", lambda: self.add_axis(FORMAT), "link")
        self.samples = named(NumberField(), "Samples of each")
        self.samples.setDecimals(0)
        self.samples.setRange(1, MAX_CELLS)
        self.samples.setFixedWidth(56)
        editors = row(spacing=M)
        for editor in (self.systems, self.templates):
            editors.addWidget(editor, 1)
            editor.editor.refused.connect(self.failed)
        links = row(self.chat, STRETCH, self._insert, self.preview, spacing=M)
        bottom = row(self._add, self.offer, STRETCH, label("Samples", "muted"), self.samples)
        self.setLayout(
            column(
                editors,
                links,
                self.cases,
                self._axes,
                bottom,
                spacing=XS,
                margins=(0, XS, 0, 0),
                grow=self.cases,
            )
        )
        self.setFocusProxy(self.prompt)
        for signal in (self.systems.changed, self.templates.changed, self.cases.changed, self.chat.toggled):
            signal.connect(self._announce)
        self.samples.valueChanged.connect(self._announce)
        self.cases.failed.connect(self.failed)
        self.cases.arrived.connect(self._fit_to_cases)
        self.restore(Draft(), None)

    @property
    def is_blank(self) -> bool:
        return self.cases.table is None and not any((*self.templates.texts, *self.systems.texts))

    def draft(self) -> Draft:
        cases, kind = self.cases, self.cases.check.currentData()
        return Draft(
            list(self.templates.texts),
            list(self.systems.texts),
            self.chat.isChecked(),
            cases.references,
            kind,
            cases.pattern.text(),
            cases.min_chrf.value(),
            [each.typed for each in self.rows],
            self.samples.value(),
        )

    def restore(self, draft: Draft, cases: CaseTable | None) -> None:
        self.systems.set_texts(draft.systems)
        self.templates.set_texts(draft.templates)
        self.chat.setChecked(draft.chat or any(draft.systems))
        self.samples.setValue(draft.samples)
        self.cases.restore(draft, cases)
        for each in list(self.rows):
            self._remove(each)
        for name, typed in draft.axes:
            self.add_axis(name, typed)

    def planner(self, budget_s: float = 0) -> Callable[[LoadedModel | None], Sweep]:
        """Call what it returns off the main thread: it reads presets and files, and looks at every case."""
        draft, table, options = self.draft(), self.cases.table, self._workbench.options.generation

        def plan(loaded: LoadedModel | None) -> Sweep:
            return SweepPlan(
                loaded.model.name if loaded else "",
                table,
                draft.templates,
                draft.systems,
                draft.chat,
                draft.references,
                draft.check,
                draft.pattern if draft.check == "regex" else "",
                draft.min_chrf,
                [parse_axis(name, typed or "") for name, typed in draft.axes],
                options | dict(loaded.settings if loaded else {}),
                int(draft.samples),
            ).sweep(budget_s)

        return plan

    def show_planned(self, sweep: Sweep | None) -> None:
        """What follows from the form as it stands."""
        self.cases.show_check(sweep.check if sweep else None)
        form = sweep.format if sweep and all(axis.name != FORMAT for axis in sweep.axes) else {}
        self.offer.setText(
            "Try allowing only " + ("the labels" if "choices" in form else "JSON like the expected")
        )
        self.offer.setAccessibleName(self.offer.text())
        self.offer.setVisible(bool(form) and self._add.isEnabled())

    def use_prompt(self, system: str, template: str, chat: bool) -> None:
        """They become the first variants."""
        self.systems.put_first(system)
        if template:
            is_bare_prompt = not (self.cases.table or places(template))
            self.templates.put_first(fill(template, {}) if is_bare_prompt else template)
        self.chat.setChecked(chat or any(self.systems.texts))

    def open_file(self, path: Path) -> None:
        self.cases.open_file(path)

    def add_axis(self, name: str, typed: str | None = None) -> None:
        new = AxisRow(self._workbench, name, typed)
        new.values.textChanged.connect(self._announce)
        new.name.currentIndexChanged.connect(self._announce)
        new.remove.clicked.connect(lambda: self._remove(new))
        self._axes.addWidget(new)
        self.rows.append(new)
        self._announce()

    def _add_usual_axis(self) -> None:
        varied = [each.typed[0] for each in self.rows]
        self.add_axis(next(name for name in _USUAL_AXES if name not in varied))
        self.rows[-1].name.setFocus()

    def _remove(self, axis_row: AxisRow) -> None:
        self.rows.remove(axis_row)
        axis_row.hide()
        axis_row.deleteLater()
        self._announce()

    def _fit_to_cases(self) -> None:
        """A prompt becomes the instruction above the input, and the example axis gives way."""
        table, texts = self.cases.table, self.templates.texts
        assert table
        place = f"{{{table.likely_input(self.cases.references)}}}"
        self.templates.set_texts([text if places(text) else f"{text}\n\n{place}".lstrip() for text in texts])
        if [each.is_the_first_example for each in self.rows] == [True]:
            self._remove(self.rows[0])

    def _show_columns(self) -> None:
        self._columns.popup(self._insert.mapToGlobal(self._insert.rect().bottomLeft()))

    def _fill_columns(self) -> None:
        self._columns.clear()
        for name in self.cases.sheet.cases.table.columns:
            self._columns.addAction(literal(name), partial(self.templates.insert, f"{{{name}}}"))

    def _announce(self) -> None:
        has_cases, has_system = self.cases.table is not None, any(self.systems.texts)
        if has_system:
            self.chat.setChecked(True)
        self.chat.setEnabled(not has_system)
        self.templates.heading.setText("Template" if has_cases else "Prompt")
        self._insert.setVisible(has_cases)
        self._marker.show_columns(self.cases.table.columns if self.cases.table else [])
        self._add.setEnabled(len(self.rows) < _MOST_AXES)
        self.changed.emit()
