"""Asking what a search for the best settings may change, and for how long."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from wordlathe_app.desktop.widgets.basics import STRETCH, column, label, literal, named, row
from wordlathe_app.desktop.widgets.dialogs import dialog
from wordlathe_app.desktop.widgets.option_controls import NumberField
from wordlathe_engine.comparison import (
    MAX_BUDGET_S,
    SYSTEM,
    TEMPLATE,
    Axis,
    Suggestion,
    Sweep,
    split,
    typed_form,
)

_ENOUGH_CASES = 30


def ask_about_search(
    parent: QWidget, sweep: Sweep, offered: list[Suggestion], on_start: Callable[[Sweep, list[Axis]], object]
) -> QDialog:
    """`on_start` gets the sweep with its time and no axes, and the axes that were allowed."""
    searched, held_out = split(sweep)
    choices = [*(Suggestion(axis, _describe(axis)) for axis in sweep.axes if axis.name != "seed"), *offered]
    boxes = [named(QCheckBox(literal(each.description)), each.description) for each in choices]
    for box in boxes:
        box.setChecked(True)
    minutes = named(NumberField(), "The most minutes to take")
    minutes.setRange(0.1, MAX_BUDGET_S / 60)
    minutes.setValue(sweep.budget_s / 60)
    minutes.setFixedWidth(64)
    explanation = (
        f"It starts from the options panel and the first variants, and tries changes on "
        f"{len(searched):,} of your cases, dropping losers early. The best then meets the start on the other "
        f"{len(held_out):,}."
    )
    if len(searched) + len(held_out) < _ENOUGH_CASES:
        explanation += " With so few cases, only a large gain can be told from noise."

    def start() -> None:
        allowed = [each.axis for each, box in zip(choices, boxes, strict=True) if box.isChecked()]
        on_start(replace(sweep, axes=[], budget_s=60 * minutes.value()), allowed)

    return dialog(
        parent,
        "Find the best settings",
        label(explanation, "muted", wrap=True),
        column(label("What it may change", "heading"), *boxes),
        label(
            "To allow more, add variants of the prompt, or vary an option, under Setup.", "small", wrap=True
        ),
        row(label("Take at most"), minutes, label("minutes"), STRETCH),
        accept="Start",
        on_accept=start,
    )


def _describe(axis: Axis) -> str:
    if axis.name in (SYSTEM, TEMPLATE):
        return f"{axis.label}: {len(axis.values)} variants"
    return f"{axis.label}: {typed_form(axis):.60}"
