import ctypes
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from ctypes import c_size_t, c_void_p
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._abi import library
from ._arrays import InputSlot, Outline, adopt, outline_of
from ._errors import Error, InputError
from ._ports import Port, port_from
from ._settings import Precision, Settings, set_timeout
from ._signals import SignalWatch

Model = str | os.PathLike[str] | bytes | bytearray | memoryview


class _Declared(NamedTuple):
    """What a model says about itself."""

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    metadata: dict[str, str]


class Network:
    """A loaded model, from load(). Threads may share it, and then take turns to run."""

    def __init__(
        self, settings: Settings, load_into: Callable[[c_void_p], int], borrowed: object = None
    ) -> None:
        self._settings = settings
        # The memory that the weights may lie in.
        self._borrowed = borrowed
        self._lock = threading.Lock()
        self._handle = handle = settings.make_network()
        self._destroy = weakref.finalize(self, library.LITE_destroy_network, handle)
        # Other exit handlers, and daemon threads, may still want to run.
        self._destroy.atexit = False
        settings.apply(handle)
        self._signals = SignalWatch(handle)
        self._signals.before_call()
        if load_into(handle) != 0:
            raise self._signals.failure()
        self._declared = _read_declarations(handle)

        inputs = (_abi.WrenliteArray * len(self.inputs))()
        outputs = (_abi.WrenliteArray * len(self.outputs))()
        self._arguments = (handle, inputs, c_size_t(len(inputs)), outputs, c_size_t(len(outputs)))
        self._input_names = {port.name for port in self.inputs}
        self._input_slots = [
            (port.name, InputSlot(port, struct, settings.check_shapes))
            for port, struct in zip(self.inputs, inputs, strict=True)
        ]
        self._output_slots = list(zip((port.name for port in self.outputs), outputs, strict=True))
        self._last_inputs: list[Any] = []

    @property
    def inputs(self) -> tuple[Port, ...]:
        return self._declared.inputs

    @property
    def outputs(self) -> tuple[Port, ...]:
        return self._declared.outputs

    @property
    def metadata(self) -> Mapping[str, str]:
        """The texts that the author of an ONNX model stored in it, such as labels."""
        return MappingProxyType(self._declared.metadata)

    def run(
        self, inputs: Mapping[str, ArrayLike], *, timeout: float | None = None
    ) -> dict[str, NDArray[Any]]:
        """Returns a new array for each output, in the model's order.

        Contiguous inputs are read in place, without the GIL. `timeout` replaces load()'s for this
        run, and does not count the wait for other threads' runs.
        """
        if not hasattr(inputs, "keys") or inputs.keys() != self._input_names:
            self._refuse_names(inputs)
        with self._lock:
            self._require_open()
            lent = [slot.lend(inputs[name]) for name, slot in self._input_slots]
            self._signals.before_call()
            try:
                if timeout is not None:
                    set_timeout(self._handle, timeout)
                if library.wrenlite_run(*self._arguments) != 0:
                    raise self._signals.failure()
                self._last_inputs = list(map(outline_of, lent))
                del lent
                return {name: adopt(struct) for name, struct in self._output_slots}
            finally:
                if timeout is not None:
                    set_timeout(self._handle, self._settings.timeout)

    def cancel(self) -> None:
        """Makes another thread's run, if one is in progress, raise CancelledError."""
        # It fails only if the network is closed, and then nothing runs.
        library.wrenlite_cancel(self._handle)

    def clone(self) -> "Network":
        """A network on the same copy of the weights, which can run at the same time as this one."""
        with self._lock:
            self._require_open()
            return Network(
                self._settings,
                lambda handle: library.LITE_shared_weight_with_network(handle, self._handle),
                self._borrowed,
            )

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
            self._call(library.LITE_dump_layout_transform_model, _abi.encode_path(path))
            return
        inputs = (_abi.WrenliteArray * len(self.inputs))()
        lent = [
            InputSlot(port, struct, self._settings.check_shapes).lend(array)
            for port, struct, array in zip(
                self.inputs, inputs, self._stand_ins(shapes or {}), strict=True
            )
        ]
        arguments = _abi.encode_path(path), prepack.encode(), inputs, len(inputs)
        try:
            self._call(library.wrenlite_save_prepacked_for, *arguments)
        except Error as error:
            if type(error) is not Error or self._last_inputs:
                raise
            tried = {port.name: array.shape for port, array in zip(self.inputs, lent, strict=True)}
            advice = f"packing ran on zeros of {tried}: give shapes, or run the network first"
            raise Error(f"{error} ({advice})") from None

    def profile_to(self, path: str | os.PathLike[str]) -> None:
        """Makes each later run write the time of each of its steps to this JSON file."""
        self._call(library.LITE_enable_profile_performance, _abi.encode_path(path))

    def close(self) -> None:
        """Frees the network now, and not when it is collected. Its results stay valid."""
        with self._lock:
            self._destroy()
            self._borrowed = None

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

    def _call(self, function: Any, *arguments: object) -> None:
        with self._lock:
            self._require_open()
            self._signals.before_call()
            if function(self._handle, *arguments) != 0:
                raise self._signals.failure()

    def _stand_ins(self, shapes: Mapping[str, Sequence[int]]) -> list[NDArray[Any]]:
        """Inputs that lead to the same plans as the last run's, or as those of these shapes."""
        if unknown := [name for name in shapes if name not in self._input_names]:
            expected = [port.name for port in self.inputs]
            raise InputError(f"there is no input {unknown[0]!r}: the model takes {expected}")
        last = [Outline(*fields) for fields in self._last_inputs]
        return [
            outline.with_shape(shapes.get(port.name, outline.shape)).stand_in()
            for port, outline in zip(
                self.inputs, last or map(Outline.declared_by, self.inputs), strict=True
            )
        ]

    def _require_open(self) -> None:
        if not self._destroy.alive:
            raise Error("the network is closed")

    def _refuse_names(self, inputs: object) -> NoReturn:
        expected = [port.name for port in self.inputs]
        if not isinstance(inputs, Mapping):
            kind = type(inputs).__name__
            raise InputError(f"the inputs must be a dict with the keys {expected}, not {kind}")
        faults = [f"there is no input {name!r}" for name in inputs if name not in expected]
        faults += [f"input {name!r} is missing" for name in expected if name not in inputs]
        raise InputError(f"{', and '.join(faults)}: the model takes {expected}")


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
    """
    settings = Settings(threads, device, precision, optimize, check_shapes, timeout, memory_limit)
    return _open(model, settings, copy)


def _unpickle(model: bytes, settings: Settings) -> Network:
    return _open(model, settings, copy=True)


def _open(model: Model, settings: Settings, copy: bool) -> Network:
    if isinstance(model, str | os.PathLike):
        from_path = library.LITE_load_model_from_path if copy else library.wrenlite_load_mapped
        path = _abi.encode_path(model)
        return Network(settings, lambda handle: from_path(handle, path))
    from_memory = library.LITE_load_model_from_mem if copy else library.wrenlite_load_borrowed
    # While this array lives, its source cannot be freed, resized or closed.
    memory = np.frombuffer(model, np.uint8)
    return Network(
        settings,
        lambda handle: from_memory(handle, memory.ctypes.data, memory.size),
        None if copy else memory,
    )


def _read_declarations(handle: c_void_p) -> _Declared:
    inputs, outputs = (
        tuple(map(port_from, _abi.list_of(function, handle, _abi.WrenlitePort)))
        for function in (library.wrenlite_get_inputs, library.wrenlite_get_outputs)
    )
    metadata = {
        _abi.decode(entry.key): _abi.decode(ctypes.string_at(entry.text, entry.text_size))
        for entry in _abi.list_of(library.wrenlite_get_metadata, handle, _abi.WrenliteMetadata)
    }
    return _Declared(inputs, outputs, metadata)
