"""Custom operators: Python functions that take the place of a model's nodes."""

import ctypes
import operator
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from ctypes import POINTER, Structure, c_char, c_char_p, c_int, c_int64, c_size_t, c_uint, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _abi, _callback_failure
from ._dtypes import code_of, dtype_of
from ._errors import InputError


class _Text(Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t))


class _Attribute(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int),
        ("numbers", _abi.WrenliteArray),
        ("strings", POINTER(_Text)),
        ("string_count", c_size_t),
    )


class _Call(Structure):
    _fields_ = (
        ("user_data", c_void_p),
        ("version", c_int64),
        ("attributes", POINTER(_Attribute)),
        ("attribute_count", c_size_t),
        ("inputs", POINTER(_abi.WrenliteArray)),
        ("input_count", c_size_t),
        ("outputs", POINTER(_abi.WrenliteArray)),
        ("output_count", c_size_t),
    )


_Callback = ctypes.CFUNCTYPE(c_int, POINTER(_Call))


class _Operator(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("infer", _Callback),
        ("shape_inputs", c_uint),
        ("compute", _Callback),
        ("user_data", c_void_p),
        ("release", c_void_p),
    )


# Of WrenliteAttributeKind.
_STRING, _TENSOR, _STRINGS = 2, 3, 6
_SHAPE_INPUT_BITS = 32
# As large as any array, so that ctypes need not make a class for each size.
_ALL_MEMORY: Any = c_char * sys.maxsize


@dataclass(frozen=True)
class TensorType:
    """What a custom operator's `infer` is given for an input, and gives for an output."""

    dtype: DTypeLike
    shape: Sequence[int]


def _view(array: _abi.WrenliteArray) -> NDArray[Any]:
    """The library's own memory, which is valid only during the callback."""
    dtype, shape = dtype_of(array.data_type), array.shape[: array.rank]
    if 0 in shape:
        return np.empty(shape, dtype)
    return np.ndarray(shape, dtype, _ALL_MEMORY.from_address(array.data))


def _attribute_value(attribute: _Attribute) -> object:
    if attribute.kind in (_STRING, _STRINGS):
        texts = attribute.strings[: attribute.string_count]
        strings = [_abi.decode(ctypes.string_at(text.data, text.size)) for text in texts]
        return strings[0] if attribute.kind == _STRING else strings
    numbers = _view(attribute.numbers)
    return numbers.copy() if attribute.kind == _TENSOR else numbers.tolist()


def _results(function: Callable[..., Any], inputs: list[Any], call: _Call) -> Sequence[Any]:
    attributes = call.attributes[: call.attribute_count]
    given = function(*inputs, **{_abi.decode(a.name): _attribute_value(a) for a in attributes})
    results = given if isinstance(given, list | tuple) else [given]
    if len(results) < call.output_count:
        raise ValueError(f"it gave {len(results)} outputs, but the node has {call.output_count}")
    return results[: call.output_count]


def _set_type(array: _abi.WrenliteArray, like: TensorType | NDArray[Any]) -> None:
    if len(like.shape) > _abi.MAX_RANK:
        raise ValueError(f"an output has {len(like.shape)} axes, but {_abi.MAX_RANK} is the most")
    array.data_type = code_of(np.dtype(like.dtype))
    array.rank = len(like.shape)
    array.shape[: array.rank] = like.shape


def _infer(function: Callable[..., Any], shape_inputs: set[int], call: _Call) -> None:
    def known_of(index: int, array: _abi.WrenliteArray) -> TensorType | NDArray[Any] | None:
        if array.rank < 0:
            return None
        if index in shape_inputs:
            return _view(array).copy()
        return TensorType(dtype_of(array.data_type), tuple(array.shape[: array.rank]))

    inputs = [known_of(*each) for each in enumerate(call.inputs[: call.input_count])]
    for index, result in enumerate(_results(function, inputs, call)):
        if result is not None:
            _set_type(call.outputs[index], result)


def _compute(function: Callable[..., Any], call: _Call) -> None:
    # Copies, because the function may keep its arguments or write to them.
    inputs = [None if x.rank < 0 else _view(x).copy() for x in call.inputs[: call.input_count]]
    for index, result in enumerate(_results(function, inputs, call)):
        output, values = call.outputs[index], np.asarray(result)
        _set_type(output, values)
        if _abi.library.wrenlite_open_output(ctypes.byref(call), c_size_t(index)) != 0:
            return
        _view(output)[...] = values


def _report(error: BaseException, call: Any) -> int:
    _callback_failure.latest.error = error
    if call is not None:
        _abi.library.wrenlite_fail_operator(call, _callback_failure.describe(error))
    return -1


class _Entrance(threading.local):
    """Calls `work`, and lets no exception reach ctypes, which would discard it.

    A signal that arrives during a run raises its exception before the first statement of the next
    Python function. So a thread enters by resuming a generator of its own, inside its try block.
    """

    __call__: Any = property(operator.attrgetter("enter"))

    def __init__(self, work: Callable[[_Call], None]) -> None:
        self._work = work
        calls = self._serve()
        self._resume = calls.send
        self.enter: Callable[[Any], int] = self._resume
        next(calls)

    def _serve(self) -> Generator[int, Any, None]:
        status = 0
        while True:
            try:
                while True:
                    call, self.enter = None, self._resume
                    call = yield status
                    self.enter = self._enter_nested
                    # The library tries again after some failures, but Ctrl-C must end the run.
                    if not isinstance(_callback_failure.latest.error, Exception | None):
                        raise _callback_failure.latest.error
                    self._work(call.contents)
                    status = 0
            except GeneratorExit:
                raise
            except BaseException as error:
                status = _report(error, call)

    def _enter_nested(self, call: Any) -> int:
        return int(_Entrance(self._work)(call))


# Models may call them for as long as the process lives.
_callbacks: list[object] = []


def _callback(work: Callable[[_Call], None]) -> Any:
    callback = _Callback(_Entrance(work))
    _callbacks.append(callback)
    return callback


def register_operator(
    name: str,
    compute: Callable[..., Any],
    *,
    infer: Callable[..., Any] | None = None,
    shape_inputs: Iterable[int] = (),
) -> None:
    """Defines an operator, such as "com.example.Swish", for all later loads in this process.

    `compute` gets a node's inputs as arrays and its attributes as keywords, and returns an array or
    a list of them. `infer` does the same with TensorTypes, but gets arrays for the positions in
    `shape_inputs`. It gives None for an output whose shape depends on other data.
    """
    positions = set(shape_inputs)
    if not positions <= set(range(_SHAPE_INPUT_BITS)):
        raise InputError(f"shape_inputs must be from 0 to {_SHAPE_INPUT_BITS - 1}")
    definition = _Operator(name.encode(), shape_inputs=sum(1 << index for index in positions))
    definition.compute = _callback(lambda call: _compute(compute, call))
    if infer is not None:
        definition.infer = _callback(lambda call: _infer(infer, positions, call))
    _abi.check(_abi.library.wrenlite_register_operator(ctypes.byref(definition)))


def unregister_operator(name: str) -> None:
    """Networks that are loaded keep the operator."""
    _abi.check(_abi.library.wrenlite_unregister_operator(name.encode()))
