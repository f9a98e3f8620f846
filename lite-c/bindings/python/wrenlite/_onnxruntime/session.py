"""InferenceSession, on top of Network."""

import os
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from ctypes import c_int
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from .. import _abi
from .._errors import Error
from .._network import Model, Network, load
from . import errors
from . import providers as execution_providers
from .options import DATA_FOLDER_KEY, RunOptions, SessionOptions, require_no_files
from .providers import Provider, ProviderOptions
from .signature import NodeArg, Signature
from .values import IOBinding, OrtValue

_HINT_KEYWORDS = {"disabled_optimizers", "enable_fallback", "read_config_from_model"}


@dataclass
class ModelMetadata:
    custom_metadata_map: dict[str, str]
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int


class InferenceSession:
    """Stands in for onnxruntime.InferenceSession, and also takes that package's SessionOptions.

    Applications read `_model_path` and `_model_bytes`, so those are as in ONNX Runtime.
    """

    def __init__(
        self,
        path_or_bytes: Model,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[ProviderOptions] | None = None,
        **kwargs: object,
    ) -> None:
        # ONNX Runtime ignores these, so working programs have them.
        if unknown := kwargs.keys() - _HINT_KEYWORDS:
            warnings.warn(f"InferenceSession ignores the keywords {sorted(unknown)}", stacklevel=2)
        is_path = isinstance(path_or_bytes, str | os.PathLike)
        self._model_path: Any = os.fspath(path_or_bytes) if is_path else None  # type: ignore[arg-type]
        self._model_bytes: Any = None if is_path else path_or_bytes
        self._sess_options = _copy_of(sess_options or SessionOptions())
        require_no_files(self._sess_options)
        listed = providers or self._sess_options._providers or None
        self._load(execution_providers.choose(listed, provider_options))

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """The named outputs, or all of them. Only what they need is computed."""
        if run_options is not None or self._signature.converts:
            return self._run(output_names, input_feed, run_options)
        try:
            results = self.network.run(input_feed, outputs=output_names or None)
        except Error as error:
            raise errors.translated(error) from error.__cause__
        # Before Python 3.12, loops are faster than comprehensions.
        listed = []
        for name in output_names or self._signature.output_names:
            listed.append(results[name])
        return listed

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        feed = {name: value._value for name, value in input_dict_ort_values.items()}
        names = output_names or self._signature.output_names
        return self._as_values(names, self._run(names, feed, run_options))

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        if iobinding._session is not self:
            raise ValueError("the IOBinding belongs to another session")
        names = list(iobinding._outputs)
        if not names:
            raise errors.InvalidArgument("no output is bound")
        into = {name: array for name, array in iobinding._outputs.items() if array is not None}
        results = self._run(names, iobinding._inputs, run_options, into)
        iobinding._results = dict(zip(names, self._as_values(names, results), strict=True))

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Any], Any, str], object],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Calls callback(results, user_data, error message or "") on another thread."""
        feed = dict(input_feed)

        def work() -> None:
            try:
                results, message = self.run(output_names, feed, run_options), ""
            except Error as error:
                results, message = [], str(error)
            callback(results, user_data, message)

        threading.Thread(target=work).start()

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def get_inputs(self) -> list[NodeArg]:
        return list(self._signature.inputs)

    def get_outputs(self) -> list[NodeArg]:
        return list(self._signature.outputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        return list(self._signature.optional_inputs)

    def get_modelmeta(self) -> ModelMetadata:
        return self._model_meta

    def get_session_options(self) -> SessionOptions:
        return self._sess_options

    def get_providers(self) -> list[str]:
        return list(self._provider_options)

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return self._provider_options

    def set_providers(
        self,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[ProviderOptions] | None = None,
    ) -> None:
        chosen = execution_providers.choose(providers, provider_options)
        if chosen != self._provider_options:
            self._load(chosen)

    def disable_fallback(self) -> None:
        """A run that fails is never repeated on another provider."""

    def enable_fallback(self) -> None:
        """A run that fails is never repeated on another provider."""

    def end_profiling(self) -> str:
        """As in ONNX Runtime, a session that does not profile has no file to name."""
        return ""

    def _load(self, providers: dict[str, dict[str, str]]) -> None:
        options, path = self._sess_options, self._model_path
        try:
            self.network = load(
                self._model_bytes if path is None else path,
                threads=max(options.intra_op_num_threads, 0),
                device=execution_providers.device_of(providers),
                optimize=int(options.graph_optimization_level) != 0,
                data_folder=options._entries.get(DATA_FOLDER_KEY) or None,
            )
        except Error as error:
            if path is not None and not os.path.exists(path):
                raise errors.NoSuchFile(*error.args) from None
            raise errors.translated(error) from error.__cause__
        self._provider_options = providers
        self._signature = Signature(self.network, options._extents)
        self._model_meta = _metadata_of(self.network)

    def _run(
        self,
        names: Sequence[str] | None,
        feed: Mapping[str, Any],
        run_options: RunOptions | None,
        into: Mapping[str, NDArray[Any]] | None = None,
    ) -> list[Any]:
        signature = self._signature
        stop: c_int | None = None
        if run_options is not None:
            if run_options.terminate:
                raise errors.Terminated("cancelled, as the run options have terminate set")
            stop = getattr(run_options, "_stop", None)
        try:
            ports = signature.ports_of(names) if names else None
            results = self.network.run(
                signature.arrays_of(feed), outputs=ports, into=into, stop=stop
            )
        except Error as error:
            raise errors.translated(error) from error.__cause__
        return signature.values_of(names or signature.output_names, results)

    def _as_values(self, names: Sequence[str], results: list[Any]) -> list[OrtValue]:
        types = {output.name: output.type for output in self._signature.outputs}
        return [
            OrtValue(result, types[name] if isinstance(result, list) else None)
            for name, result in zip(names, results, strict=True)
        ]


def _copy_of(options: SessionOptions) -> SessionOptions:
    """ONNX Runtime's own class has the public fields only."""
    copy = SessionOptions()
    for name in SessionOptions.__dataclass_fields__:
        value = getattr(options, name, getattr(copy, name))
        setattr(copy, name, value.copy() if isinstance(value, dict | list) else value)
    return copy


def _metadata_of(network: Network) -> ModelMetadata:
    struct = _abi.WrenliteDescription()
    _abi.check(_abi.library.wrenlite_get_description(network._handle, struct))
    texts = {name: _abi.decode(getattr(struct, name)) for name, *_ in struct._fields_[:-1]}
    return ModelMetadata(dict(network.metadata), version=struct.version, **texts)
