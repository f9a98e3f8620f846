"""The C structs of a run, which are kept from call to call because filling them is slow."""

from collections.abc import Mapping, Sequence
from ctypes import Array, byref, c_int, c_size_t, c_void_p
from typing import Any

from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._arrays import InputSlot, OutputSlot, adopt, require_filled, write_to
from ._errors import InputError
from ._ports import Port
from ._settings import seconds_of
from ._signals import SignalWatch

_CHOICES_KEPT = 8

# The arguments of wrenlite_run_into for one choice of outputs, and where those arrive.
_Choice = tuple[tuple[object, ...], list[tuple[str, OutputSlot]]]


class Runner:
    """Does one run at a time. A network has one for each thread that is running it."""

    def __init__(
        self,
        handle: c_void_p,
        inputs: Sequence[Port | None],
        outputs: Sequence[Port],
        checks_shapes: bool,
    ) -> None:
        """None stands for an optional input that is not fed."""
        self._options = _abi.WrenliteRunOptions(may_allocate=True)
        self._timeout: float | None = None
        self._signals = SignalWatch(self._options)
        arrays = (_abi.WrenliteArray * len(inputs))()
        self._first_arguments = handle, byref(arrays), c_size_t(len(arrays))
        self._input_slots = [
            (port.name, InputSlot(port, struct, checks_shapes))
            for port, struct in zip(inputs, arrays, strict=True)
            if port is not None
        ]
        for port, struct in zip(inputs, arrays, strict=True):
            if port is None:
                struct.rank = _abi.NOT_FED
        self._output_names = [port.name for port in outputs]
        self._output_indices = {port.name: index for index, port in enumerate(outputs)}
        self._all = self._choice_of(range(len(outputs)))
        self._choices: dict[tuple[str, ...], _Choice] = {}

    def run(
        self,
        inputs: Mapping[str, ArrayLike],
        outputs: Sequence[str] | None,
        into: Mapping[str, NDArray[Any]] | None,
        timeout: float | None,
        stop: c_int | None,
        outlines: list[Any],
    ) -> dict[str, NDArray[Any]]:
        """Appends the fields of each input's Outline to `outlines`."""
        arguments, output_slots = self._all if outputs is None else self._named(tuple(outputs))
        lent: list[NDArray[Any]] = []
        # Before Python 3.12, loops are faster than comprehensions.
        for name, slot in self._input_slots:
            outlines.append(slot.feed(inputs[name], lent))
        if timeout is not None or self._timeout is not None:
            self._timeout = 0.0  # Not None, in case Ctrl-C comes between these lines.
            self._options.timeout = seconds_of(timeout)
            self._timeout = timeout
        self._signals.before_call(stop)
        if into:
            return self._run_into([name for name, _ in output_slots], into)
        if _abi.run_into(*arguments) != 0:
            raise self._signals.failure()
        results = {}
        for name, output in output_slots:
            results[name] = output.take()
        return results

    def _run_into(
        self, names: list[str], into: Mapping[str, NDArray[Any]]
    ) -> dict[str, NDArray[Any]]:
        if unknown := into.keys() - names:
            raise InputError(f"the run computes no output {unknown.pop()!r}")
        structs = (_abi.WrenliteOutput * len(names))()
        by_name = dict(zip(names, structs, strict=True))
        for name, struct in by_name.items():
            struct.index = self._output_indices[name]
            if name in into:
                write_to(name, into[name], struct)
        if _abi.run_into(*self._first_arguments, *self._last_arguments(structs)) != 0:
            raise self._signals.failure()
        # All new memory gets an owner before an array that does not fit is refused.
        results = {
            name: into[name] if struct.result.data == struct.memory else adopt(struct.result)
            for name, struct in by_name.items()
        }
        for name, array in into.items():
            require_filled(name, array, by_name[name].result)
        return results

    def _named(self, names: tuple[str, ...]) -> _Choice:
        if names not in self._choices:
            known, indices = self._output_names, self._output_indices
            if unknown := [name for name in names if name not in indices]:
                raise InputError(f"there is no output {unknown[0]!r}: the model gives {known}")
            if len(self._choices) == _CHOICES_KEPT:
                del self._choices[next(iter(self._choices))]
            self._choices[names] = self._choice_of([indices[name] for name in dict.fromkeys(names)])
        return self._choices[names]

    def _choice_of(self, indices: Sequence[int]) -> _Choice:
        structs = (_abi.WrenliteOutput * len(indices))()
        slots = [
            (self._output_names[index], OutputSlot(index, struct))
            for index, struct in zip(indices, structs, strict=True)
        ]
        return self._first_arguments + self._last_arguments(structs), slots

    def _last_arguments(self, structs: "Array[_abi.WrenliteOutput]") -> tuple[object, ...]:
        return byref(structs), c_size_t(len(structs)), byref(self._options)
