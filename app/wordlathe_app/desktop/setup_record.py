"""The model and options that a document keeps in its state."""

from dataclasses import asdict, dataclass
from typing import Any

from wordlathe_engine import records


@dataclass(frozen=True)
class _Setup:
    model: str | None = None
    options: dict[str, Any] | None = None


def stored_setup(state: dict[str, Any]) -> dict[str, Any]:
    setup = asdict(records.convert(state, _Setup, "This chat's setup"))
    return {name: value for name, value in setup.items() if value is not None}
