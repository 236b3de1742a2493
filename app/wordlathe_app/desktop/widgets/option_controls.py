"""The control that fits each type of option."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QWidget,
)

from wordlathe_app.desktop.theme import scaled
from wordlathe_app.desktop.widgets.basics import ElidedLabel, button
from wordlathe_app.desktop.widgets.schema_editor import edit_schema, summarise
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.options import Option, escape, unescape

OnChange = Callable[[Any], object]
_FIELD_WIDTH = 76
_MOST_LINES = 6
_HINTS = {"regex": "Such as [0-9]{4}-[0-9]{2}", "choices": "One a line", "logit_bias": "One a line: tea=2.5"}


class Control:
    beside: QWidget | None = None
    below: QWidget | None = None
    """Where its widgets go, relative to the option's label."""
    caption: QWidget | None = None
    """Goes below too, and takes no input."""

    @property
    def widgets(self) -> list[QWidget]:
        return [widget for widget in (self.beside, self.below) if widget]

    def show(self, value: Any) -> None:
        raise NotImplementedError


def control_for(option: Option, workbench: Workbench, on_change: OnChange) -> Control:
    kinds = {"int": _Number, "float": _Number, "bool": _Switch, "choice": _Choice, "ints": _Numbers}
    control: Control
    if option.name == "json_schema":
        control = _Schema(workbench, on_change)
    else:
        control = kinds.get(option.type, _Text)(option, on_change)
    for widget in control.widgets:
        widget.setAccessibleName(option.label)
        widget.setAccessibleDescription(option.help)
        widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    return control


class _ScrollsPast:
    """Scrolling the panel must not change whichever control passes under the pointer."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Slider(_ScrollsPast, QSlider):
    pass


class ComboBox(_ScrollsPast, QComboBox):
    pass


class NumberField(_ScrollsPast, QDoubleSpinBox):
    """Whole numbers too, since a seed does not fit QSpinBox."""

    def __init__(self, highest: str = "") -> None:
        """`highest` is shown in place of the maximum."""
        super().__init__()
        self._highest = highest
        self.setKeyboardTracking(False)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)

    def textFromValue(self, value: float) -> str:
        if self._highest and value == self.maximum():
            return self._highest
        locale = self.locale()
        locale.setNumberOptions(QLocale.NumberOption.OmitGroupSeparator)
        return locale.toString(float(value), "g", 12)

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        if self._highest and self._highest.startswith(text) and text:
            states = QValidator.State
            return states.Acceptable if text == self._highest else states.Intermediate, text, position
        return super().validate(text, position)

    def valueFromText(self, text: str) -> float:
        return self.maximum() if text and text == self._highest else super().valueFromText(text)


class _Number(Control):
    def __init__(self, option: Option, on_change: OnChange) -> None:
        self._step = option.step
        self._may_be_none = option.default is None
        self.beside = self._field = field = NumberField("No limit" if option.name == "max_length" else "")
        field.setDecimals(4 if option.type == "float" else 0)
        field.setRange(option.limits[0] - self._may_be_none, option.limits[1])
        field.setSingleStep(option.step)
        field.setSpecialValueText(option.special)
        field.valueChanged.connect(
            lambda value: on_change(None if self._may_be_none and value < 0 else value)
        )
        self.below = self._slider = Slider(Qt.Orientation.Horizontal) if option.slider else None
        if self._slider and option.slider:
            self._slider.setRange(*(round(end / option.step) for end in option.slider))
            self._slider.valueChanged.connect(lambda steps: on_change(round(steps * option.step, 4)))

    def show(self, value: Any) -> None:
        self._field.setFixedWidth(scaled(_FIELD_WIDTH + 28 * self._may_be_none))
        if self._field.value() != (shown := -1 if value is None else value):
            self._field.setValue(shown)
        if self._slider:
            self._slider.setValue(round(value / self._step))


class _Switch(Control):
    def __init__(self, _: Option, on_change: OnChange) -> None:
        self.beside = self._box = QCheckBox()
        self._box.toggled.connect(on_change)

    def show(self, value: Any) -> None:
        self._box.setChecked(value)


class _Choice(Control):
    def __init__(self, option: Option, on_change: OnChange) -> None:
        self.beside = self._box = ComboBox()
        self._box.addItems(option.choices)
        self._box.currentTextChanged.connect(on_change)

    def show(self, value: Any) -> None:
        self._box.setCurrentText(value)


class _Numbers(Control):
    def __init__(self, _: Option, on_change: OnChange) -> None:
        self.beside = self._field = QLineEdit(alignment=Qt.AlignmentFlag.AlignRight)
        self._field.editingFinished.connect(lambda: on_change(self._field.text()))

    def show(self, value: Any) -> None:
        self._field.setFixedWidth(scaled(_FIELD_WIDTH))
        self._field.setText(",".join(map(str, value)))


class _Text(Control):
    def __init__(self, option: Option, on_change: OnChange) -> None:
        self._is_list = option.type == "texts"
        hint = _HINTS.get(option.name, r"One a line; \n is a line break" if self._is_list else "")
        self._least_lines = 1 if option.name == "regex" else 2
        self.below = self._field = QPlainTextEdit(placeholderText=hint, tabChangesFocus=True)
        self._field.textChanged.connect(lambda: on_change(self._value()))

    def show(self, value: Any) -> None:
        if value != self._value():
            self._field.setPlainText("\n".join(map(escape, value)) if self._is_list else value)
        lines = min(max(self._least_lines, self._field.blockCount()), _MOST_LINES)
        self._field.setFixedHeight(self._field.fontMetrics().lineSpacing() * lines + 22)

    def _value(self) -> str | list[str]:
        lines = self._field.document().toRawText().split("\u2029")
        return [unescape(line) for line in lines if line] if self._is_list else "\n".join(lines)


class _Schema(Control):
    """A schema needs more room than the panel has, so it is edited in a dialog."""

    def __init__(self, workbench: Workbench, on_change: OnChange) -> None:
        self._text = ""
        self.beside = edit = button("Edit…", lambda: edit_schema(edit, workbench, self._text, on_change))
        self.caption = self._summary = ElidedLabel(role="small")

    def show(self, value: Any) -> None:
        if value != self._text:
            self._text = value
            self._summary.setText(summarise(value))
        self._summary.setVisible(bool(value))
