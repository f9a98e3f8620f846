"""The C calls for the states of a stream."""

from collections.abc import Mapping, Sequence
from ctypes import c_void_p, pointer
from typing import Any

from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._abi import library
from ._arrays import InputSlot, adopt
from ._errors import InputError
from ._ports import Port


def _index_of(name: str, kind: str, ports: Sequence[Port]) -> int:
    names = [port.name for port in ports]
    if name not in names:
        raise InputError(f"there is no {kind} {name!r}: the model has {names}")
    return names.index(name)


class States:
    """The tied inputs, in the order of their ties."""

    def __init__(self, ports: Sequence[Port], checks_shapes: bool) -> None:
        self.ports = tuple(ports)
        self._checks_shapes = checks_shapes

    @classmethod
    def of(cls, ties: Mapping[str, str], inputs: Sequence[Port], checks_shapes: bool) -> "States":
        return cls([inputs[_index_of(name, "input", inputs)] for name in ties], checks_shapes)

    def open_stream(
        self,
        model: c_void_p,
        inputs: Sequence[Port],
        outputs: Sequence[Port],
        ties: Mapping[str, str],
        initial: Mapping[str, ArrayLike],
    ) -> c_void_p:
        structs = (_abi.WrenliteTie * len(ties))()
        for struct, (taken, given) in zip(structs, ties.items(), strict=True):
            struct.input = _index_of(taken, "input", inputs)
            struct.output = _index_of(given, "output", outputs)
        lent = []
        for name, value in initial.items():
            index, struct_of_value, array = self._lend(name, value)
            structs[index].initial = pointer(struct_of_value)
            lent.append(array)
        stream = c_void_p()
        _abi.check(library.wrenlite_open_stream(model, structs, len(structs), stream))
        return stream

    def read(self, stream: c_void_p, name: str) -> NDArray[Any]:
        output = _abi.WrenliteOutput(index=_index_of(name, "state", self.ports))
        _abi.check(library.wrenlite_read_state(stream, output))
        return adopt(output.result)

    def write(self, stream: c_void_p, name: str, value: ArrayLike) -> None:
        index, struct, _lent = self._lend(name, value)
        _abi.check(library.wrenlite_write_state(stream, index, struct))

    def _lend(self, name: str, value: ArrayLike) -> tuple[int, _abi.WrenliteArray, NDArray[Any]]:
        index, struct = _index_of(name, "state", self.ports), _abi.WrenliteArray()
        return index, struct, InputSlot(self.ports[index], struct, self._checks_shapes).lend(value)
