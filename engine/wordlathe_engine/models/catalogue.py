"""A short list of good models."""

import functools
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal, TypeAlias

from wordlathe_engine import computer
from wordlathe_engine.models import sizes
from wordlathe_engine.models.model import Precision

STARTER = "HuggingFaceTB/SmolLM2-360M-Instruct"
# What a core can run at about reading speed. Past ten cores, memory's own speed is the limit.
_PARAMETERS_PER_CORE = 450_000_000
_USEFUL_CORES = 10

Purpose: TypeAlias = Literal["chat", "completion", "code", "translation", "summaries"]


@dataclass(frozen=True)
class Entry:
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

    def is_quick(self, cores: int | None = None) -> bool:
        """A guess at whether so many cores, by default this computer's, run it at reading speed."""
        return self.parameters <= _PARAMETERS_PER_CORE * min(
            cores or computer.physical_cores(), _USEFUL_CORES
        )


@functools.cache
def catalogue() -> tuple[Entry, ...]:
    """Grouped by purpose, the best first."""
    text = files("wordlathe_resources").joinpath("catalogue.toml").read_text(encoding="utf-8")
    return tuple(Entry(**entry) for entry in tomllib.loads(text)["model"])


def recommended(purpose: Purpose = "chat", memory: int | None = None, cores: int | None = None) -> Entry:
    """The best model that fits and is quick, or the smallest when none is."""
    entries = [entry for entry in catalogue() if entry.purpose == purpose]
    smallest = min(entries, key=lambda entry: entry.parameters)
    return next((entry for entry in entries if entry.fits(memory) and entry.is_quick(cores)), smallest)
