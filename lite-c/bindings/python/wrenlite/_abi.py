"""The shared library, and the part of its C API that this package uses."""

import ctypes
import os
from ctypes import POINTER, Structure, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any, TypeVar

from ._errors import Error, error_from

MAX_RANK = 8
DEVICE_TYPES = {"cpu": 0, "cuda": 1}
PRECISIONS = {"float32": 0, "bfloat16": 1, "tf32": 2, "float16": 3}


class LiteOptions(Structure):
    _fields_ = (("_before", c_int * 11), ("graph_opt_level", c_int), ("_after", c_int * 8))


class LiteConfig(Structure):
    _fields_ = (
        ("has_compression", c_int),
        ("device_id", c_int),
        ("device_type", c_int),
        ("backend", c_int),
        ("bare_model_cryption_name", c_char_p),
        ("options", LiteOptions),
        ("auto_optimize_inference", c_int),
        ("discrete_input_name", c_char_p),
    )


class WrenlitePort(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("has_data_type", c_int),
        ("data_type", c_int),
        ("rank", c_int),
        ("shape_is_example", c_int),
        ("shape", c_int64 * MAX_RANK),
        ("axis_names", c_char_p * MAX_RANK),
    )


class WrenliteMetadata(Structure):
    _fields_ = (("key", c_char_p), ("text", c_void_p), ("text_size", c_size_t))


class WrenliteArray(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("data_type", c_int),
        ("rank", c_int),
        ("shape", c_int64 * MAX_RANK),
    )


InterruptCallback = ctypes.CFUNCTYPE(c_int, c_void_p)

# The parameters of the functions that return a status.
_PARAMETERS: dict[str, list[Any]] = {
    "LITE_destroy_network": [c_void_p],
    "LITE_dump_layout_transform_model": [c_void_p, c_char_p],
    "LITE_enable_profile_performance": [c_void_p, c_char_p],
    "LITE_get_device_count": [c_int, POINTER(c_size_t)],
    "LITE_load_model_from_mem": [c_void_p, c_void_p, c_size_t],
    "LITE_load_model_from_path": [c_void_p, c_char_p],
    "LITE_make_network_config": [POINTER(c_void_p), LiteConfig],
    "LITE_set_cpu_threads_number": [c_void_p, c_size_t],
    "LITE_shared_weight_with_network": [c_void_p, c_void_p],
    "wrenlite_cancel": [c_void_p],
    "wrenlite_get_inputs": [c_void_p, POINTER(c_size_t), POINTER(WrenlitePort)],
    "wrenlite_get_metadata": [c_void_p, POINTER(c_size_t), POINTER(WrenliteMetadata)],
    "wrenlite_get_outputs": [c_void_p, POINTER(c_size_t), POINTER(WrenlitePort)],
    "wrenlite_load_borrowed": [c_void_p, c_void_p, c_size_t],
    "wrenlite_load_mapped": [c_void_p, c_char_p],
    "wrenlite_save_prepacked_for": [c_void_p, c_char_p, c_char_p, POINTER(WrenliteArray), c_size_t],
    "wrenlite_set_interrupt_callback": [c_void_p, InterruptCallback, c_void_p],
    "wrenlite_set_memory_limit": [c_void_p, c_size_t],
    "wrenlite_set_precision": [c_void_p, c_int],
    "wrenlite_set_timeout": [c_void_p, c_double],
}

_PATH = os.environ.get("WRENLITE_LIBRARY") or str(Path(__file__).with_name("liblite_shared.so"))
library = ctypes.CDLL(_PATH)
library.LITE_get_last_error.restype = c_char_p
library.default_config.restype = POINTER(LiteConfig)
for _name, _parameters in _PARAMETERS.items():
    getattr(library, _name).argtypes = _parameters

# PyDLL keeps the GIL, which would take longer to win back than this takes to run.
free = ctypes.PyDLL(_PATH).wrenlite_free
free.argtypes = [c_void_p]
free.restype = None


def last_error() -> Error:
    return error_from(library.LITE_get_last_error().decode())


def check(status: int) -> None:
    if status != 0:
        raise last_error()


def decode(text: bytes) -> str:
    """Models need not keep to UTF-8, and names that differ must stay different."""
    return text.decode(errors="surrogateescape")


def encode_path(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"the path {path!r} holds a null byte")
    return encoded


Item = TypeVar("Item", bound=Structure)


def list_of(function: Any, network: c_void_p, item_type: type[Item]) -> list[Item]:
    """Calls one of the functions that give a count, and then that many items."""
    count = c_size_t()
    check(function(network, count, None))
    items = (item_type * count.value)()
    check(function(network, None, items))
    return list(items)


def device_count(device: str) -> int:
    count = c_size_t()
    check(library.LITE_get_device_count(DEVICE_TYPES[device], count))
    return count.value
