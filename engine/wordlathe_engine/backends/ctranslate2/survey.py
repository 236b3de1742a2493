"""What CTranslate2 makes of this computer. Each function runs in a child process of its own."""

import os
import re
import tempfile
from dataclasses import dataclass, field

from wordlathe_engine.backends.ctranslate2.cublas import Cublas, open_cublas
from wordlathe_engine.backends.ctranslate2.cuda import Driver, Gpu
from wordlathe_engine.backends.ctranslate2.faults import GpuUnusable
from wordlathe_engine.child import run_in_child
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.progress import Cancel, Report, Work

_INSTRUCTION_SETS = ("NEON", "AVX", "AVX2", "AVX512")


@dataclass(frozen=True)
class CpuSurvey:
    ctranslate2: str
    compute_types: list[str]
    instruction_sets: list[str]
    instruction_set: str
    """The one that is used without tuning."""
    back_ends: dict[str, str]
    """By compute type, without tuning."""


@dataclass(frozen=True)
class GpuSurvey:
    driver: str
    gpus: list[Gpu]
    cublas: Cublas | None = None
    problem: str = ""


@dataclass(frozen=True)
class GpuTrial:
    free_bytes: int | None = None
    compute_types: list[str] = field(default_factory=list)
    problem: str = ""


def survey_cpu(cancel: Cancel) -> Work[CpuSurvey]:
    return run_in_child(_cpu, cancel=cancel, environment={"CT2_VERBOSE": "1", "CUDA_VISIBLE_DEVICES": "-1"})


def survey_gpus(cancel: Cancel) -> Work[GpuSurvey]:
    return run_in_child(_gpus, cancel=cancel)


def try_gpu(index: int, cancel: Cancel) -> Work[GpuTrial]:
    return run_in_child(_try_gpu, index, cancel=cancel)


def _cpu(report: Report) -> CpuSurvey:
    """CTranslate2 tells its choices only to its log, when it loads a first model."""
    import ctranslate2

    from wordlathe_engine.backends.ctranslate2.sample_model import run_sample_model

    with tempfile.TemporaryFile() as file:
        errors = os.dup(2)
        os.dup2(file.fileno(), 2)
        try:
            run_sample_model("cpu", 0)
        finally:
            os.dup2(errors, 2)
        file.seek(0)
        log = file.read().decode(errors="replace")

    def stated(what: str) -> str:
        found = re.search(rf"{what}: (\w+)", log)
        return found[1].replace("DNNL", "oneDNN") if found else "unknown"

    return CpuSurvey(
        ctranslate2.__version__,
        sorted(ctranslate2.get_supported_compute_types("cpu")),
        [name for name in _INSTRUCTION_SETS if f"{name}=true" in log],
        stated("Selected ISA"),
        {"int8": stated("GEMM_S8 backend"), "float32": stated("SGEMM backend")},
    )


def _gpus(report: Report) -> GpuSurvey:
    driver = Driver()
    try:
        return GpuSurvey(driver.version, driver.gpus(), open_cublas())
    except GpuUnusable as problem:
        return GpuSurvey(driver.version, driver.gpus(), problem=str(problem))


def _try_gpu(index: int, report: Report) -> GpuTrial:
    import ctranslate2

    from wordlathe_engine.backends.ctranslate2.sample_model import run_sample_model

    free = Driver().free_bytes(index)
    try:
        run_sample_model("cuda", index)
    except WordlatheError as problem:
        return GpuTrial(free, problem=str(problem))
    return GpuTrial(free, sorted(ctranslate2.get_supported_compute_types("cuda", index)))
