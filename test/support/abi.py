"""The structs and functions of the C ABI, for ctypes."""

import ctypes
import functools
import os
from ctypes import POINTER, Structure, c_char_p, c_int, c_size_t
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WRENLITE_BUILD_DIR", ROOT / "build"))
LIBRARY = BUILD / "lib" / "liblite_shared.so"
IS_SANITIZED = "san" in os.environ.get("LD_PRELOAD", "")

IO, INPUT, OUTPUT = range(3)


class LiteError(Exception):
    """A call returned -1. The text is LITE_get_last_error()."""


class Layout(Structure):
    _fields_ = (("shapes", c_size_t * 7), ("ndim", c_size_t), ("data_type", c_int))


class TensorDesc(Structure):
    _fields_ = (
        ("is_pinned_host", c_int),
        ("layout", Layout),
        ("device_type", c_int),
        ("device_id", c_int),
    )


class Options(Structure):
    _fields_ = (("before", c_int * 11), ("graph_opt_level", c_int), ("after", c_int * 8))


class Config(Structure):
    _fields_ = (
        ("has_compression", c_int),
        ("device_id", c_int),
        ("device_type", c_int),
        ("backend", c_int),
        ("bare_model_cryption_name", c_char_p),
        ("options", Options),
        ("auto_optimize_inference", c_int),
        ("discrete_input_name", c_char_p),
    )


class Port(Structure):
    _fields_ = (("name", c_char_p), ("is_host", c_int), ("io_type", c_int), ("layout", Layout))


class NetworkIO(Structure):
    _fields_ = (
        ("inputs", POINTER(Port)),
        ("outputs", POINTER(Port)),
        ("input_size", c_size_t),
        ("output_size", c_size_t),
    )


@functools.cache
def library():
    loaded = ctypes.CDLL(str(LIBRARY))
    loaded.LITE_get_last_error.restype = c_char_p
    loaded.default_config.restype = POINTER(Config)
    return loaded


def call(name, *arguments):
    """Calls LITE_<name>. Integers travel as 64 bits, and strings and paths as UTF-8."""

    def converted(argument):
        if isinstance(argument, int):
            return c_size_t(argument)
        return os.fsencode(argument) if isinstance(argument, str | Path) else argument

    if getattr(library(), f"LITE_{name}")(*map(converted, arguments)) != 0:
        raise LiteError(library().LITE_get_last_error().decode())


def get(name, result_type, *arguments):
    """Calls a function whose last parameter points to its result."""
    result = result_type()
    call(name, *arguments, ctypes.byref(result))
    return result if isinstance(result, Structure) else result.value
