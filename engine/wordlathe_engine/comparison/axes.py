"""What a sweep varies: an option, the prompt, the format, the preset or the model, over typed values."""

import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from wordlathe_engine.errors import UsageError
from wordlathe_engine.files import EncodingChoice, read_text
from wordlathe_engine.models.model import short_name
from wordlathe_engine.options import OPTIONS, Option
from wordlathe_engine.options.option import escape, unescape
from wordlathe_engine.options.table import option_named

MODEL, PRESET, SYSTEM, TEMPLATE, CHAT, FORMAT = "model", "preset", "system", "template", "chat", "format"
FREE, DERIVED = "free", "references"
"""The values of FORMAT: none, or the one that the references have."""
MAX_VALUES = 1000
_NUMBER = r"\s*(-?\d{0,12}\.?\d{1,12})\s*"
_RANGE = re.compile(rf"{_NUMBER}\.\.{_NUMBER}(?::{_NUMBER})?")
_LONGEST_SHOWN, _MAX_TEXT_BYTES = 32, 2_000_000
_BRACKETED = {"json_schema": r'"(?:\\.|[^"\\])*+"|[{},]', "regex": r"\\.|\[(?:\\.|[^\[\]\\])*+\]|[(){},]"}
# They are typed like options, though they belong to the sweep.
_OWN = {
    option.name: option
    for option in (
        Option(SYSTEM, "System prompt", "text", "", "", ""),
        Option(TEMPLATE, "Template", "text", "", "", ""),
        Option(CHAT, "As chat", "bool", False, "", ""),
        Option(FORMAT, "Format", "choice", FREE, "", "", choices=(FREE, DERIVED)),
    )
}


@dataclass(frozen=True)
class Axis:
    name: str
    values: list[Any]
    """None leaves it as the sweep has it."""

    @property
    def label(self) -> str:
        option = _OWN.get(self.name) or OPTIONS.get(self.name)
        return option.label if option else self.name.capitalize()

    def describe(self, value: object) -> str:
        """Short enough for a heading: a long text goes by its letter."""
        shown = show_value(value)
        if value is not None and self.name in (MODEL, PRESET):
            return short_name(str(value)) if self.name == MODEL else shown
        if self.name == CHAT:
            return "As chat" if value else "As plain text"
        if self.name in (SYSTEM, TEMPLATE) or len(shown) > _LONGEST_SHOWN:
            return f"{self.label} {letter(self.values.index(value))}"
        return f"{self.label} {shown}"


def letter(index: int) -> str:
    return chr(ord("A") + index % 26) + str(index // 26 or "")


def show_value(value: object) -> str:
    if value is None:
        return "(default)"
    if isinstance(value, list):
        return ", ".join(map(show_value, value)) or "(none)"
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else escape(str(value)) or "(none)"


def typed_form(axis: Axis) -> str:
    """What `parse_axis` reads back as `axis`."""
    values = [value for value in axis.values if value is not None]
    if axis.name in _BRACKETED:
        return ", ".join(" ".join(value.splitlines()) for value in values)
    return ", ".join(_typed(value).replace(",", r"\,") for value in values)


def _typed(value: object) -> str:
    if isinstance(value, list):
        return "|".join(map(_typed, value))
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return show_value(value) if value != "" else ""


def parse_axis(name: str, typed: str, decoding: EncodingChoice | None = None) -> Axis:
    r"""`typed` is a list such as `0.5, 1`, whose entries may be ranges: `1..8` or `0.2..1.4:0.4`.

    In a text, `\,` is a comma, and an empty entry means no text. `|` parts the choices of one value, and
    a schema, system prompt or template may be `@FILE`.
    """
    entries = [entry.replace(r"\,", ",").strip() for entry in re.split(r"(?<!\\),", typed)]
    if (key := name.strip().lower()) in (MODEL, PRESET):
        return _checked(key, [*filter(None, entries)])
    option = _OWN.get(key) or option_named(name)
    if option.type in ("int", "float", "bool", "choice", "ints"):
        if ";" in typed:
            raise UsageError(f"The values of {option.name} hold a semicolon.", "Write them as in 0.5, 1.0.")
        values: list[Any] = [value for entry in entries if entry for value in _expand(entry)]
    else:
        values = (
            _split_outside_brackets(option, typed) if option.name in _BRACKETED else [*map(unescape, entries)]
        )
        if option.name == "choices":
            values = [[*filter(None, map(str.strip, text.split("|")))] for text in values]
        elif isinstance(option.default, list):
            values = [[text] * bool(text) for text in values]
        elif option.name in (SYSTEM, TEMPLATE, "json_schema"):
            values = [text_or_file(text, decoding) for text in values]
    return _checked(option.name, [*map(option.check, values)] if typed.strip() else [])


def text_or_file(typed: str, decoding: EncodingChoice | None) -> str:
    """`@FILE` is that file's text, less the line break at its end. `@someone, hello` is just text."""
    if re.fullmatch(r"@(\S*[./\\]\w+|.*\.(txt|md|json))", typed):
        return read_text(Path(typed[1:]).expanduser(), _MAX_TEXT_BYTES, decoding).removesuffix("\n")
    return typed


def _split_outside_brackets(option: Option, typed: str) -> list[str]:
    """The commas inside a schema or a regular expression are its own."""
    entries, start, depth = [], 0, 0
    for mark in re.finditer(_BRACKETED[option.name], typed):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if mark[0] == "," and depth <= 0:
            entries.append(typed[start : mark.start()].strip())
            start = mark.end()
    return [*entries, typed[start:].strip()]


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
