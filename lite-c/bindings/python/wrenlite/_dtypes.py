"""Between LiteDataType and numpy's types."""

import functools
import importlib
from typing import Any

import numpy as np

from ._errors import InputError, UnsupportedError

_NAMES = {
    0: "float32",
    1: "float16",
    2: "int32",
    3: "int16",
    4: "int8",
    5: "uint8",
    7: "uint16",
    8: "int64",
    64: "bool",
    65: "float64",
    66: "uint64",
    67: "bfloat16",
    68: "uint32",
}
_CODES = {name: code for code, name in _NAMES.items()}


@functools.cache
def dtype_of(code: int) -> np.dtype[Any]:
    return dtype_named(_NAMES[code])


def dtype_named(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        try:
            importlib.import_module("ml_dtypes")  # teaches numpy the name
        except ImportError as error:
            raise UnsupportedError(
                "bfloat16 inputs and outputs need the package ml_dtypes"
            ) from error
    return np.dtype(name)


def code_of(dtype: np.dtype[Any]) -> int:
    if dtype.name not in _CODES:
        raise InputError(f"arrays of {dtype} are not supported")
    return _CODES[dtype.name]
