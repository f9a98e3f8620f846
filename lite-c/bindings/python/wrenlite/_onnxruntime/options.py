"""An option that would change results or write a file is honoured or refused. Hints are accepted,
and a name that ONNX Runtime does not have is an error."""

import enum
from collections.abc import Mapping
from ctypes import c_int
from dataclasses import dataclass, field
from typing import Any, NoReturn

from .. import _abi
from .._errors import UnsupportedError
from . import errors

DATA_FOLDER_KEY = "session.model_external_initializers_file_folder_path"
_RUN_HINTS = (
    "disable_synchronize_execution_providers",
    "gpu_graph_id",
    "memory.enable_memory_arena_shrinkage",
)
_PREFIXES_OF_RUN_HINTS = ("ep.", "qnn.")


class GraphOptimizationLevel(enum.IntEnum):
    """Any level but the first applies all of Wrenlite's optimisations."""

    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


def refuse(what: str, advice: str) -> NoReturn:
    raise errors.NotImplemented(f"Wrenlite does not support {what}: {advice}")


def _entry(entries: Mapping[str, str], key: str) -> str:
    if key not in entries:
        raise RuntimeError(f"there is no config entry {key!r}")
    return entries[key]


@dataclass(slots=True, eq=False)
class SessionOptions:
    intra_op_num_threads: int = 0
    """0 or less is one for each core."""
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL

    # A session refuses these.
    enable_profiling: bool = False
    optimized_model_filepath: str = ""

    # Hints. Results never vary from run to run.
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    inter_op_num_threads: int = 0
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    profile_file_prefix: str = "onnxruntime_profile_"
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True

    _entries: dict[str, str] = field(default_factory=dict, init=False)
    _extents: dict[str, int] = field(default_factory=dict, init=False)
    _providers: list[tuple[str, Mapping[str, Any]]] = field(default_factory=list, init=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        if _abi.library.wrenlite_check_onnxruntime_config(key.encode(), value.encode()) != 0:
            error = _abi.last_error()
            is_known = isinstance(error, UnsupportedError)
            raise (errors.NotImplemented if is_known else errors.InvalidArgument)(*error.args)
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        return _entry(self._entries, key)

    def add_free_dimension_override_by_name(self, name: str, extent: int) -> None:
        """The session reports it. A plan is made for the shapes that are fed in any case."""
        self._extents[name] = extent

    def add_free_dimension_override_by_denotation(self, denotation: str, extent: int) -> None:
        """A hint: a plan is made for the shapes that are fed."""

    def add_provider(self, name: str, options: Mapping[str, Any]) -> None:
        self._providers.append((name, options))

    def has_providers(self) -> bool:
        return bool(self._providers)

    def add_initializer(self, *arguments: object) -> NoReturn:
        refuse("replacing an initializer", "list it among the graph's inputs, and feed it")

    def add_external_initializers(self, *arguments: object) -> NoReturn:
        refuse("external data in memory", f"name its folder with the entry {DATA_FOLDER_KEY}")

    add_external_initializers_from_files_in_memory = add_external_initializers

    def register_custom_ops_library(self, path: str) -> NoReturn:
        refuse("ONNX Runtime's operator libraries", "use wrenlite.register_operator()")


def require_no_files(options: SessionOptions) -> None:
    if options.optimized_model_filepath:
        refuse("optimized_model_filepath", "session.network.save() writes a .wren file instead")
    if options.enable_profiling:
        refuse("enable_profiling", "session.network.profile_to() writes a profile instead")


@dataclass(slots=True, eq=False)
class RunOptions:
    # Hints. A run never computes more than its outputs need.
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    only_execute_path_to_fetches: bool = False

    _entries: dict[str, str] = field(default_factory=dict, init=False)
    _stop: c_int = field(default_factory=c_int, init=False)

    @property
    def terminate(self) -> bool:
        """While it is set, the runs that have these options fail, within a tenth of a second."""
        return bool(self._stop.value)

    @terminate.setter
    def terminate(self, value: bool) -> None:
        self._stop.value = bool(value)

    def add_run_config_entry(self, key: str, value: str) -> None:
        if key not in _RUN_HINTS and not key.startswith(_PREFIXES_OF_RUN_HINTS):
            raise errors.InvalidArgument(f"there is no run config entry {key!r}")
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        return _entry(self._entries, key)

    def add_active_adapter(self, adapter: object) -> NoReturn:
        refuse("LoRA adapters", "feed the adapter's weights as inputs")
