"""What an option is."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from wordlathe_engine.errors import UsageError
from wordlathe_engine.models.model import ModelKind
from wordlathe_engine.text.profile import TextProfile

type Values = Mapping[str, Any]
type ValueType = Literal["int", "float", "bool", "choice", "text", "texts", "ints"]

MAX_LIST_ENTRIES = 10_000
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}


@dataclass(frozen=True)
class Situation:
    """The model and the job that options are judged against."""

    kind: ModelKind = "decoder"
    text: TextProfile | None = None
    """None until a model is loaded."""
    device: str = "cpu"
    has_vmap: bool = False
    several_prompts: bool = False
    backend: str = ""
    """Empty until a model is loaded."""
    open_ended: bool = False
    """By default a result goes on until the model ends it or the context is full."""


@dataclass(frozen=True)
class Mend:
    label: str
    changes: Values


@dataclass(frozen=True)
class Finding:
    """Why an option has no effect or cannot be used, and the change that would put it right."""

    reason: str
    mend: Mend | None = None


type Rule = Callable[[Values, Situation], Finding | None]


@dataclass(frozen=True)
class Option:
    name: str
    label: str
    type: ValueType
    default: Any
    group: str
    help: str
    limits: tuple[float, float] = (0, 0)
    slider: tuple[float, float] | None = None
    """The part of `limits` that people normally use."""
    step: float = 1
    choices: tuple[str, ...] = ()
    special: str = ""
    """What the lowest value means when it is not a quantity; for the seed, what no value means."""
    only: ModelKind | None = None
    inactive: tuple[Rule, ...] = ()
    conflicts: tuple[Rule, ...] = ()
    off: Any = None
    """The value that stands in while the option is inactive, where that is not the default."""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def expected(self) -> str:
        low, high = (f"{limit:,.10g}" for limit in self.limits)
        return {
            "int": f"a whole number from {low} to {high}",
            "float": f"a number from {low} to {high}",
            "bool": "true or false",
            "choice": f"one of {', '.join(self.choices)}",
            "text": "text",
            "texts": f"a list of up to {MAX_LIST_ENTRIES:,} texts, none of them empty",
            "ints": f"whole numbers from {low} to {high}, separated by commas",
        }[self.type]

    def check(self, value: object) -> Any:
        """`value`, which may be typed text, as this option's type."""
        try:
            return None if value is None and self.default is None else self._convert(value)
        except ValueError, TypeError, KeyError, OverflowError:
            raise UsageError(f"{self.name} must be {self.expected}, not {value!r:.80}.") from None

    def _convert(self, value: Any) -> Any:
        match self.type:
            case "int" | "float":
                return self._number(value)
            case "bool":
                return _TRUTH[str(value).strip().lower()]
            case "choice":
                return self.choices[self.choices.index(str(value).strip().lower())]
            case "text":
                return _text(value)
            case "texts":
                entries = [_text(entry) for entry in ([value] if isinstance(value, str) else value)]
                if not all(entries) or len(entries) > MAX_LIST_ENTRIES or isinstance(value, dict):
                    raise ValueError
                return entries
            case "ints":
                listed = value if isinstance(value, list | tuple) else str(value).split(",")
                return list(dict.fromkeys(self._number(entry) for entry in listed or [None]))

    def _number(self, value: Any) -> float:
        number = float(value)
        whole = self.type != "float"
        if isinstance(value, bool) or not self.limits[0] <= number <= self.limits[1]:
            raise ValueError
        if whole and number != math.floor(number):
            raise ValueError
        return int(number) if whole else number


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    value.encode()  # Refuses lone surrogates, which tokenizers cannot take.
    return value


def unescape(typed: str) -> str:
    r"""For places where a line break cannot be typed: `\n`, `\t` and `\\`."""
    return re.sub(r"\\([nt\\])", lambda match: _ESCAPES[match[1]], typed)


def escape(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t")
