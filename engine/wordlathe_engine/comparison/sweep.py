"""What a sweep is, and the cells it comes to."""

import math
import secrets
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from wordlathe_engine.comparison.axes import MODEL, PRESET, Axis, show_value
from wordlathe_engine.comparison.cases import Case
from wordlathe_engine.errors import UsageError
from wordlathe_engine.options import LOAD_OPTIONS
from wordlathe_engine.options.table import MAX_SEED

MAX_CELLS = 20_000
_LOAD_NAMES = {option.name for option in LOAD_OPTIONS}


@dataclass(frozen=True)
class Setting:
    """One value from each axis."""

    choices: dict[str, Any]
    model: str
    loading: dict[str, Any]
    options: dict[str, Any]


class Cell(NamedTuple):
    setting: int
    case: int
    sample: int


@dataclass(frozen=True)
class Sweep:
    model: str
    cases: list[Case]
    axes: list[Axis] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    """Generation and load options that every cell starts from."""
    presets: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The options of each preset that an axis names, as they were when the sweep was made."""
    samples: int = 1
    chat: bool = False
    system: str = ""
    seed: int = field(default_factory=lambda: secrets.randbelow(MAX_SEED + 1))
    """Held across settings that name none, so that they differ only by their options."""

    def __post_init__(self) -> None:
        names = [axis.name for axis in self.axes]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise UsageError(f"{repeated[0]} is varied twice.", "Put all of its values in one list.")
        if self.samples < 1 or self.size > MAX_CELLS:
            raise UsageError(
                f"That makes {self.size:,} cells; a sweep takes 1 to {MAX_CELLS:,}.", "Vary fewer values."
            )

    @property
    def size(self) -> int:
        return math.prod(len(axis.values) for axis in self.axes) * len(self.cases) * self.samples

    @cached_property
    def settings(self) -> list[Setting]:
        names = [axis.name for axis in self.axes]
        return [
            self._setting(dict(zip(names, values, strict=True)))
            for values in product(*(axis.values for axis in self.axes))
        ]

    @cached_property
    def cells(self) -> list[Cell]:
        return [
            Cell(*place)
            for place in product(*map(range, (len(self.settings), len(self.cases), self.samples)))
        ]

    def label(self, setting: int, without: str = "") -> str:
        choices = self.settings[setting].choices
        parts = [
            show_value(choices[axis.name]).rpartition("/")[2]
            if axis.name in (MODEL, PRESET)
            else f"{axis.label} {show_value(choices[axis.name])}"
            for axis in self.axes
            if axis.name != without
        ]
        return " · ".join(parts) or "Current options"

    def _setting(self, choices: dict[str, Any]) -> Setting:
        varied = {name: value for name, value in choices.items() if name not in (MODEL, PRESET)}
        values = self.options | self.presets.get(choices.get(PRESET, ""), {}) | varied
        loading = {name: value for name, value in values.items() if name in _LOAD_NAMES}
        options = {name: value for name, value in values.items() if name not in _LOAD_NAMES}
        return Setting(choices, choices.get(MODEL, self.model), loading, options)


def presets_named_by(axes: list[Axis]) -> dict[str, dict[str, Any]]:
    from wordlathe_engine.options.presets import Presets

    return {
        name: dict(Presets().find(name).options)
        for axis in axes
        if axis.name == PRESET
        for name in axis.values
    }
