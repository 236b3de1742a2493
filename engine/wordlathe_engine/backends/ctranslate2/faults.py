"""Telling CTranslate2's failures apart. It has one type for all of them, so their wording has to do."""

import re

from wordlathe_engine.backends.interface import BackendUnusable
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.model import Model

NATIVE_ERRORS = (RuntimeError, ValueError, IndexError, MemoryError)
_FILES = re.compile(
    r"is incomplete|Unable to open file|variable \S+ not found|Unsupported model|Cannot load the .*vocabulary"
    r"|json\.exception"
)
_GPU_MEMORY = re.compile(r"out of memory|CUBLAS_STATUS_ALLOC_FAILED|cudaErrorMemoryAllocation")
_MAIN_MEMORY = re.compile(r"failed to allocate|bad_alloc")
_GPU = re.compile(r"CUDA failed|cuBLAS failed|cudaError")
_SETTINGS = re.compile(r"CPU ISA|The CPU does not support|was not compiled with")
_SEE_DOCTOR = "Choose the CPU, or see `wordlathe doctor` (Help > Diagnostics)."


class GpuUnusable(BackendUnusable):
    """The fault is the GPU's or its software's, so the CPU may still work."""


class NoGpu(GpuUnusable):
    """Nothing is amiss: this computer has none."""


def explain_load(error: Exception, model: Model, device: str) -> WordlatheError:
    text = str(error).rstrip(".")
    if _FILES.search(text):
        return damaged(model, text)
    if _GPU_MEMORY.search(text):
        return GpuUnusable(
            f"The GPU ran out of memory while loading {model.name}.",
            "Close other programs that use it, or choose int8, fewer replicas, a smaller model or the CPU.",
        )
    if isinstance(error, MemoryError) or _MAIN_MEMORY.search(text):
        return WordlatheError(
            f"This computer ran out of memory while loading {model.name}.",
            "Close other programs, or choose int8 or a smaller model.",
        )
    if _SETTINGS.search(text):
        return _bad_variable(text)
    if device == "cuda":
        return GpuUnusable(f"The GPU could not run {model.name}: {text}.", _SEE_DOCTOR)
    return damaged(model, text)


def explain_run(error: Exception) -> WordlatheError:
    text = str(error).rstrip(".")
    smaller = "Shorten the prompt, ask for fewer results or beams, or choose a smaller model"
    if _GPU_MEMORY.search(text):
        return WordlatheError("The GPU ran out of memory.", f"{smaller} or the CPU.")
    if isinstance(error, MemoryError) or _MAIN_MEMORY.search(text):
        return WordlatheError("The model ran out of memory.", f"{smaller}.")
    if _SETTINGS.search(text):
        return _bad_variable(text)
    if _GPU.search(text):
        return WordlatheError(f"The GPU failed: {text}.", f"Try again. {_SEE_DOCTOR}")
    return WordlatheError(f"CTranslate2 failed: {text}.", "Reset the options and try again.")


def damaged(model: Model, detail: str) -> WordlatheError:
    return WordlatheError(
        f"The files of {model.name} are damaged: {detail}.", "Remove the model, and fetch or copy it again."
    )


def _bad_variable(detail: str) -> WordlatheError:
    return WordlatheError(f"CTranslate2 cannot run: {detail}.", "Unset CT2_FORCE_CPU_ISA and CT2_USE_MKL.")
