"""Opening a model on the device and in the number format that were asked for. Runs in the runner.

When Auto finds a GPU that does not work, this raises `GpuUnusable`, and the pool starts a new runner on the
CPU: only ending the process is sure to give back what CUDA took.
"""

import math
from dataclasses import replace
from typing import Any

import ctranslate2

from wordlathe_engine.backends.ctranslate2.cublas import open_cublas
from wordlathe_engine.backends.ctranslate2.cuda import UPDATE_DRIVER, Driver
from wordlathe_engine.backends.ctranslate2.faults import NATIVE_ERRORS, GpuUnusable, explain_load
from wordlathe_engine.backends.ctranslate2.memory import footprint
from wordlathe_engine.backends.interface import Load, Loaded, native_path
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.models.model import Model
from wordlathe_engine.models.preconverted import count_parameters
from wordlathe_engine.models.sizes import format_bytes
from wordlathe_engine.models.variables import read_variables

_TOKENS_TO_FIT = 1024
_WARM_UP_TOKENS = 4


def open_model(load: Load, probe_piece: str) -> tuple[Any, Loaded]:
    if load.device != "cpu":
        return _open_on_gpu(load, probe_piece)
    try:
        native = _construct(load, "cpu", 0, _compute_types(load, "cpu", 0)[0])
    except NATIVE_ERRORS as error:
        count_parameters(load.model.folder)  # A damaged size can pass for a lack of memory.
        raise explain_load(error, load.model, "cpu") from error
    return native, Loaded(native.device, native.compute_type)


def _open_on_gpu(load: Load, probe_piece: str) -> tuple[Any, Loaded]:
    driver, index = Driver(), load.device_index
    if index >= len(gpus := driver.gpus()):
        listed = ", ".join(f"{gpu.index} ({gpu.name})" for gpu in gpus)
        raise GpuUnusable(f"There is no GPU number {index}.", f"Choose among {listed}.")
    if not ctranslate2.get_cuda_device_count():
        raise GpuUnusable(
            f"CTranslate2 cannot see {gpus[index].name}: the driver is too old for it, or it was built "
            "without CUDA.",
            UPDATE_DRIVER,
        )
    open_cublas()
    free = driver.free_bytes(index)
    unfit: list[str] = []
    try:
        for compute_type in _compute_types(load, "cuda", index):
            needed = footprint(replace(load, device="cuda", compute_type=compute_type)).peak_bytes(
                _TOKENS_TO_FIT
            )
            if load.device == "auto" and needed > free:  # An estimate does not overrule the user.
                raise GpuUnusable(
                    f"In {compute_type}, {load.model.name} needs about {format_bytes(needed)} of GPU memory, "
                    f"and {gpus[index].name} has {format_bytes(free)} free.",
                    "Close other programs that use it, or choose a smaller model.",
                )
            native = _construct(load, "cuda", index, compute_type)
            if not (problem := _warm_up(native, load, probe_piece)):
                note = f"{unfit[0]} Using {compute_type}." if unfit else ""
                return native, Loaded(
                    native.device,
                    native.compute_type,
                    note,
                    driver.free_bytes(index),
                    gpus[index].total_bytes,
                )
            unfit.append(f"In {compute_type}, the GPU {problem}.")
            del native
    except NATIVE_ERRORS as error:
        raise explain_load(error, load.model, "cuda") from error
    raise GpuUnusable(unfit[0], "Choose another compute type, or the CPU.")


def _construct(load: Load, device: str, index: int, compute_type: str) -> Any:
    kind = ctranslate2.Generator if load.model.kind == "decoder" else ctranslate2.Translator
    return kind(
        native_path(load.model.folder),
        device,
        device_index=index,
        compute_type=compute_type,
        intra_threads=load.threads,
    )


def _warm_up(native: Any, load: Load, piece: str) -> str:
    """What is wrong with this compute type, if anything. Loading alone never reaches cuBLAS."""
    rows = [[piece] * _WARM_UP_TOKENS]
    try:
        if load.model.kind == "decoder":
            (scored,) = native.score_batch(rows)
            native.generate_batch(rows, max_length=2, min_length=2, include_prompt_in_result=False)
        else:
            (scored,) = native.score_batch(rows, rows)
            native.translate_batch(rows, beam_size=1, max_decoding_length=2, min_decoding_length=2)
    except RuntimeError as error:
        if "CUBLAS_STATUS_NOT_SUPPORTED" in str(error):
            return "does not support this model's matrices"
        raise
    return "" if all(map(math.isfinite, scored.log_probs)) else "gave results that are not numbers"


def _compute_types(load: Load, device: str, index: int) -> list[str]:
    """Those to try, the best first."""
    supported = ctranslate2.get_supported_compute_types(device, index)
    if load.compute_type in supported:
        return [load.compute_type]
    if load.compute_type != "auto":
        raise (GpuUnusable if device == "cuda" else WordlatheError)(
            f"This {'GPU' if device == 'cuda' else 'CPU'} cannot compute in {load.compute_type}.",
            f"Choose one of: auto, {', '.join(sorted(supported))}.",
        )
    floats = [*_halves(load.model), "float32"]
    quantized = [f"int8_{name}" for name in floats] if load.model.precision == "int8" else []
    return [name for name in (*quantized, *floats) if name in supported]


def _halves(model: Model) -> list[str]:
    """The 16-bit type that the model can compute in, if there is one."""
    variables, first = read_variables(model.folder)[1], "decoder/layer_0/self_attention"
    if f"{first}/rotary_scaling_short_factor" in variables:  # Rounding those would move every position.
        return []
    # Qwen2's biased keys overflow float16 on some texts, so a warm-up does not show it.
    has_biased_keys = f"{first}/linear_0/bias" in variables and f"{first}/rotary_dim" in variables
    return ["float16" if model.float16_safe and not has_biased_keys else "bfloat16"]
