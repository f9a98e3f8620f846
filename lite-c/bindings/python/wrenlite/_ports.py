from ctypes import c_int, c_size_t, c_void_p, string_at
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import _abi
from ._dtypes import dtype_of


@dataclass(frozen=True)
class Port:
    """An input or output, as the model declares it. None stands for what it leaves open."""

    name: str
    dtype: np.dtype[Any] | None
    shape: tuple[int | str | None, ...] | None
    """An open extent that has a name, such as "batch", appears as that name. A scalar has ()."""
    shape_is_example: bool = field(default=False, repr=False, compare=False)
    """Whether nothing says which extents are open, as in a .mge file."""
    labels: tuple[str | int, ...] | None = field(default=None, repr=False)
    """For a tensor of strings: its elements are positions in these, or -1 for any other string."""
    column_labels: tuple[str | int, ...] | None = field(default=None, repr=False)
    """For the result of a ZipMap, which is a matrix: the key of each column."""

    def admits(self, shape: tuple[int, ...]) -> bool:
        """Whether an array of this shape agrees with the declared one."""
        if self.shape is None or self.shape_is_example or (self.shape == () and shape == (1,)):
            return True
        if len(shape) != len(self.shape):
            return False
        # A loop is several times faster than all(), and a decoder asks for each of its caches.
        for axis, wanted in enumerate(self.shape):
            if type(wanted) is int and shape[axis] != wanted:
                return False
        return True


def port_from(port: _abi.WrenlitePort) -> Port:
    def extent(axis: int) -> int | str | None:
        if port.shape[axis] >= 0:
            return int(port.shape[axis])
        return _abi.decode(port.axis_names[axis]) if port.axis_names[axis] else None

    return Port(
        name=_abi.decode(port.name),
        dtype=dtype_of(port.data_type) if port.has_data_type else None,
        shape=tuple(map(extent, range(port.rank))) if port.rank >= 0 else None,
        shape_is_example=bool(port.shape_is_example),
    )


def with_labels(port: Port, get_labels: Any, model: c_void_p, index: int) -> Port:
    use, count = c_int(), c_size_t()
    _abi.check(get_labels(model, index, use, count, None))
    if use.value == 0:
        return port
    structs = (_abi.WrenliteLabel * count.value)()
    _abi.check(get_labels(model, index, None, None, structs))
    labels = tuple(
        _abi.decode(string_at(each.text, each.text_size)) if each.text else each.number
        for each in structs
    )
    if use.value == _abi.LABELS_OF_COLUMNS:
        return replace(port, column_labels=labels)
    return replace(port, labels=labels)
