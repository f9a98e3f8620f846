"""Lends numpy arrays to a run, and adopts its results. Both are on the path of every call."""

from collections.abc import Sequence
from ctypes import addressof, c_char, c_int64
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._dtypes import code_of, dtype_of
from ._errors import InputError
from ._ports import Port

# An input of up to this many values may be a rate, a scale or a flag, and so decide what is run.
_MOST_STEERING_VALUES = _abi.MAX_RANK
# Up to this size, copying a result is faster than wrapping the library's memory in an array.
_MOST_COPIED_BYTES = 32768


class Outline(NamedTuple):
    """What a plan can depend on in an input, without the memory of the array."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    values: bytes | None = None

    @classmethod
    def declared_by(cls, port: Port) -> "Outline":
        shape = tuple(extent if isinstance(extent, int) else 1 for extent in port.shape or ())
        return cls(np.dtype(np.float32) if port.dtype is None else port.dtype, shape)

    def with_shape(self, shape: Sequence[int]) -> "Outline":
        return self if tuple(shape) == self.shape else Outline(self.dtype, tuple(shape))

    def stand_in(self) -> NDArray[Any]:
        if self.values is None:
            return np.zeros(self.shape, self.dtype)
        return np.frombuffer(self.values, self.dtype).reshape(self.shape)


class InputSlot:
    """One input's WrenliteArray. It checks and writes only what differs from the run before."""

    __slots__ = (
        "_checks_shape",
        "_dtype",
        "_shape",
        "_struct",
        "_values",
        "_values_address",
        "port",
    )

    def __init__(self, port: Port, struct: _abi.WrenliteArray, checks_shape: bool) -> None:
        self.port = port
        self._struct = struct
        self._checks_shape = checks_shape
        self._dtype: np.dtype[Any] | None = None
        self._shape: tuple[int, ...] | None = None
        self._values = (c_char * (8 * _MOST_STEERING_VALUES)).from_buffer(
            (c_int64 * _MOST_STEERING_VALUES)()
        )
        self._values_address = addressof(self._values)

    def feed(
        self, value: ArrayLike, lent: list[NDArray[Any]]
    ) -> tuple[np.dtype[Any], tuple[int, ...], bytes | None]:
        """As lend(), but faster. It adds any array that must outlive the run to `lent`, and returns
        the fields of an Outline."""
        if type(value) is np.ndarray and value.dtype is self._dtype:
            array = value
        else:
            array = self._convert(value)
        shape, dtype = array.shape, array.dtype
        if shape != self._shape:
            self._set_shape(shape)
        if array.size <= _MOST_STEERING_VALUES:
            self._values.raw = values = array.tobytes()
            self._struct.data = self._values_address
            return dtype, shape, values
        # from_buffer() is faster than array.ctypes, but refuses read-only arrays and bfloat16.
        if array.flags.carray and dtype.kind != "V":
            self._struct.data = addressof(c_char.from_buffer(array))  # type: ignore[arg-type]
        else:
            array = np.ascontiguousarray(array)
            self._struct.data = array.ctypes.data
        lent.append(array)
        return dtype, shape, None

    def lend(self, value: ArrayLike) -> NDArray[Any]:
        """Returns the array that the struct now points into, which must outlive the run."""
        array = self._convert(value)
        self._set_shape(array.shape)
        self._struct.data = array.ctypes.data
        return array

    def _convert(self, value: ArrayLike) -> NDArray[Any]:
        name, wanted = self.port.name, self.port.dtype
        try:
            array = np.asarray(value)
            if wanted is not None and type(value) in (bool, int, float, list, tuple):
                array = _numbers_as(array, wanted)
        except ValueError as error:
            raise InputError(f"input {name!r}: {error}") from None
        dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
        if wanted is not None and dtype != wanted:
            raise InputError(f"input {name!r} must be {wanted}, not {dtype}")
        if dtype is not self._dtype:
            # Ctrl-C between these lines must not leave the struct and its record at odds.
            self._dtype = None
            self._struct.data_type = code_of(dtype)
            self._dtype = dtype
        return np.asarray(array, dtype, order="C")

    def _set_shape(self, shape: tuple[int, ...]) -> None:
        port = self.port
        if self._checks_shape and not port.admits(shape):
            raise InputError(f"input {port.name!r} must have the shape {port.shape}, not {shape}")
        if len(shape) > _abi.MAX_RANK:
            raise InputError(
                f"input {port.name!r} has {len(shape)} axes, but {_abi.MAX_RANK} is the most"
            )
        self._shape = None
        self._struct.rank = len(shape)
        self._struct.shape[: len(shape)] = shape
        self._shape = shape


def _numbers_as(numbers: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Python's numbers have no width, so they take the model's, if they fit in it."""
    if numbers.dtype.kind not in "biuf":
        return numbers
    with np.errstate(all="ignore"):
        converted = numbers.astype(dtype)
    if dtype.kind in "biu":
        fits = np.array_equal(converted, numbers)
    else:
        fits = np.array_equal(np.isinf(converted), np.isinf(numbers))
    if not fits:
        raise ValueError(f"its values do not fit in {dtype}")
    return converted


class _Result:
    """Owns the memory of one output, for as long as an array has it as its base."""

    __slots__ = ("__array_interface__", "_address")

    def __init__(self, address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._address = address
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": shape,
            "typestr": dtype.str,
        }

    # The default argument outlasts the module's names when the interpreter exits.
    def __del__(self, free: Any = _abi.free) -> None:
        free(self._address)


def adopt(struct: _abi.WrenliteArray) -> NDArray[Any]:
    """An array that takes over the memory of a result, without a copy."""
    dtype = dtype_of(struct.data_type)
    array = np.asarray(_Result(struct.data, tuple(struct.shape[: struct.rank]), dtype))
    # The array interface can describe bfloat16 only as two bytes.
    return array if array.dtype is dtype else array.view(dtype)


class OutputSlot:
    """One output's WrenliteOutput. A small result arrives in its buffer, and is copied out."""

    __slots__ = ("_address", "_buffer", "_result", "_result_bytes", "_view")

    def __init__(self, index: int, struct: _abi.WrenliteOutput) -> None:
        self._buffer = np.empty(_MOST_COPIED_BYTES, np.uint8)
        struct.index = index
        struct.memory = self._address = self._buffer.ctypes.data
        struct.capacity = _MOST_COPIED_BYTES
        self._result = struct.result
        self._result_bytes = memoryview(self._result).cast("B")
        # The last small result's struct, and the buffer as an array of that type and shape.
        self._view: tuple[bytes, NDArray[Any]] = b"", self._buffer

    def take(self) -> NDArray[Any]:
        """The result of the run that has just succeeded, as a new array. Call it once."""
        described, view = self._view
        if self._result_bytes.tobytes() != described:
            result = self._result
            if result.data != self._address:
                return adopt(result)
            view = np.ndarray(result.shape[: result.rank], dtype_of(result.data_type), self._buffer)
            self._view = self._result_bytes.tobytes(), view
        return view.copy()


def write_to(name: str, array: NDArray[Any], struct: _abi.WrenliteOutput) -> None:
    """Makes the caller's array the memory of an output."""
    if not (array.flags.c_contiguous and array.flags.writeable):
        raise InputError(f"the array for output {name!r} must be contiguous and writable")
    struct.memory, struct.capacity = array.ctypes.data, array.nbytes


def require_filled(name: str, array: NDArray[Any], result: _abi.WrenliteArray) -> None:
    dtype, shape = dtype_of(result.data_type), tuple(result.shape[: result.rank])
    if (dtype, shape) != (array.dtype, array.shape):
        raise InputError(
            f"output {name!r} is {dtype} {shape}, but its array is {array.dtype} {array.shape}"
        )
