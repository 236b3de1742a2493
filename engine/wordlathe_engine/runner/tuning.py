"""The fastest settings that were measured on this computer, kept in tuning.json."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from wordlathe_engine import computer, paths
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.files import write_atomically
from wordlathe_engine.models.model import Model

FORMAT = 1
VARIABLES = {"instruction_set": "CT2_FORCE_CPU_ISA", "back_end": "CT2_USE_MKL"}
_SIMILAR_SIZE = 3


@dataclass(frozen=True)
class Tuning:
    """0 and "" leave the choice as it would be without tuning."""

    threads: int = 0
    replicas: int = 0
    """For long jobs of many batches."""
    instruction_set: str = ""
    back_end: str = ""
    """CTranslate2's maths library."""
    library: str = ""
    """Our back end that these settings are for, and that won. Without one they are for CTranslate2."""

    def environment(self) -> dict[str, str]:
        use_mkl = self.back_end and str(int(self.back_end == "MKL"))
        chosen = {VARIABLES["instruction_set"]: self.instruction_set, VARIABLES["back_end"]: use_mkl}
        return {name: value for name, value in chosen.items() if value}

    def describe(self) -> str:
        counts = ((self.threads, "thread"), (self.replicas, "replica"))
        parts = [f"{count} {noun}{'s' * (count > 1)}" for count, noun in counts if count]
        parts += ["CTranslate2"] * (self.library == "ctranslate2")
        return ", ".join(filter(None, (*parts, self.instruction_set, self.back_end))) or "the defaults"


@dataclass(frozen=True)
class Measured:
    model: str
    kind: str
    compute_type: str
    weights_bytes: int
    tuning: Tuning


def cpu_compute_type(model: Model, asked: str) -> str:
    if asked == "auto":
        return "int8" if model.precision == "int8" else "float32"
    return asked.removesuffix("_float32")


def remembered() -> list[Measured]:
    """For this computer. A damaged or newer file counts as empty: the defaults always work."""
    try:
        entries = _read().get(computer.fingerprint(), [])
        return [Measured(**entry | {"tuning": _tuning(entry["tuning"])}) for entry in entries]
    except WordlatheError, LookupError, TypeError, ValueError:
        return []


def tuning_for(model: Model, compute_type: str) -> Tuning:
    """The model's own result, or else that of the measured model most like it."""
    wanted, size = (model.kind, cpu_compute_type(model, compute_type)), model.weights_bytes
    alike = [entry for entry in remembered() if (entry.kind, entry.compute_type) == wanted]
    if own := [entry for entry in alike if entry.model == model.name]:
        return own[0].tuning
    lenders = [
        entry
        for entry in alike
        # Whether a back end's int8 products overflow depends on the weights, so that choice is not lent.
        if not (entry.tuning.back_end and entry.compute_type == "int8")
        and 0 < size / _SIMILAR_SIZE <= entry.weights_bytes <= size * _SIMILAR_SIZE
    ]
    lenders.sort(key=lambda entry: abs(math.log(entry.weights_bytes / size)))
    return lenders[0].tuning if lenders else Tuning()


def require_writable() -> None:
    _read()


def remember(model: Model, compute_type: str, tuning: Tuning) -> None:
    new = Measured(model.name, model.kind, cpu_compute_type(model, compute_type), model.weights_bytes, tuning)
    others = [old for old in remembered() if (old.model, old.compute_type) != (new.model, new.compute_type)]
    _write([*others, new])


def forget(name: str) -> bool:
    """Whether there was anything to forget."""
    before = remembered()
    if (kept := [entry for entry in before if entry.model != name]) != before:
        _write(kept)
    return kept != before


def _tuning(stored: dict[str, Any]) -> Tuning:
    threads, replicas = (max(0, int(stored[key])) for key in ("threads", "replicas"))
    return Tuning(
        threads,
        replicas,
        str(stored["instruction_set"]),
        str(stored["back_end"]),
        str(stored.get("library", "")),
    )


def _path() -> Path:
    return paths.home() / "tuning.json"


def _read() -> dict[str, Any]:
    try:
        stored = json.loads(_path().read_bytes())
        if stored["format"] > FORMAT:
            raise WordlatheError(
                f"{_path()} was written by a newer Wordlathe.", "Update Wordlathe, or delete that file."
            )
        return dict(stored["computers"])
    except OSError, ValueError, LookupError, TypeError:
        return {}


def _write(entries: list[Measured]) -> None:
    computers = _read() | {computer.fingerprint(): [asdict(entry) for entry in entries]}
    paths.ensure_home()
    write_atomically(_path(), json.dumps({"format": FORMAT, "computers": computers}, indent=1))
