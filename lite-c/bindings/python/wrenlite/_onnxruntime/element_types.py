"""ONNX's numbers and names for element types."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._dtypes import dtype_named

NUMPY_NAMES = {
    1: "float32",
    2: "uint8",
    3: "int8",
    4: "uint16",
    5: "int16",
    6: "int32",
    7: "int64",
    8: "object",
    9: "bool",
    10: "float16",
    11: "float64",
    12: "uint32",
    13: "uint64",
    16: "bfloat16",
}
_ONNX_NAMES = {"float32": "float", "float64": "double", "object": "string"}
_NUMBERS = {name: number for number, name in NUMPY_NAMES.items()}
_NUMBERS_OF_TENSORS = {
    f"tensor({_ONNX_NAMES.get(name, name)})": number for number, name in NUMPY_NAMES.items()
}


def name_of(dtype: np.dtype[Any] | None) -> str:
    """Such as "tensor(float)"."""
    name = "undefined" if dtype is None else dtype.name
    return f"tensor({_ONNX_NAMES.get(name, name)})"


def number_of(dtype: np.dtype[Any]) -> int:
    if dtype.name not in _NUMBERS:
        raise RuntimeError(f"tensors of {dtype} are not supported")
    return _NUMBERS[dtype.name]


def number_of_name(name: str) -> int:
    if name not in _NUMBERS_OF_TENSORS:
        raise ValueError(f"{name} is not one of {list(_NUMBERS_OF_TENSORS)}")
    return _NUMBERS_OF_TENSORS[name]


def as_dtype(element_type: int | DTypeLike) -> np.dtype[Any]:
    """ONNX Runtime takes ONNX's number or numpy's type."""
    if not isinstance(element_type, int):
        return np.dtype(element_type)
    if element_type not in NUMPY_NAMES:
        raise RuntimeError(f"tensors of ONNX's type {element_type} are not supported")
    return dtype_named(NUMPY_NAMES[element_type])
