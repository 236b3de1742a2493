"""Reading CTranslate2's tensors. NumPy is imported only when one is read."""

from typing import Any


def as_array(storage: Any) -> Any:
    """Float32 on the CPU. It may share the storage's memory."""
    import ctranslate2
    import numpy as np

    if storage.device != "cpu" or storage.dtype != ctranslate2.DataType.float32:
        storage = storage.to(ctranslate2.DataType.float32).to_device(ctranslate2.Device.cpu)
    return np.asarray(storage)
