"""What a sweep varies: an option, the preset or the model, over typed values."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from wordlathe_engine.errors import UsageError
from wordlathe_engine.options import OPTIONS
from wordlathe_engine.options.option import escape, unescape
from wordlathe_engine.options.table import option_named

MODEL, PRESET = "model", "preset"
MAX_VALUES = 1000
_NUMBER = r"\s*(-?\d{0,12}\.?\d{1,12})\s*"
_RANGE = re.compile(rf"{_NUMBER}\.\.{_NUMBER}(?::{_NUMBER})?")


@dataclass(frozen=True)
class Axis:
    name: str
    values: list[Any]

    @property
    def label(self) -> str:
        return OPTIONS[self.name].label if self.name in OPTIONS else self.name.capitalize()


def show_value(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(show_value, value)) or "(none)"
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else escape(str(value)) or "(none)"


def typed_form(values: list[Any]) -> str:
    """What `parse_axis` reads back as `values`."""
    return ", ".join("" if value in ("", []) else show_value(value).replace(",", r"\,") for value in values)


def parse_axis(name: str, typed: str) -> Axis:
    r"""`typed` is a list such as `0.5, 1`, whose entries may be ranges: `1..8` or `0.2..1.4:0.4`.

    In a text, `\,` is a comma, and an empty entry means no text.
    """
    entries = [entry.replace(r"\,", ",") for entry in re.split(r"(?<!\\),", typed)]
    if name.strip().lower() in (MODEL, PRESET):
        return _checked(name.strip().lower(), [entry.strip() for entry in entries if entry.strip()])
    option = option_named(name)
    if option.type in ("text", "texts"):
        texts = [unescape(entry.strip()) for entry in entries] if typed.strip() else []
        return _checked(
            option.name,
            [option.check(text if option.type == "text" else [text] * bool(text)) for text in texts],
        )
    if ";" in typed:
        raise UsageError(f"The values of {option.name} hold a semicolon.", "Write them as in 0.5, 1.0.")
    return _checked(
        option.name, [option.check(value) for entry in entries if entry.strip() for value in _expand(entry)]
    )


def _expand(entry: str) -> list[str]:
    match = _RANGE.fullmatch(entry)
    if match is None:
        return [entry.strip()]
    first, last, step = (Decimal(number or 1) for number in match.groups())
    if step <= 0 or last < first or (match[3] is None and (first % 1 or last % 1)):
        raise UsageError(
            f"The range {entry.strip()} must rise and have a step.", "Write it as in 0.2..1.4:0.4."
        )
    return [str(first + step * at) for at in range(min(int((last - first) / step), MAX_VALUES) + 1)]


def _checked(name: str, values: list[Any]) -> Axis:
    if not 0 < len(values) <= MAX_VALUES:
        raise UsageError(
            f"Give 1 to {MAX_VALUES:,} values for {name}.",
            "Write a list such as 1, 2, 4 or a range such as 1..8.",
        )
    return Axis(name, values)
