"""The C structs of a run, which are kept from call to call because filling them is slow."""

from collections.abc import Mapping, Sequence
from ctypes import byref, c_size_t, c_void_p
from typing import Any

from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._arrays import InputSlot, OutputSlot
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
        self, handle: c_void_p, inputs: Sequence[Port], outputs: Sequence[Port], checks_shapes: bool
    ) -> None:
        self._options = _abi.WrenliteRunOptions(may_allocate=True)
        self._timeout: float | None = None
        self._signals = SignalWatch(self._options)
        arrays = (_abi.WrenliteArray * len(inputs))()
        self._first_arguments = handle, byref(arrays), c_size_t(len(arrays))
        self._input_slots = [
            (port.name, InputSlot(port, struct, checks_shapes))
            for port, struct in zip(inputs, arrays, strict=True)
        ]
        self._output_names = [port.name for port in outputs]
        self._all = self._choice_of(range(len(outputs)))
        self._choices: dict[tuple[str, ...], _Choice] = {}

    def run(
        self,
        inputs: Mapping[str, ArrayLike],
        outputs: Sequence[str] | None,
        timeout: float | None,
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
        self._signals.before_call()
        if _abi.run_into(*arguments) != 0:
            raise self._signals.failure()
        results = {}
        for name, output in output_slots:
            results[name] = output.take()
        return results

    def _named(self, names: tuple[str, ...]) -> _Choice:
        if names not in self._choices:
            known = self._output_names
            indices = {name: index for index, name in enumerate(known)}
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
        last_arguments = byref(structs), c_size_t(len(structs)), byref(self._options)
        return self._first_arguments + last_arguments, slots
