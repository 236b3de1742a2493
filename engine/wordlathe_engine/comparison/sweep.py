"""What a sweep is, and the cells it comes to."""

import math
import secrets
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Annotated, Any, NamedTuple

import msgspec

from wordlathe_engine.comparison.axes import (
    CHAT,
    DERIVED,
    FORMAT,
    FREE,
    MODEL,
    PRESET,
    SYSTEM,
    TEMPLATE,
    Axis,
)
from wordlathe_engine.comparison.cases import Case
from wordlathe_engine.comparison.checks import Check
from wordlathe_engine.comparison.formats import format_from, labels_of
from wordlathe_engine.errors import UsageError
from wordlathe_engine.options import LOAD_OPTIONS
from wordlathe_engine.options.formats import FORMATS
from wordlathe_engine.options.presets import Preset, Presets
from wordlathe_engine.options.rules import has_format
from wordlathe_engine.options.table import MAX_SEED
from wordlathe_engine.records import Count
from wordlathe_engine.text.message import Message
from wordlathe_engine.text.prompt_template import as_template, fill, places

MAX_CELLS, MAX_SEARCHED_SETTINGS = 20_000, 2000
_LOAD_NAMES = {option.name for option in LOAD_OPTIONS}
_MOST_NAMED = 3


@dataclass(frozen=True)
class Setting:
    """One value from each axis."""

    choices: dict[str, Any]
    model: str
    loading: dict[str, Any]
    options: dict[str, Any]
    system: str
    template: str
    chat: bool

    def text(self, case: Case) -> str:
        return fill(self.template, case.fields) if self.template else case.prompt

    def prompt(self, case: Case) -> str | list[Message]:
        if not self.chat:
            return "\n\n".join(filter(None, (self.system, self.text(case))))
        return [Message("system", self.system)] * bool(self.system) + [Message("user", self.text(case))]

    def as_preset(self, name: str) -> Preset:
        system, template, names = self.system, self.template, places(self.template)
        if not names or template == f"{{{names[0]}}}":  # A prompt of its own, or nothing but the input.
            template = ""
        if system and not self.chat:
            system, template = "", f"{as_template(system)}\n\n{template or '{text}'}"
        return Preset(name, self.options, system=system, template=template, chat=self.chat, model=self.model)


class Cell(NamedTuple):
    setting: Count
    case: Count
    sample: Count


@dataclass(frozen=True)
class Sweep:
    model: str
    cases: list[Case]
    axes: list[Axis] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    """Generation and load options that every cell starts from."""
    presets: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What each preset that an axis names sets, as it was when the sweep was made."""
    samples: int = 1
    chat: bool = False
    system: str = ""
    seed: Annotated[int, msgspec.Meta(ge=0, le=MAX_SEED)] = field(
        default_factory=lambda: secrets.randbelow(MAX_SEED + 1)
    )
    """Held across settings that name none, so that they differ only by their options."""
    template: str = ""
    check: Check | None = None
    budget_s: Annotated[float, msgspec.Meta(ge=0)] = 0
    """Above 0 it is a search, which runs only the cells that it needs and has time for."""

    def __post_init__(self) -> None:
        names = [axis.name for axis in self.axes]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise UsageError(f"{repeated[0]} is varied twice.", "Put all of its values in one list.")
        settings = math.prod(len(axis.values) for axis in self.axes)
        if self.budget_s and settings > MAX_SEARCHED_SETTINGS:
            cause = f"That makes {settings:,} settings; a search takes up to {MAX_SEARCHED_SETTINGS:,}."
            raise UsageError(cause, "Vary fewer values.")
        cells = len(self.cases) * self.samples * (1 if self.budget_s else settings)
        if not 0 < cells <= MAX_CELLS or not settings:
            raise UsageError(
                f"That makes {cells:,} cells; a sweep takes 1 to {MAX_CELLS:,}.", "Vary fewer values."
            )
        if any(axis.name == FORMAT and DERIVED in axis.values for axis in self.axes) and not self.format:
            raise UsageError(
                "The expected answers are neither JSON nor labels that repeat, so they give no format.",
                "Set a schema, a regular expression or choices yourself.",
            )

    @property
    def size(self) -> int:
        return math.prod(len(axis.values) for axis in self.axes) * len(self.cases) * self.samples

    @property
    def generation_options(self) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if name not in _LOAD_NAMES}

    @cached_property
    def format(self) -> dict[str, Any]:
        return format_from(self.cases)

    @cached_property
    def labels(self) -> list[str]:
        """Empty unless the job is to classify."""
        return labels_of(self.cases) if self.check and self.check.kind in ("exact", "contains") else []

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

    @cached_property
    def has_several_models(self) -> bool:
        return len({setting.model for setting in self.settings}) > 1

    def label(self, setting: int, without: str = "") -> str:
        """What is varied. A search names only what differs from its start, and a lone setting its options."""
        chosen, start = self.settings[setting], self.settings[0].choices if self.budget_s else {}
        axes = [axis for axis in self.axes if len(axis.values) > 1] or self.axes
        varied = [
            self._describe(axis, chosen.choices[axis.name])
            for axis in axes
            if axis.name != without and (axis.name, chosen.choices[axis.name]) not in start.items()
        ]
        if varied or self.budget_s:
            return " · ".join(varied) or "The start"
        own = [_named(name, value) for name, value in chosen.options.items() if name != without]
        return " · ".join(own[:_MOST_NAMED] + ["…"] * (len(own) > _MOST_NAMED)) or "Model defaults"

    def _describe(self, axis: Axis, value: object) -> str:
        if axis.name != FORMAT or value is None:
            return axis.describe(value)
        return "Free text" if value == FREE else "Labels only" if "choices" in self.format else "JSON only"

    def _setting(self, choices: dict[str, Any]) -> Setting:
        values: dict[str, Any] = {
            MODEL: self.model,
            SYSTEM: self.system,
            TEMPLATE: self.template,
            CHAT: self.chat,
        } | self.options
        varied = {name: value for name, value in choices.items() if value is not None and name != PRESET}
        if (form := varied.pop(FORMAT, None)) is not None:
            varied |= self.format if form == DERIVED else {}
        for layer in (self.presets.get(choices.get(PRESET) or "", {}), varied):
            if has_format(layer) or (form and layer is varied):  # One format at a time.
                values = {name: value for name, value in values.items() if name not in FORMATS}
            values |= layer
        model, system, template, chat = (values.pop(name) for name in (MODEL, SYSTEM, TEMPLATE, CHAT))
        loading = {name: value for name, value in values.items() if name in _LOAD_NAMES}
        options = {name: value for name, value in values.items() if name not in _LOAD_NAMES}
        return Setting(choices, str(model), loading, options, str(system), str(template), bool(chat))


def presets_named_by(axes: list[Axis]) -> dict[str, dict[str, Any]]:
    named = {name: Presets().find(name) for axis in axes if axis.name == PRESET for name in axis.values}
    return {
        name: {key: value for key in (MODEL, SYSTEM, TEMPLATE, CHAT) if (value := getattr(preset, key))}
        | dict(preset.options)
        for name, preset in named.items()
    }


def _named(name: str, value: object) -> str:
    axis = Axis(name, [value])
    return axis.label if name in FORMATS else axis.describe(value)
