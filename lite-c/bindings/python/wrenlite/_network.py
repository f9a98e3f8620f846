import contextlib
import ctypes
import os
import tempfile
import threading
import weakref
from collections.abc import Collection, Mapping, Sequence
from ctypes import c_int, c_void_p
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._abi import library
from ._arrays import InputSlot, Outline
from ._errors import Error, InputError
from ._ports import Port, port_from, with_labels
from ._runner import Runner
from ._settings import Precision, Settings
from ._signals import call_watched
from ._states import States

Model = str | os.PathLike[str] | bytes | bytearray | memoryview


class _Declared(NamedTuple):
    """What a model says about itself."""

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    optional_inputs: tuple[Port, ...]
    metadata: dict[str, str]


class Network:
    """A loaded model, from load(). Threads may share it, and run it at the same time."""

    def __init__(self, settings: Settings, handle: c_void_p, borrowed: object = None) -> None:
        self._handle = handle
        self._destroy = weakref.finalize(self, library.wrenlite_close, handle)
        # Other exit handlers, and daemon threads, may still want to run.
        self._destroy.atexit = False
        self._settings = settings
        # The memory that the weights may lie in. A call holds it, in case of a close() meanwhile.
        self._borrowed = borrowed
        self._declared = _read_declarations(handle)
        self._input_names = {port.name for port in self.inputs}
        self._idle_runners = [self._new_runner(self._input_names)]
        # The names of the last run that fed optional inputs, and the idle runners for those.
        self._overriding: tuple[set[str], list[Runner]] = set(), []
        # Runs take turns if there may be memory for only one.
        has_room = settings.memory_limit is None and settings.device == "cpu"
        self._turn = None if has_room else threading.Lock()
        self._last_inputs: list[Any] = []

    @property
    def inputs(self) -> tuple[Port, ...]:
        return self._declared.inputs

    @property
    def outputs(self) -> tuple[Port, ...]:
        return self._declared.outputs

    @property
    def optional_inputs(self) -> tuple[Port, ...]:
        """Those that have an initializer as their default, which run() may be given too."""
        return self._declared.optional_inputs

    @property
    def metadata(self) -> Mapping[str, str]:
        """The texts that the author of an ONNX model stored in it, such as labels."""
        return MappingProxyType(self._declared.metadata)

    def run(
        self,
        inputs: Mapping[str, ArrayLike],
        *,
        outputs: Sequence[str] | None = None,
        into: Mapping[str, NDArray[Any]] | None = None,
        timeout: float | None = None,
        stop: c_int | None = None,
    ) -> dict[str, NDArray[Any]]:
        """Returns a new array for each of the named `outputs`, and computes only what those need.
        The default is all of them, in the model's order. An output that has an array of its type
        and shape in `into` is written there instead.

        Contiguous inputs are read in place, without the GIL. `timeout` replaces load()'s for this
        run, and does not count any wait for other threads' runs. Another thread can cancel it by
        setting `stop.value` to 1.
        """
        idle = self._idle_runners
        if not hasattr(inputs, "keys") or inputs.keys() != self._input_names:
            idle = self._overriding_runners(inputs)
        _borrowed = self._borrowed
        try:
            runner = idle.pop()
        except IndexError:
            runner = self._new_runner(inputs)
        outlines: list[Any] = []
        try:
            if self._turn is None:
                results = runner.run(inputs, outputs, into, timeout, stop, outlines)
            else:
                with self._turn:
                    results = runner.run(inputs, outputs, into, timeout, stop, outlines)
        except Error:
            self._require_open()
            raise
        finally:
            idle.append(runner)
        self._last_inputs = outlines
        return results

    def cancel(self) -> None:
        """Makes the runs that other threads have in progress raise CancelledError."""
        # It fails only if the network is closed.
        library.wrenlite_cancel(self._handle)

    def clone(self) -> "Network":
        """A network on the same copy of the weights, with threads and limits of its own."""
        return Network(self._settings, *self._cloned())

    def stream(
        self, ties: Mapping[str, str], initial: Mapping[str, ArrayLike] | None = None
    ) -> "Stream":
        """A clone that keeps some outputs, such as a KV cache, as inputs of its next run.

        Args:
            ties: For each such input, the output that it is fed from.
            initial: Their first values. The default is zeros of the declared shape.
        """
        borrowed = self._borrowed
        self._require_open()
        states = States.of(ties, self.inputs, self._settings.check_shapes)
        handle = states.open_stream(self._handle, self.inputs, self.outputs, ties, initial or {})
        return Stream(self._settings, handle, borrowed, states)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        prepack: str = "",
        shapes: Mapping[str, Sequence[int]] | None = None,
    ) -> None:
        """Writes the optimised model as a .wren file.

        It starts faster on the instruction sets that `prepack` names, such as "avx2,neon", for
        inputs of these `shapes`. An input that is not named has the shape that it had in the last
        run or, before any, its declared shape with 1 for each open extent. If values
        choose the model's path, as a sampling rate may, run it first.
        """
        if not prepack:
            if shapes is not None:
                raise ValueError("shapes are only used with prepack")
            self._save(path, None, None, 0)
            return
        inputs = (_abi.WrenliteArray * len(self.inputs))()
        lent = [
            InputSlot(port, struct, self._settings.check_shapes).lend(array)
            for port, struct, array in zip(
                self.inputs, inputs, self._stand_ins(shapes or {}), strict=True
            )
        ]
        try:
            self._save(path, prepack.encode(), inputs, len(inputs))
        except InputError as error:
            if self._last_inputs:
                raise
            tried = {port.name: array.shape for port, array in zip(self.inputs, lent, strict=True)}
            advice = f"packing ran on zeros of {tried}: give shapes, or run the network first"
            raise InputError(f"{error} ({advice})") from None

    def profile_to(self, path: str | os.PathLike[str]) -> None:
        """Makes each later run write the time of each of its steps to this JSON file."""
        self._require_open()
        _abi.check(library.wrenlite_profile_to(self._handle, _abi.encode_path(path)))

    def close(self) -> None:
        """Frees the network now, or when the runs in progress end. Its results stay valid."""
        self._destroy()
        self._borrowed = None
        self._idle_runners = []
        self._overriding = set(), []

    def __enter__(self) -> "Network":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        # The model itself and not its path, which may have changed or be on another machine.
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.wren")
            self.save(path)
            return _unpickle, (path.read_bytes(), self._settings)

    def __repr__(self) -> str:
        inputs, outputs = ([port.name for port in ports] for ports in (self.inputs, self.outputs))
        return f"<wrenlite.Network {inputs} -> {outputs} on {self._settings.device}>"

    def _cloned(self) -> tuple[c_void_p, object]:
        borrowed, handle = self._borrowed, c_void_p()
        self._require_open()
        _abi.check(library.wrenlite_clone(self._handle, handle))
        return handle, borrowed

    def _new_runner(self, fed: Collection[str]) -> Runner:
        inputs: list[Port | None] = list(self.inputs)
        if len(fed) > len(self._input_names):
            inputs += [port if port.name in fed else None for port in self.optional_inputs]
        return Runner(self._handle, inputs, self.outputs, self._settings.check_shapes)

    def _overriding_runners(self, inputs: object) -> list[Runner]:
        expected = [port.name for port in self.inputs]
        if not isinstance(inputs, Mapping):
            kind = type(inputs).__name__
            raise InputError(f"the inputs must be a dict with the keys {expected}, not {kind}")
        names, idle = self._overriding
        if idle and inputs.keys() == names:
            return idle
        known = {port.name for port in self.inputs + self.optional_inputs}
        faults = [f"there is no input {name!r}" for name in inputs if name not in known]
        faults += [f"input {name!r} is missing" for name in expected if name not in inputs]
        if faults:
            raise InputError(f"{', and '.join(faults)}: the model takes {expected}")
        _, idle = self._overriding = set(inputs), []
        return idle

    def _save(self, path: str | os.PathLike[str], *packing: object) -> None:
        _borrowed = self._borrowed
        self._require_open()
        options = _abi.WrenliteRunOptions()
        with self._turn or contextlib.nullcontext():
            call_watched(
                options,
                library.wrenlite_save,
                self._handle,
                _abi.encode_path(path),
                *packing,
                options,
            )

    def _stand_ins(self, shapes: Mapping[str, Sequence[int]]) -> list[NDArray[Any]]:
        """Inputs that lead to the same plans as the last run's, or as those of these shapes."""
        if unknown := [name for name in shapes if name not in self._input_names]:
            expected = [port.name for port in self.inputs]
            raise InputError(f"there is no input {unknown[0]!r}: the model takes {expected}")
        last = [Outline(*fields) for fields in self._last_inputs[: len(self.inputs)]]
        return [
            outline.with_shape(shapes.get(port.name, outline.shape)).stand_in()
            for port, outline in zip(
                self.inputs, last or map(Outline.declared_by, self.inputs), strict=True
            )
        ]

    def _require_open(self) -> None:
        if not self._destroy.alive:
            raise Error("the network is closed") from None


class Stream(Network):
    """From Network.stream(). It runs without the tied inputs and outputs, for one thread at a time.

    A state has the name of its input.
    """

    def __init__(
        self, settings: Settings, handle: c_void_p, borrowed: object, states: States
    ) -> None:
        super().__init__(settings, handle, borrowed)
        self._states = states

    @property
    def states(self) -> tuple[Port, ...]:
        return self._states.ports

    def reset(self) -> None:
        """Gives all states their initial values again."""
        self._require_open()
        _abi.check(library.wrenlite_reset_states(self._handle))

    def read(self, name: str) -> NDArray[Any]:
        """A copy of a state."""
        self._require_open()
        return self._states.read(self._handle, name)

    def write(self, name: str, value: ArrayLike) -> None:
        """Replaces a state with a copy of `value`."""
        self._require_open()
        self._states.write(self._handle, name, value)

    def clone(self) -> "Stream":
        """Another stream, which goes on from the same states."""
        return Stream(self._settings, *self._cloned(), self._states)


def load(
    model: Model,
    *,
    threads: int = 1,
    device: str = "cpu",
    precision: Precision = "float32",
    optimize: bool = True,
    check_shapes: bool = True,
    timeout: float | None = None,
    memory_limit: int | None = None,
    copy: bool = True,
    data_folder: str | os.PathLike[str] | None = None,
) -> Network:
    """Opens an ONNX, .mge or .wren model, from a path or from its bytes.

    Args:
        threads: How many share the work of a run, the caller's included. 0 is one for each core.
        device: "cpu", "cuda" or "cuda:N".
        precision: What the operands of convolutions and matrix products may be rounded to.
        optimize: False runs the graph as it is stored, without folding or fusion.
        check_shapes: False tries inputs whose shapes are not the ones that the model declares.
        timeout: The seconds that the load, and each run, may take.
        memory_limit: The bytes that the network may allocate.
        copy: False uses a .wren model where it lies, by mapping the file or borrowing the bytes,
            and skips its checksum. It must then stay unchanged while the network or a clone lives.
        data_folder: Where the external data lies of an ONNX model that is given as bytes.
    """
    settings = Settings(threads, device, precision, optimize, check_shapes, timeout, memory_limit)
    return Network(settings, *open_model(model, settings, copy, data_folder))


def _unpickle(model: bytes, settings: Settings) -> Network:
    return Network(settings, *open_model(model, settings, copy=True))


def open_model(
    model: Model, settings: Settings, copy: bool, data_folder: str | os.PathLike[str] | None = None
) -> tuple[c_void_p, object]:
    """Returns a WrenliteModel, and the memory that it borrows."""
    struct, handle = settings.to_c(), c_void_p()
    struct.in_place = not copy
    if isinstance(model, str | os.PathLike):
        call_watched(struct, library.wrenlite_open, _abi.encode_path(model), struct, handle)
        return handle, None
    # While this array lives, its source cannot be freed, resized or closed.
    memory = np.frombuffer(model, np.uint8)
    folder = None if data_folder is None else _abi.encode_path(data_folder)
    call_watched(
        struct,
        library.wrenlite_open_memory_in,
        memory.ctypes.data,
        memory.size,
        folder,
        struct,
        handle,
    )
    return handle, None if copy else memory


def _read_declarations(handle: c_void_p) -> _Declared:
    def ports(get_ports: Any, get_labels: Any = None) -> tuple[Port, ...]:
        found = map(port_from, _abi.list_of(get_ports, handle, _abi.WrenlitePort))
        if get_labels is None:
            return tuple(found)
        return tuple(with_labels(port, get_labels, handle, i) for i, port in enumerate(found))

    inputs = ports(library.wrenlite_get_inputs, library.wrenlite_get_input_labels)
    outputs = ports(library.wrenlite_get_outputs, library.wrenlite_get_output_labels)
    optional_inputs = ports(library.wrenlite_get_optional_inputs)
    metadata = {
        _abi.decode(entry.key): _abi.decode(ctypes.string_at(entry.text, entry.text_size))
        for entry in _abi.list_of(library.wrenlite_get_metadata, handle, _abi.WrenliteMetadata)
    }
    return _Declared(inputs, outputs, optional_inputs, metadata)
