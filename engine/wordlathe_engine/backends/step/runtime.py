"""The one import of ONNX Runtime."""

import os

# Unless this is set before the import, it stores a device id and contacts Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from onnxruntime import GraphOptimizationLevel, InferenceSession, SessionOptions, __version__

__all__ = ["GraphOptimizationLevel", "InferenceSession", "SessionOptions", "__version__"]
