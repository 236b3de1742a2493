"""The report of `wordlathe doctor` and Help > Diagnostics. It uses no network and holds no token."""

import contextlib
import os
import platform
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import metadata

from wordlathe_engine import computer, paths
from wordlathe_engine.backends.ctranslate2 import survey
from wordlathe_engine.backends.ctranslate2.cublas import Cublas
from wordlathe_engine.backends.ctranslate2.cuda import UPDATE_DRIVER, Gpu
from wordlathe_engine.backends.ctranslate2.faults import GpuUnusable, NoGpu
from wordlathe_engine.child import ChildDied
from wordlathe_engine.errors import Cancelled, WordlatheError
from wordlathe_engine.models import sizes
from wordlathe_engine.models.library import Library, Unfinished
from wordlathe_engine.models.sizes import format_bytes
from wordlathe_engine.progress import Cancel, Progress, Work
from wordlathe_engine.runner import tuning
from wordlathe_engine.version import __version__

_PACKAGES = ("PySide6-Essentials", "huggingface-hub", "tokenizers", "sentencepiece", "torch", "transformers")
_VARIABLES = ("CT2_", "OMP_", "CUDA_VISIBLE_DEVICES", "CUDA_PATH", "CUDA_HOME", "HF_HUB_OFFLINE")


@dataclass(frozen=True)
class TriedGpu:
    gpu: Gpu
    trial: survey.GpuTrial


@dataclass
class Cuda:
    usable: bool = False
    """Whether Auto would try GPU 0: it ran a test model."""
    reason: str = ""
    driver: str | None = None
    cublas: Cublas | None = None
    gpus: list[TriedGpu] = field(default_factory=list)


@dataclass
class Diagnosis:
    wordlathe: str
    system: str
    libraries: dict[str, str]
    processor: str
    cores: int
    memory_bytes: int
    free_memory_bytes: int
    data_folder: str
    environment: dict[str, str]
    tuning: list[tuning.Measured]
    cpu: survey.CpuSurvey | None = None
    """None when it could not run a test model."""
    cuda: Cuda = field(default_factory=Cuda)
    free_disk_bytes: int | None = None
    models: int = 0
    models_bytes: int = 0
    unfinished: list[Unfinished] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def text(self) -> str:
        return "".join(f"{name:14}{value}\n" for name, value in self._lines() if value)

    def _lines(self) -> Iterator[tuple[str, str]]:
        yield from (("Problem", problem) for problem in self.problems)
        yield "Auto uses", "the GPU, for a model that fits" if self.cuda.usable else "the CPU"
        yield "Wordlathe", self.wordlathe
        yield "System", self.system
        for number, (name, version) in enumerate(self.libraries.items()):
            yield "" if number else "Libraries", f"{name} {version}"
        yield "Processor", f"{self.processor}, {self.cores} core{'s' * (self.cores > 1)}"
        yield "Memory", _free_of(self.free_memory_bytes, self.memory_bytes)
        if cpu := self.cpu:
            yield "CPU", f"ran a test model; computes in {', '.join(cpu.compute_types)}"
            yield (
                "Instructions",
                f"{cpu.instruction_set} (it has {', '.join(cpu.instruction_sets) or 'no others'})",
            )
            yield "Maths", ", ".join(f"{back_end} for {kind}" for kind, back_end in cpu.back_ends.items())
        yield from self._cuda_lines()
        for entry in self.tuning:
            yield "Optimized", f"{entry.model} in {entry.compute_type}: {entry.tuning.describe()}"
        yield "Optimized", "" if self.tuning else "not yet (`wordlathe models optimize MODEL`)"
        room = "" if self.free_disk_bytes is None else f" ({format_bytes(self.free_disk_bytes)} free)"
        yield "Data folder", self.data_folder + room
        yield "Models", f"{self.models} installed, in {format_bytes(self.models_bytes)}"
        for model in self.unfinished:
            yield "Unfinished", f"{model.name}, in {format_bytes(model.disk_bytes)}"
        yield from (("Environment", f"{name}={value}") for name, value in self.environment.items())

    def _cuda_lines(self) -> Iterator[tuple[str, str]]:
        cuda = self.cuda
        yield "CUDA", f"NVIDIA's driver runs CUDA {cuda.driver}" if cuda.driver else cuda.reason
        if cuda.driver:
            yield (
                "cuBLAS",
                f"{cuda.cublas.version}, from {cuda.cublas.location}" if cuda.cublas else "missing",
            )
        for tried in cuda.gpus:
            gpu, trial = tried.gpu, tried.trial
            yield f"GPU {gpu.index}", f"{gpu.name}, compute capability {gpu.capability}"
            yield "", _free_of(trial.free_bytes, gpu.total_bytes)
            works = f"ran a test model; computes in {', '.join(trial.compute_types)}"
            yield "", "does not work" if trial.problem else works


def diagnose(library: Library, cancel: Cancel | None = None) -> Work[Diagnosis]:
    """Whatever is broken becomes a line of the report, never an error."""
    cancel = cancel or Cancel()
    found = Diagnosis(
        wordlathe=__version__ + (" (standalone)" if getattr(sys, "frozen", False) else ""),
        system=f"{platform.platform()}, Python {platform.python_version()}",
        libraries=dict(_versions()),
        processor=computer.processor_name(),
        cores=computer.physical_cores(),
        memory_bytes=sizes.total_memory(),
        free_memory_bytes=sizes.available_memory(),
        data_folder=str(paths.home()),
        environment={
            name: value for name, value in sorted(os.environ.items()) if name.startswith(_VARIABLES)
        },
        tuning=tuning.remembered(),
    )
    with _noting(found.problems, "No model can run on the CPU. "):
        yield Progress("Trying the CPU")
        found.cpu = yield from survey.survey_cpu(cancel)
        found.libraries = {"ctranslate2": found.cpu.ctranslate2} | found.libraries
    yield from _examine_cuda(found, cancel)
    with _noting(found.problems):
        _examine_folders(found, library)
    return found


def _examine_cuda(found: Diagnosis, cancel: Cancel) -> Work[None]:
    cuda = found.cuda
    yield Progress("Looking for GPUs")
    try:
        listed = yield from survey.survey_gpus(cancel)
    except (GpuUnusable, ChildDied) as error:
        cuda.reason = error.cause if isinstance(error, NoGpu) else _gpu_problem(error)
        found.problems += [] if isinstance(error, NoGpu) else [cuda.reason]
        return
    cuda.driver, cuda.cublas = listed.driver, listed.cublas
    for gpu in listed.gpus:
        yield Progress(f"Trying GPU {gpu.index}")
        trial = survey.GpuTrial(problem=listed.problem)
        try:
            trial = trial if listed.problem else (yield from survey.try_gpu(gpu.index, cancel))
        except (GpuUnusable, ChildDied) as error:
            trial = survey.GpuTrial(problem=_gpu_problem(error))
        cuda.gpus.append(TriedGpu(gpu, trial))
        found.problems += [f"GPU {gpu.index} cannot be used. {trial.problem}"] if trial.problem else []
    cuda.reason = cuda.gpus[0].trial.problem if cuda.gpus else "NVIDIA's driver sees no CUDA device."
    cuda.usable = not cuda.reason


def _gpu_problem(error: WordlatheError) -> str:
    return f"CUDA crashed. {error.cause} {UPDATE_DRIVER}" if isinstance(error, ChildDied) else str(error)


def _examine_folders(found: Diagnosis, library: Library) -> None:
    found.free_disk_bytes = sizes.free_disk(library.folder)
    installed = library.installed()
    found.models, found.models_bytes = len(installed), sum(model.disk_bytes for model in installed)
    found.unfinished = library.unfinished()
    existing = sizes.nearest_existing(paths.home())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise WordlatheError(f"Cannot write in {existing}.", "Mend its permissions, or set WORDLATHE_HOME.")


@contextlib.contextmanager
def _noting(problems: list[str], opening: str = "") -> Iterator[None]:
    try:
        yield
    except Cancelled:
        raise
    except (WordlatheError, OSError) as error:
        problems.append(f"{opening}{error}")


def _versions() -> Iterator[tuple[str, str]]:
    for name in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            yield name, metadata.version(name)


def _free_of(free: int | None, total: int) -> str:
    return format_bytes(total) if free is None else f"{format_bytes(free)} free of {format_bytes(total)}"
