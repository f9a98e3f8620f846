"""OrtValue and IOBinding, on numpy arrays in host memory."""

import ctypes
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import element_types
from .options import refuse

if TYPE_CHECKING:
    from .session import InferenceSession


def _require_host(device_type: str) -> None:
    if device_type.lower() != "cpu":
        refuse(f"values in {device_type} memory", "a session on a GPU takes and gives host arrays")


class OrtValue:
    """A tensor, which shares the memory of its array; or a result that is a sequence."""

    def __init__(self, value: Any, data_type: str | None = None) -> None:
        self._value = value
        self._data_type = data_type or element_types.name_of(value.dtype)

    @classmethod
    def ortvalue_from_numpy(
        cls,
        numpy_obj: NDArray[Any],
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
    ) -> "OrtValue":
        _require_host(device_type)
        element_types.number_of(numpy_obj.dtype)
        return cls(np.asarray(numpy_obj, order="C"))

    @classmethod
    def ortvalue_from_numpy_with_onnx_type(
        cls, data: NDArray[Any], onnx_element_type: int
    ) -> "OrtValue":
        return cls.ortvalue_from_numpy(data.view(element_types.as_dtype(onnx_element_type)))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: int | DTypeLike,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
    ) -> "OrtValue":
        return cls.ortvalue_from_numpy(
            np.zeros(shape, element_types.as_dtype(element_type)), device_type
        )

    @classmethod
    def from_dlpack(cls, data: Any) -> "OrtValue":
        return cls.ortvalue_from_numpy(np.from_dlpack(data))

    def numpy(self) -> NDArray[Any]:
        if not isinstance(self._value, np.ndarray):
            raise RuntimeError(f"this value is not a tensor, but {self._data_type}")
        return self._value

    def update_inplace(self, data: "NDArray[Any] | OrtValue") -> None:
        own, given = self.numpy(), np.asarray(data)
        if (own.dtype, own.size) != (given.dtype, given.size):
            raise RuntimeError(
                f"{given.dtype} {given.shape} cannot replace {own.dtype} {own.shape}"
            )
        own[...] = given.reshape(own.shape)

    def shape(self) -> list[int]:
        return list(self.numpy().shape)

    def data_type(self) -> str:
        return self._data_type

    def element_type(self) -> int:
        return element_types.number_of(self.numpy().dtype)

    def data_ptr(self) -> int:
        return self.numpy().ctypes.data

    def tensor_size_in_bytes(self) -> int:
        return self.numpy().nbytes

    def device_name(self) -> str:
        return "cpu"

    def has_value(self) -> bool:
        return True

    def is_tensor(self) -> bool:
        return self._data_type.startswith("tensor")

    def is_tensor_sequence(self) -> bool:
        return self._data_type.startswith("seq(tensor")

    def is_sparse_tensor(self) -> bool:
        return False

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.numpy(), dtype) if copy else np.asarray(self.numpy(), dtype)

    def __dlpack__(self, **options: Any) -> Any:
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.numpy().__dlpack_device__()


def _array_at(
    device_type: str, element_type: int | DTypeLike, shape: Sequence[int], address: int
) -> NDArray[Any]:
    _require_host(device_type)
    dtype = element_types.as_dtype(element_type)
    size = math.prod(shape) * dtype.itemsize
    if size == 0:
        return np.empty(shape, dtype)
    if not address:
        raise RuntimeError("the pointer to the buffer is null")
    return np.frombuffer(memoryview((ctypes.c_char * size).from_address(address)), dtype).reshape(
        shape
    )


class IOBinding:
    """The inputs and outputs of run_with_iobinding(). Bound memory is used in place."""

    def __init__(self, session: "InferenceSession") -> None:
        self._session = session
        self._inputs: dict[str, Any] = {}
        # None asks for new memory in each run.
        self._outputs: dict[str, NDArray[Any] | None] = {}
        self._results: dict[str, OrtValue] = {}

    def bind_cpu_input(self, name: str, arr_on_cpu: ArrayLike) -> None:
        session = self._session
        inputs = session.get_inputs() + session.get_overridable_initializers()
        if name not in (known := [argument.name for argument in inputs]):
            raise RuntimeError(f"there is no input {name!r}: the model takes {known}")
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self.bind_cpu_input(name, ortvalue._value)

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: int | DTypeLike,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        self.bind_cpu_input(name, _array_at(device_type, element_type, shape, buffer_ptr))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._outputs[name], self._results[name] = ortvalue.numpy(), ortvalue

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: int | DTypeLike | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Without a buffer, the result is in host memory whatever the device."""
        if buffer_ptr is None:
            self._outputs[name] = None
            self._results.pop(name, None)
        elif element_type is None or shape is None:
            raise ValueError("an output with a buffer needs its element_type and shape")
        else:
            array = _array_at(device_type, element_type, shape, buffer_ptr)
            self.bind_ortvalue_output(name, OrtValue(array))

    def get_outputs(self) -> list[OrtValue]:
        if waiting := self._outputs.keys() - self._results.keys():
            raise RuntimeError(f"output {waiting.pop()!r} has no value before a run")
        return [self._results[name] for name in self._outputs]

    def copy_outputs_to_cpu(self) -> list[Any]:
        return [result._value.copy() for result in self.get_outputs()]

    def clear_binding_inputs(self) -> None:
        self._inputs = {}

    def clear_binding_outputs(self) -> None:
        self._outputs, self._results = {}, {}

    def synchronize_inputs(self) -> None:
        """Nothing is in flight between calls."""

    def synchronize_outputs(self) -> None:
        """Nothing is in flight between calls."""
