"""Typed access to a Hugging Face config.json, which may hold anything."""

import json
from collections.abc import Mapping
from typing import Any

from wordlathe_engine.errors import WordlatheError

FETCH_AGAIN = "Fetch or copy the model again."
MAX_LAYERS = 1000
MAX_INT32 = 2**31 - 1

# Values of CTranslate2's ActivationType.
RELU, GELU_TANH, SWISH, GELU = range(4)
_ACTIVATIONS = {
    "relu": RELU,
    "gelu": GELU,
    "gelu_fast": GELU_TANH,
    "gelu_new": GELU_TANH,
    "gelu_pytorch_tanh": GELU_TANH,
    "silu": SWISH,
    "swish": SWISH,
}


def unsupported(key: str, value: object, next_step: str = "Choose another model.") -> WordlatheError:
    return WordlatheError(f"This model sets {key} to {json.dumps(value)}, which is not supported.", next_step)


def activation(key: str, name: str) -> int:
    if name not in _ACTIVATIONS:
        raise unsupported(key, name)
    return _ACTIVATIONS[name]


class Config:
    """A null counts as absent. A getter with no default requires its key."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        if not isinstance(values, Mapping):
            raise WordlatheError("The model's config.json should hold a JSON object.", FETCH_AGAIN)
        self.values = values

    def with_defaults(self, **defaults: object) -> Config:
        """Defaults for keys that are left out. An explicit null stays: it switches a feature off."""
        return Config({**defaults, **self.values})

    def has(self, key: str) -> bool:
        return self.values.get(key) is not None

    def size(self, key: str, default: int | None = None, limit: int = MAX_INT32) -> int:
        value = self._get(key, default)
        if type(value) is not int or not 0 < value <= limit:
            raise self._invalid(key, f"a whole number from 1 to {limit:,}")
        return value

    def layers(self, key: str, default: int | None = None) -> range:
        return range(self.size(key, default, MAX_LAYERS))

    def number(self, key: str, default: float | None = None) -> float:
        value = self._get(key, default)
        if not _is_positive(value):
            raise self._invalid(key, "a positive number")
        return float(value)

    def numbers(self, key: str, count: int) -> tuple[float, ...]:
        values = self.items(key)
        if len(values) != count or not all(map(_is_positive, values)):
            raise self._invalid(key, f"a list of {count} positive numbers")
        return tuple(map(float, values))

    def flag(self, key: str, default: bool = False) -> bool:
        value = self._get(key, default)
        if value not in (True, False):
            raise self._invalid(key, "true or false")
        return bool(value)

    def text(self, key: str, default: str | None = None) -> str:
        value = self._get(key, default)
        if not isinstance(value, str):
            raise self._invalid(key, "a name")
        return value

    def items(self, key: str) -> list[Any]:
        value = self._get(key, [])
        if not isinstance(value, list):
            raise self._invalid(key, "a list")
        return value

    def section(self, key: str) -> Config:
        value = self._get(key, {})
        if not isinstance(value, dict):
            raise self._invalid(key, "an object")
        return Config(value)

    def activation(self, key: str, default: str) -> int:
        return activation(key, self.text(key, default))

    def quotient(self, key: str, divisor_key: str) -> int:
        quotient, remainder = divmod(self.size(key), self.size(divisor_key))
        if remainder:
            raise self._invalid(key, f"a multiple of {divisor_key}")
        return quotient

    def refuse(self, *keys: str) -> None:
        """Refuse the model if it switches on any of these features."""
        for key in keys:
            if self.values.get(key):
                raise unsupported(key, self.values[key])

    def _get(self, key: str, default: object) -> Any:
        return self.values[key] if self.has(key) else default

    def _invalid(self, key: str, expected: str) -> WordlatheError:
        found = f"is {json.dumps(self.values[key]):.60}" if self.has(key) else "is missing"
        return WordlatheError(f"In config.json, {key} {found}; it should be {expected}.", FETCH_AGAIN)


def _is_positive(value: Any) -> bool:
    return type(value) in (int, float) and 0 < value < 1e38
