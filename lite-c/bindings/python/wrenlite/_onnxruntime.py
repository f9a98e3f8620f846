"""The names that programs written for ONNX Runtime use, on top of Network."""

import enum
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._errors import UnsupportedError
from ._network import Model, load
from ._ports import Port

_CPU = "CPUExecutionProvider"
_CUDA = "CUDAExecutionProvider"
# Where ONNX's name for a type is not numpy's.
_TYPE_NAMES = {"float32": "float", "float64": "double"}

ProviderOptions = Mapping[str, Any]
Provider = str | tuple[str, ProviderOptions]


class GraphOptimizationLevel(enum.IntEnum):
    """Any level but the first applies all of Wrenlite's optimisations."""

    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


@dataclass
class SessionOptions:
    """The options that have a meaning here. Others can be set, and have no effect."""

    intra_op_num_threads: int = 0
    """0 is one for each core."""
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL


@dataclass
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]


@dataclass
class ModelMetadata:
    custom_metadata_map: dict[str, str]


class InferenceSession:
    """Stands in for onnxruntime.InferenceSession, and also takes that package's SessionOptions."""

    def __init__(
        self,
        path_or_bytes: Model,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[ProviderOptions] | None = None,
    ) -> None:
        options = sess_options or SessionOptions()
        self._provider, device_options = _choose_provider(providers or [_CPU], provider_options)
        is_cuda = self._provider == _CUDA
        self.network = load(
            path_or_bytes,
            threads=options.intra_op_num_threads,
            device=f"cuda:{device_options.get('device_id', 0)}" if is_cuda else "cpu",
            optimize=int(options.graph_optimization_level) != 0,
        )
        self._output_names = [port.name for port in self.network.outputs]

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: object = None,
    ) -> list[NDArray[Any]]:
        """The named outputs, or all of them. `run_options` has no effect."""
        results = self.network.run(input_feed, outputs=output_names or None)
        return [results[name] for name in output_names or self._output_names]

    def get_inputs(self) -> list[NodeArg]:
        return [_node_arg(port) for port in self.network.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [_node_arg(port) for port in self.network.outputs]

    def get_modelmeta(self) -> ModelMetadata:
        return ModelMetadata(dict(self.network.metadata))

    def get_providers(self) -> list[str]:
        return [_CUDA, _CPU] if self._provider == _CUDA else [_CPU]


def get_available_providers() -> list[str]:
    return [_CUDA, _CPU] if _abi.device_count("cuda") > 0 else [_CPU]


def get_device() -> str:
    return "GPU" if _CUDA in get_available_providers() else "CPU"


def _node_arg(port: Port) -> NodeArg:
    name = "undefined" if port.dtype is None else port.dtype.name
    return NodeArg(port.name, f"tensor({_TYPE_NAMES.get(name, name)})", list(port.shape or ()))


def _choose_provider(
    providers: Sequence[Provider], options: Sequence[ProviderOptions] | None
) -> tuple[str, ProviderOptions]:
    """The first that is available, and its options."""
    passed_over: list[str] = []
    for provider, given in zip(providers, options or [{}] * len(providers), strict=True):
        name, own_options = (provider, given) if isinstance(provider, str) else provider
        if name == _CPU or name in get_available_providers():
            if passed_over:
                warnings.warn(f"using {name}, as {passed_over} are not available", stacklevel=3)
            return name, own_options
        passed_over.append(name)
    raise UnsupportedError(f"none of {passed_over} is available, only {get_available_providers()}")
