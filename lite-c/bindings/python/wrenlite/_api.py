"""The public names."""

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
from ._operators import TensorType, register_operator, unregister_operator
from ._ports import Port
from ._quantize import QuantizedNetwork, quantize
from ._quantize_report import QuantizationReport
from ._replace import replace_onnxruntime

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
    "TensorType",
    "TimedOutError",
    "UnsupportedError",
    "load",
    "quantize",
    "register_operator",
    "replace_onnxruntime",
    "unregister_operator",
]
__all__ += _onnxruntime.__all__
