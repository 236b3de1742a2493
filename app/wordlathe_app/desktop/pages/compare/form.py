"""Where a sweep is described: prompts, what to vary, and how many samples."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    XS,
    ElidedLabel,
    button,
    column,
    icon_button,
    label,
    literal,
    named,
    row,
)
from wordlathe_app.desktop.widgets.dialogs import ask_file
from wordlathe_app.desktop.widgets.option_controls import ComboBox, NumberField
from wordlathe_app.desktop.widgets.text_edit import TextEdit
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.comparison.axes import MODEL, PRESET, Axis, parse_axis, typed_form
from wordlathe_engine.comparison.cases import Case, read_cases
from wordlathe_engine.comparison.sweep import Sweep
from wordlathe_engine.options import OPTIONS

_MOST_AXES = 4
_VALUES_HELP = "A list such as 1, 2, 4, or a range and its step: 0.2..1.4:0.4"
_SUGGESTIONS = {
    "sampling_temperature": "0.2, 0.6, 1, 1.4",
    "sampling_topk": "1, 5, 40, 0",
    "sampling_topp": "0.3, 0.6, 0.9, 1",
    "repetition_penalty": "1, 1.1, 1.3",
    "beam_size": "1, 2, 4",
    "seed": "1..4",
    "compute_type": "int8, float32",
    PRESET: "Precise, Balanced, Creative",
}


class AxisRow(QWidget):
    def __init__(self, workbench: Workbench, name: str, typed: str | None) -> None:
        super().__init__()
        self._workbench = workbench
        self.name = named(ComboBox(), "What to vary")
        for key, title in [
            (PRESET, "Preset"),
            (MODEL, "Model"),
            *((key, option.label) for key, option in OPTIONS.items()),
        ]:
            self.name.addItem(title, key)
        self.name.setMaxVisibleItems(20)
        self.name.setCurrentIndex(self.name.findData(name))
        self.values = named(QLineEdit(placeholderText=_VALUES_HELP), "Its values")
        self.values.setToolTip(_VALUES_HELP)
        self.remove = icon_button("close", "Stop varying this")
        self.setLayout(row(label("Vary", "muted"), self.name, self.values, self.remove, grow=self.values))
        self._suggest() if typed is None else self.values.setText(typed)
        self.name.currentIndexChanged.connect(self._suggest)

    def axis(self) -> Axis:
        return parse_axis(self.name.currentData(), self.values.text())

    def _suggest(self) -> None:
        name = self.name.currentData()
        if name == MODEL:
            suggestion = typed_form([model.name for model in self._workbench.models.installed[:2]])
        elif name in OPTIONS and name not in _SUGGESTIONS:
            option = OPTIONS[name]
            suggestion = typed_form(
                [False, True] if option.type == "bool" else list(option.choices or option.slider or ())
            )
        else:
            suggestion = _SUGGESTIONS[name]
        self.values.setText(suggestion)


class Form(QWidget):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self._workbench = workbench
        self.rows: list[AxisRow] = []
        self.file_cases: list[Case] = []
        self._system = ""
        self.prompt = TextEdit("Prompt", "A prompt to run under each setting")
        self.prompt.setFixedHeight(self.prompt.fontMetrics().lineSpacing() * 2 + 22)
        self.prompt.setAcceptDrops(False)  # A dropped file goes to the page.
        self._file = button(
            "", lambda: self._use_cases("", []), icon="close", tip="Go back to one typed prompt"
        )
        choose = icon_button(
            "file",
            "Use a file of prompts: text, CSV or JSON Lines",
            lambda: ask_file(self, "Choose a file of prompts", "", self.open_file),
        )
        self._axes = column(spacing=XS)
        self._add = button(
            "Vary",
            lambda: self.add_axis("seed" if self.rows else "sampling_temperature"),
            "flat",
            "plus",
            "Vary another option",
        )
        self.samples = named(NumberField(), "Samples of each")
        self.samples.setDecimals(0)
        self.samples.setRange(1, 64)
        self.samples.setFixedWidth(44)
        self.chat = named(QCheckBox("As chat"), "Send each prompt as a chat message")
        self.size_note = ElidedLabel(role="small")
        self.run = button("Run", role="primary", icon="play", tip="Ctrl+Enter")
        self.stop = button("Stop", role="primary", icon="stop", tip="Esc")
        bottom = row(
            self._add,
            label("Samples", "muted"),
            self.samples,
            self.chat,
            STRETCH,
            self.size_note,
            self.run,
            self.stop,
        )
        self.setLayout(column(row(self.prompt, self._file, choose), self._axes, bottom))
        self.setFocusProxy(self.prompt)
        for signal in (self.prompt.textChanged, self.samples.valueChanged, self.chat.toggled):
            signal.connect(self._announce)
        self.prompt.refused.connect(self.failed)
        self.restore({})

    def sweep(self, model: str) -> Sweep:
        """Without its presets' options, which are on disk."""
        options = self._workbench.options
        cases = self.file_cases or [Case(self.prompt.text())]
        loading = dict(loaded.settings) if (loaded := self._workbench.models.loaded) else options.loading
        axes, system = [each.axis() for each in self.rows], self._system if self.chat.isChecked() else ""
        return Sweep(
            model,
            cases,
            axes,
            options.generation | loading,
            {},
            int(self.samples.value()),
            self.chat.isChecked(),
            system,
        )

    def open_file(self, path: Path) -> None:
        task = Job(
            "light",
            lambda _: read_cases(path),
            on_result=lambda cases: self._use_cases(path.name, cases),
            on_error=self.failed.emit,
        )
        self._workbench.bridge.start(task)

    def add_axis(self, name: str, typed: str | None = None) -> None:
        new = AxisRow(self._workbench, name, typed)
        new.values.textChanged.connect(self._announce)
        new.remove.clicked.connect(lambda: self._remove(new))
        self._axes.addWidget(new)
        self.rows.append(new)
        self._announce()

    def draft(self) -> dict[str, Any]:
        axes = [[each.name.currentData(), each.values.text()] for each in self.rows]
        return {
            "prompt": self.prompt.text(),
            "axes": axes,
            "samples": self.samples.value(),
            "chat": self.chat.isChecked(),
        }

    def restore(self, draft: dict[str, Any], ran: Sweep | None = None) -> None:
        if ran and not draft:  # It was run from the command line.
            draft = {
                "prompt": ran.cases[0].prompt,
                "axes": [[axis.name, typed_form(axis.values)] for axis in ran.axes],
                "samples": ran.samples,
                "chat": ran.chat,
            }
        self._system = ran.system if ran else ""
        self.prompt.setPlainText(draft.get("prompt", ""))
        self.samples.setValue(draft.get("samples", 1))
        self.chat.setChecked(draft.get("chat", False))
        for each in list(self.rows):
            self._remove(each)
        for name, typed in draft.get("axes", [["sampling_temperature", None]]):
            self.add_axis(name, typed)
        has_file = ran and (len(ran.cases) > 1 or ran.cases[0].reference)
        self._use_cases("As run", ran.cases if ran and has_file else [])

    def _use_cases(self, name: str, cases: list[Case]) -> None:
        self.file_cases = cases
        references = sum(bool(case.reference) for case in cases)
        self._file.setText(literal(f"{name[:50]} · {len(cases):,} prompts · {references:,} with a reference"))
        self._file.setAccessibleName("Stop using the file of prompts")
        self._file.setVisible(bool(cases))
        self.prompt.setVisible(not cases)
        self._announce()

    def _remove(self, axis_row: AxisRow) -> None:
        self.rows.remove(axis_row)
        axis_row.hide()
        axis_row.deleteLater()
        self._announce()

    def _announce(self) -> None:
        self._add.setEnabled(len(self.rows) < _MOST_AXES)
        self.changed.emit()
