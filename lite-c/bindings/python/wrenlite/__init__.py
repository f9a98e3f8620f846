"""Runs ONNX, MegEngine and .wren models on numpy arrays.

    network = wrenlite.load("model.onnx", threads=2)
    outputs = network.run({"data": array})

Programs written for ONNX Runtime can use `import wrenlite as onnxruntime`.
"""

from ._errors import (
    CancelledError,
    Error,
    InputError,
    ModelError,
    OutOfMemoryError,
    TimedOutError,
    UnsupportedError,
)
from ._network import Network, Stream, load
from ._onnxruntime import (
    GraphOptimizationLevel,
    InferenceSession,
    ModelMetadata,
    NodeArg,
    SessionOptions,
    get_available_providers,
    get_device,
)
from ._ports import Port
from ._quantize import QuantizedNetwork, quantize
from ._quantize_report import QuantizationReport

__version__ = "0.1.0"

__all__ = [
    "CancelledError",
    "Error",
    "GraphOptimizationLevel",
    "InferenceSession",
    "InputError",
    "ModelError",
    "ModelMetadata",
    "Network",
    "NodeArg",
    "OutOfMemoryError",
    "Port",
    "QuantizationReport",
    "QuantizedNetwork",
    "SessionOptions",
    "Stream",
    "TimedOutError",
    "UnsupportedError",
    "get_available_providers",
    "get_device",
    "load",
    "quantize",
]
