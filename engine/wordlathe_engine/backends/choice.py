"""The one rule for which back end runs a model on the CPU."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from wordlathe_engine.backends.ctranslate2.backend import CTranslate2Backend
from wordlathe_engine.backends.ctranslate2.cuda import has_driver
from wordlathe_engine.backends.interface import Backend, BackendName
from wordlathe_engine.backends.step.backend import StepBackend
from wordlathe_engine.backends.step.layout import read_layout
from wordlathe_engine.models.model import Model

BACKENDS: dict[BackendName, type[Backend]] = {"step": StepBackend, "ctranslate2": CTranslate2Backend}


def why_not_step(model: Model, compute_type: str) -> str:
    """Empty when the step back end can run it."""
    if model.kind != "decoder":
        return "it runs only decoders"
    if find_spec("onnxruntime") is None:
        return "ONNX Runtime is not installed"
    if (layout := read_layout(model.folder)) is None:
        return "it does not know this model's layout"
    if compute_type not in (("auto", "int8", "int8_float32") if layout.is_int8 else ("auto", "float32")):
        return f"it cannot compute these weights in {compute_type}"
    return ""


def cpu_backend(model: Model, compute_type: str) -> BackendName:
    return "ctranslate2" if why_not_step(model, compute_type) else "step"


def foreseen_backend(settings: Mapping[str, Any]) -> BackendName | None:
    """For a decoder, from the load options. None where it depends on whether a GPU turns out to work."""
    if settings["backend"] == "ctranslate2" or settings["device"] == "cuda" or not find_spec("onnxruntime"):
        return "ctranslate2"
    return None if settings["backend"] == settings["device"] == "auto" and has_driver() else "step"
