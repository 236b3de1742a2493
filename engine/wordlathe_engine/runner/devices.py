"""Opening a model on the device and in the number format that were asked for. Runs in the runner."""

from typing import Any

import ctranslate2

from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.runner.protocol import Load, Loaded


def open_model(load: Load, probe_piece: str) -> tuple[Any, Loaded]:
    has_gpu = load.device != "cpu" and ctranslate2.get_cuda_device_count() > 0
    if load.device == "cuda" and not has_gpu:
        raise WordlatheError("No CUDA device was found.", "Install NVIDIA's driver, or choose the CPU.")
    if not has_gpu:
        return _open(load, "cpu", probe_piece)
    try:
        return _open(load, "cuda", probe_piece)
    except WordlatheError as error:
        if load.device == "cuda":
            raise
        native, loaded = _open(load, "cpu", probe_piece)
        return native, Loaded("cpu", loaded.compute_type, f"The GPU is not in use. {error}")


def _open(load: Load, device: str, probe_piece: str) -> tuple[Any, Loaded]:
    is_decoder = load.model.kind == "decoder"
    index = load.device_index if device == "cuda" else 0
    try:
        native = (ctranslate2.Generator if is_decoder else ctranslate2.Translator)(
            str(load.model.folder),
            device,
            device_index=index,
            compute_type=_compute_type(load, device, index),
            intra_threads=load.threads,
        )
        if device == "cuda":  # cuBLAS is opened at the first inference, not at load.
            native.score_batch(*[[[probe_piece] * 2]] * (1 if is_decoder else 2))
    except (RuntimeError, ValueError, IndexError, MemoryError) as error:
        raise WordlatheError(
            f"{load.model.name} could not be loaded on {device.upper()}: {error}.",
            "If its files are damaged, remove the model and fetch it again.",
        ) from error
    return native, Loaded(native.device, native.compute_type)


def _compute_type(load: Load, device: str, index: int) -> str:
    supported = ctranslate2.get_supported_compute_types(device, index)
    if load.compute_type in supported:
        return load.compute_type
    if load.compute_type != "auto":
        raise WordlatheError(
            f"This {device.upper()} cannot compute in {load.compute_type}.",
            f"Choose one of: auto, {', '.join(sorted(supported))}.",
        )
    halves = ["float16"] if load.model.float16_safe else []
    floats = [*halves, "float32"]
    quantized = [f"int8_{name}" for name in floats] if load.model.precision == "int8" else []
    return next(name for name in (*quantized, *floats) if name in supported)
