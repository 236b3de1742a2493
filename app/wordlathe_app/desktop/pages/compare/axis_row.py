"""One thing to vary, and its values as typed."""

from PySide6.QtWidgets import QLineEdit, QWidget

from wordlathe_app.desktop.widgets.basics import icon_button, label, named, row
from wordlathe_app.desktop.widgets.option_controls import ComboBox
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.comparison import CHAT, DERIVED, FORMAT, FREE, MODEL, PRESET, Axis, typed_form
from wordlathe_engine.options import OPTIONS

_VALUES_HELP = "A list such as 1, 2, 4, or a range and its step: 0.2..1.4:0.4"
_HELP = {
    FORMAT: f"{FREE}, or {DERIVED}: only the expected labels, or JSON like the expected answers",
    "choices": "Lists such as yes|no, yes|no|maybe. An empty entry is free text.",
    "json_schema": "Schemas or @FILE, between commas. An empty entry is free text.",
    "regex": "Patterns between commas. An empty entry is free text.",
}
_SUGGESTIONS = {
    "sampling_temperature": "0.2, 0.6, 1, 1.4",
    "sampling_topk": "1, 5, 40, 0",
    "sampling_topp": "0.3, 0.6, 0.9, 1",
    "sampling_minp": "0, 0.05, 0.2",
    "repetition_penalty": "1, 1.1, 1.3",
    "presence_penalty": "0, 0.5, 1",
    "frequency_penalty": "0, 0.5, 1",
    "beam_size": "1, 2, 4",
    "seed": "1..4",
    "compute_type": "int8, float32",
    PRESET: "Precise, Balanced, Creative",
    FORMAT: f"{FREE}, {DERIVED}",
    CHAT: "off, on",
}


class AxisRow(QWidget):
    def __init__(self, workbench: Workbench, name: str, typed: str | None) -> None:
        super().__init__()
        self._workbench = workbench
        self.name = named(ComboBox(), "What to vary")
        for key in dict.fromkeys((PRESET, MODEL, FORMAT, CHAT, *OPTIONS, name)):
            self.name.addItem(Axis(key, []).label, key)
        self.name.setMaxVisibleItems(20)
        self.name.setCurrentIndex(self.name.findData(name))
        self.values = named(QLineEdit(maxLength=2**31 - 1), "Its values")
        self.remove = icon_button("close", "Stop varying this")
        self.setLayout(row(label("Vary", "muted"), self.name, self.values, self.remove, grow=self.values))
        self._suggest()
        if typed is not None:
            self.values.setText(typed)
        self.name.currentIndexChanged.connect(self._suggest)

    @property
    def typed(self) -> tuple[str, str]:
        return self.name.currentData(), self.values.text()

    @property
    def is_the_first_example(self) -> bool:
        return self.typed == next(iter(_SUGGESTIONS.items()))

    def _suggest(self) -> None:
        name = self.name.currentData()
        values: list[object] = []
        if name == MODEL:
            values = [model.name for model in self._workbench.models.installed[:2]]
        elif option := OPTIONS.get(name):
            values = [False, True] if option.type == "bool" else [*(option.choices or option.slider or ())]
        self.values.setText(_SUGGESTIONS.get(name) or typed_form(Axis(name, values)))
        self.values.setPlaceholderText(_HELP.get(name, _VALUES_HELP))
        self.values.setToolTip(self.values.placeholderText())
