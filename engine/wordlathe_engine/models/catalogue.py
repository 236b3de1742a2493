"""A short list of good models."""

import functools
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

from wordlathe_engine.models import sizes
from wordlathe_engine.models.model import Precision

STARTER = "HuggingFaceTB/SmolLM2-360M-Instruct"
# What a core can run at about reading speed. Past ten cores, memory's own speed is the limit.

type Purpose = Literal["chat", "completion", "code", "translation", "summaries"]


@dataclass(frozen=True)
class CatalogueEntry:
    name: str
    title: str
    purpose: Purpose
    description: str
    parameters: int
    download_bytes: int
    licence: str
    languages: str
    precision: Precision = "int8"
    """What Auto is expected to use."""

    @property
    def memory_bytes(self) -> int:
        """An estimate."""
        return sizes.memory_needed(self.parameters, self.precision)

    def fits(self, memory: int | None = None) -> bool:
        """Whether it runs comfortably in `memory` bytes, by default this computer's."""
        return sizes.fits(self.parameters, self.precision, memory)


@functools.cache
def read_catalogue() -> tuple[CatalogueEntry, ...]:
    """Grouped by purpose, the best first."""
    text = files("wordlathe_resources").joinpath("catalogue.toml").read_text(encoding="utf-8")
    return tuple(CatalogueEntry(**entry) for entry in tomllib.loads(text)["model"])
