"""quantize(), which calls a library of its own so that the default one stays small."""

import copy
import ctypes
import dataclasses
import functools
import json
import os
import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from ctypes import POINTER, c_char_p, c_double, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._arrays import InputSlot
from ._errors import Error, InputError, error_from
from ._network import Model, Network, load, open_model
from ._ports import Port
from ._quantize_report import QuantizationReport, report_from
from ._settings import Settings
from ._signals import _answers

Sample = Mapping[str, ArrayLike] | ArrayLike

_Deliver = ctypes.CFUNCTYPE(None, c_void_p, c_size_t, c_char_p)


class _Request(ctypes.Structure):
    _fields_ = (
        ("path", c_char_p),
        ("model", c_void_p),
        ("model_size", c_size_t),
        ("arrays", POINTER(_abi.WrenliteArray)),
        ("sample_count", c_size_t),
        ("keep_float", POINTER(c_char_p)),
        ("keep_float_count", c_size_t),
        ("max_error", c_double),
        ("threads", c_size_t),
        ("interrupt", _abi.InterruptCallback),
        ("deliver", _Deliver),
    )


class QuantizedNetwork(Network):
    """What quantize() returns: a network that is ready to run, and how it compares."""

    def __init__(self, settings: Settings, model: bytes, report: QuantizationReport) -> None:
        super().__init__(settings, *open_model(model, settings, copy=True))
        self._model = model
        self.report = report

    def save(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Writes a .wren file, as load_and_run --quantize does. Options are Network.save()'s."""
        target = Path(path)
        if target.suffix.lower() == ".onnx":
            name = target.with_suffix(".wren")
            raise Error(f"this writes a .wren file, which ONNX tools cannot read: name it '{name}'")
        if any(options.values()):
            super().save(path, **options)
            return
        # The loaded network holds floats for some weights that these bytes hold as int8.
        size = c_size_t(len(self._model))
        if _library().wrenlite_quantize_save(_abi.encode_path(path), self._model, size) != 0:
            raise _last_error()


def quantize(
    model: Model,
    samples: Iterable[Sample],
    *,
    keep_float: str | Sequence[str] = (),
    max_error: float = 0.1,
    threads: int = 1,
) -> QuantizedNetwork:
    """Makes a model int8, but for the layers that its outputs cannot bear in int8.

    Raises Error if it cannot make a faithful model, and warns if the result is no faster.

    Args:
        samples: Typical inputs, each a dict as for Network.run(), or an array if the model has one
            input. An array may leave out the batch axis.
        keep_float: Names of layers to leave in float, or shell patterns.
        max_error: The error allowed in each part of each output, as a share of its spread.
        threads: For calibration, and for the network that is returned. 0 is one for each core.
    """
    with load(model, threads=threads, optimize=False) as original:
        ports, settings = original.inputs, original._settings
    if isinstance(samples, Mapping):
        raise InputError("the samples must be a list of dicts or arrays, not one dict")
    # A generator may fill one buffer again and again.
    given = (
        samples if isinstance(samples, Sequence | np.ndarray) else [*map(copy.deepcopy, samples)]
    )
    arrays = (_abi.WrenliteArray * (len(given) * len(ports)))()
    lent = [_lend(index, sample, ports, arrays) for index, sample in enumerate(given)]

    names = [keep_float] if isinstance(keep_float, str) else keep_float
    request = _Request(
        arrays=arrays,
        sample_count=len(lent),
        keep_float=(c_char_p * len(names))(*map(_abi.encode_path, names)),
        keep_float_count=len(names),
        max_error=max_error,
        threads=threads or _abi.device_count("cpu"),
    )
    if isinstance(model, str | os.PathLike):
        request.path = _abi.encode_path(model)
    else:
        memory = np.frombuffer(model, np.uint8)
        request.model, request.model_size = memory.ctypes.data, memory.size

    quantized, report = _call(request)
    if not report.is_faster:
        warnings.warn(
            "the quantised model is no faster than the original on this processor", stacklevel=2
        )
    return QuantizedNetwork(dataclasses.replace(settings, optimize=True), quantized, report)


def _lend(
    index: int, sample: Sample, ports: Sequence[Port], arrays: ctypes.Array[_abi.WrenliteArray]
) -> list[NDArray[Any]]:
    """Fills in one sample's structs, and returns the arrays that they point into."""
    names = [port.name for port in ports]
    named = sample if isinstance(sample, Mapping) else dict.fromkeys(names[:1], sample)
    if named.keys() != set(names):
        raise InputError(f"sample {index} must be a dict with the keys {names}")
    lent = []
    for position, port in enumerate(ports, index * len(ports)):
        value = named[port.name]
        try:
            if port.shape is not None and np.ndim(value) == len(port.shape) - 1:
                value = [value] if isinstance(value, list) else np.expand_dims(value, 0)
            lent.append(InputSlot(port, arrays[position], checks_shape=True).lend(value))
        except ValueError as error:
            raise InputError(f"sample {index}: {error}") from None
    return lent


@functools.cache
def _library() -> ctypes.CDLL:
    path = Path(_abi.library._name).with_name(_abi.file_name("wrenlite_quantize"))
    library = ctypes.CDLL(str(path))
    library.wrenlite_quantize_error.restype = c_char_p
    return library


def _last_error() -> Error:
    library = _library()
    return error_from(library.wrenlite_quantize_error_kind(), library.wrenlite_quantize_error())


def _call(request: _Request) -> tuple[bytes, QuantizationReport]:
    delivered: list[tuple[bytes, bytes]] = []
    request.deliver = _Deliver(
        lambda data, size, text: delivered.append(
            (bytes((ctypes.c_char * size).from_address(data)), text)
        )
    )
    raised: list[BaseException] = []
    if threading.current_thread() is threading.main_thread():
        answers = _answers(raised)
        next(answers)
        request.interrupt = _abi.InterruptCallback(answers.send)
    if _library().wrenlite_quantize(ctypes.byref(request)) != 0:
        raise raised[0] if raised else _last_error()
    if not delivered:
        raise Error("the result was lost to an interrupt or a lack of memory")
    model, report = delivered[0]
    return model, report_from(json.loads(report))
