"""A model's inputs and outputs as ONNX Runtime shows them.

The engine has only numeric tensors. A string is a position in its port's labels, a ZipMap is a
matrix with labelled columns, and a sequence is two tensors.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _abi
from .._errors import InputError
from .._network import Network
from .._ports import Port
from .element_types import name_of

Arrays = dict[str, Any]
_SHAPES = ":shapes"


@dataclass
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]


class _Tensor:
    """A value that needs no conversion. Its subclasses are the other kinds."""

    def __init__(self, port: Port) -> None:
        self.port = port
        self.port_names = [port.name]
        self.type = name_of(port.dtype)
        self.shape = port.shape or ()

    def to_arrays(self, value: Any) -> Arrays:
        return {self.port.name: value}

    def from_arrays(self, arrays: Arrays) -> Any:
        return arrays[self.port.name]


class _Positions(dict[object, int]):
    def __missing__(self, key: object) -> int:
        # As in ONNX Runtime, any other object stands for its str().
        return self.get(_abi.decode(key) if isinstance(key, bytes) else str(key), -1)


class _Strings(_Tensor):
    def __init__(self, port: Port, labels: Sequence[str | int]) -> None:
        super().__init__(port)
        self.type = "tensor(string)"
        self._labels = np.array(labels, object)
        self._positions = _Positions({label: position for position, label in enumerate(labels)})

    def to_arrays(self, value: Any) -> Arrays:
        array = np.asarray(value)
        if array.dtype.kind not in "OSU" and array.size > 0:
            raise InputError(f"input {self.port.name!r} must be strings, not {array.dtype}")
        positions = map(self._positions.__getitem__, array.ravel().tolist())
        return {self.port.name: np.fromiter(positions, np.int64, array.size).reshape(array.shape)}

    def from_arrays(self, arrays: Arrays) -> Any:
        positions = arrays[self.port.name]
        return (
            self._labels[positions] if positions.ndim else np.array(self._labels[positions], object)
        )


@functools.cache
def _dict_maker(columns: tuple[int, ...]) -> Any:
    """A function of (elements, *keys) that makes a dict of each row, with its items in this order.

    A dict display is several times as fast as dict(zip()). The source holds only numbered names.
    """
    keys, values = ("".join(f"{letter}{i}, " for i in range(len(columns))) for letter in "kv")
    items = ", ".join(f"k{i}: v{i}" for i in columns)
    rows = f"zip({'elements, ' * len(columns)})"
    return eval(f"lambda elements, {keys}: [{{{items}}} for ({values}) in {rows}]", {})


class _Maps(_Tensor):
    def __init__(self, port: Port, labels: Sequence[str | int]) -> None:
        super().__init__(port)
        key = "string" if labels and isinstance(labels[0], str) else "int64"
        self.type, self.shape = f"seq(map({key},tensor(float)))", ()
        self._keys = labels
        # ONNX Runtime's maps are sorted by key.
        self._columns = tuple(sorted(range(len(labels)), key=labels.__getitem__))

    def from_arrays(self, arrays: Arrays) -> Any:
        elements = iter(arrays[self.port.name].ravel().tolist())
        return _dict_maker(self._columns)(elements, *self._keys)


class _Sequence(_Tensor):
    """All its tensors' elements, and then their shapes, each filled up with -1."""

    def __init__(self, port: Port) -> None:
        super().__init__(port)
        self.port_names.append(port.name + _SHAPES)
        self.type, self.shape = f"seq({self.type})", ()

    def to_arrays(self, value: Any) -> Arrays:
        name, dtype = self.port.name, self.port.dtype
        if not isinstance(value, list | tuple):
            raise InputError(f"input {name!r} must be a list of arrays, not {type(value).__name__}")
        tensors = [np.asarray(each) for each in value]
        shapes = np.full((len(tensors), _abi.MAX_RANK), -1, np.int64)
        for row, tensor in zip(shapes, tensors, strict=True):
            if tensor.dtype != dtype or tensor.ndim > _abi.MAX_RANK:
                given = f"{tensor.dtype} {tensor.shape}"
                raise InputError(
                    f"input {name!r} is a sequence of {dtype}, and cannot hold {given}"
                )
            row[: tensor.ndim] = tensor.shape
        elements = np.concatenate([np.empty(0, dtype), *(tensor.ravel() for tensor in tensors)])
        return {name: elements, name + _SHAPES: shapes}

    def from_arrays(self, arrays: Arrays) -> Any:
        elements, table = (arrays[name] for name in self.port_names)
        tensors, end = [], 0
        for row in table.tolist():
            shape = [extent for extent in row if extent >= 0]
            start, end = end, end + math.prod(shape)
            tensors.append(elements[start:end].reshape(shape))
        return tensors


class Signature:
    def __init__(self, network: Network, extents: Mapping[str, int]) -> None:
        """`extents` replace the open ones of their names."""

        def described(kinds: Mapping[str, _Tensor]) -> list[NodeArg]:
            return [
                NodeArg(
                    name,
                    kind.type,
                    [extents.get(n, n) if isinstance(n, str) else n for n in kind.shape],
                )
                for name, kind in kinds.items()
            ]

        inputs, outputs = _kinds_of(network.inputs), _kinds_of(network.outputs)
        self.inputs, self.outputs = described(inputs), described(outputs)
        self.optional_inputs = described(_kinds_of(network.optional_inputs))
        self.output_names = list(outputs)
        self._converted_inputs, self._converted_outputs = (
            {name: kind for name, kind in kinds.items() if type(kind) is not _Tensor}
            for kinds in (inputs, outputs)
        )
        self._has_sequences = len(outputs) < len(network.outputs)
        self.converts = bool(self._converted_inputs or self._converted_outputs)

    def arrays_of(self, feed: Mapping[str, Any]) -> Mapping[str, Any]:
        if not self._converted_inputs:
            return feed
        arrays = dict(feed)
        for name, kind in self._converted_inputs.items():
            if name in feed:
                arrays.update(kind.to_arrays(feed[name]))
        return arrays

    def ports_of(self, names: Sequence[str]) -> Sequence[str]:
        """The network's outputs that make up these."""
        if not self._has_sequences:
            return names
        kinds = self._converted_outputs
        return [
            port for name in names for port in (kinds[name].port_names if name in kinds else [name])
        ]

    def values_of(self, names: Sequence[str], arrays: Arrays) -> list[Any]:
        kinds = self._converted_outputs
        values = []
        for name in names:
            values.append(kinds[name].from_arrays(arrays) if name in kinds else arrays[name])
        return values


def _kinds_of(ports: Sequence[Port]) -> dict[str, _Tensor]:
    kinds: dict[str, _Tensor] = {}
    for port in ports:
        owner = port.name.removesuffix(_SHAPES)
        if owner != port.name and owner in kinds and (port.shape or ())[1:] == (_abi.MAX_RANK,):
            kinds[owner] = _Sequence(kinds[owner].port)
        elif port.labels is not None:
            kinds[port.name] = _Strings(port, port.labels)
        elif port.column_labels is not None:
            kinds[port.name] = _Maps(port, port.column_labels)
        else:
            kinds[port.name] = _Tensor(port)
    return kinds
