"""Runs ONNX, MegEngine and .wren models on numpy arrays.

    network = wrenlite.load("model.onnx", threads=2)
    outputs = network.run({"data": array})

A program written for ONNX Runtime runs unchanged as `python -m wrenlite app.py`. It can also call
replace_onnxruntime() first, or use `import wrenlite as onnxruntime`.
"""

from . import _onnxruntime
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
from ._onnxruntime import *  # noqa: F403
from ._ports import Port
from ._quantize import QuantizedNetwork, quantize
from ._quantize_report import QuantizationReport
from ._replace import replace_onnxruntime

__version__ = "0.1.0"

__all__ = [
    "CancelledError",
    "Error",
    "InputError",
    "ModelError",
    "Network",
    "OutOfMemoryError",
    "Port",
    "QuantizationReport",
    "QuantizedNetwork",
    "Stream",
    "TimedOutError",
    "UnsupportedError",
    "load",
    "quantize",
    "replace_onnxruntime",
]
__all__ += _onnxruntime.__all__
