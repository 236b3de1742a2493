"""Which of the catalogue's models suit a computer, from the speeds that the benchmarks measured."""

from wordlathe_engine import computer
from wordlathe_engine.models.catalogue import CatalogueEntry, Purpose, read_catalogue

READING_SPEED = 10
"""Tokens a second."""
# Fitted to SmolLM2-360M and 1.7B on two Zen 3 cores: a token takes a fixed time, and reads all weights.
_FIXED_S, _BYTES_PER_CORE_S = 0.0075, 14.5e9
_MEMORY_BYTES_PER_S = 45e9  # Two ordinary channels, which more cores cannot outrun.
_ENCODER_DECODER_PARAMETERS_PER_CORE = 450_000_000  # A guess. They run on CTranslate2.


def tokens_per_s(entry: CatalogueEntry, cores: int | None = None) -> int | None:
    """A decoder's estimated speed on so many cores, by default this computer's, with no GPU."""
    if entry.purpose in ("translation", "summaries"):
        return None
    rate = min(_BYTES_PER_CORE_S * (cores or computer.physical_cores()), _MEMORY_BYTES_PER_S)
    return round(1 / (_FIXED_S + entry.parameters * (1 if entry.precision == "int8" else 4) / rate))


def is_quick(entry: CatalogueEntry, cores: int | None = None) -> bool:
    if (speed := tokens_per_s(entry, cores)) is not None:
        return speed >= READING_SPEED
    return entry.parameters <= _ENCODER_DECODER_PARAMETERS_PER_CORE * (cores or computer.physical_cores())


def recommended(
    purpose: Purpose = "chat", memory: int | None = None, cores: int | None = None
) -> CatalogueEntry:
    """The best model that fits and is quick, or the smallest when none is."""
    entries = [entry for entry in read_catalogue() if entry.purpose == purpose]
    smallest = min(entries, key=lambda entry: entry.parameters)
    return next((entry for entry in entries if entry.fits(memory) and is_quick(entry, cores)), smallest)
