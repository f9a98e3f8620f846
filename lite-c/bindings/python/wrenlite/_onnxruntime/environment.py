"""ONNX Runtime's settings for the whole process. All but the seed are hints."""

import enum
from dataclasses import dataclass

from .. import _abi

# The release whose interface this follows. The metadata in _site says the same.
_VERSION = "1.32.0"


def get_version_string() -> str:
    return _VERSION


def get_build_info() -> str:
    return f"Wrenlite, standing in for ONNX Runtime {_VERSION}"


def set_seed(seed: int) -> None:
    """Makes random operators repeatable. Their numbers are not ONNX Runtime's."""
    _abi.check(_abi.library.wrenlite_set_seed(seed))


def disable_telemetry_events() -> None:
    """Wrenlite reports nothing."""


def enable_telemetry_events() -> None:
    """Wrenlite reports nothing."""


def set_default_logger_severity(severity: int) -> None:
    """Wrenlite logs nothing by default."""


def set_default_logger_verbosity(verbosity: int) -> None:
    """Wrenlite logs nothing by default."""


def preload_dlls(
    cuda: bool = True, cudnn: bool = True, msvc: bool = True, directory: str | None = None
) -> None:
    """The CUDA module finds its own libraries."""


def set_global_thread_pool_sizes(
    intra_op_num_threads: int = 0, inter_op_num_threads: int = 0
) -> None:
    """Each session has threads of its own."""


class OrtAllocatorType(enum.IntEnum):
    INVALID = -1
    ORT_DEVICE_ALLOCATOR = 0
    ORT_ARENA_ALLOCATOR = 1


class OrtMemType(enum.IntEnum):
    CPU_INPUT = -2
    CPU_OUTPUT = -1
    CPU = -1
    DEFAULT = 0


@dataclass
class OrtMemoryInfo:
    name: str
    allocator_type: OrtAllocatorType
    device_id: int
    mem_type: OrtMemType


class OrtArenaCfg:
    def __init__(self, *settings: object) -> None:
        """Wrenlite plans its arenas exactly."""


def create_and_register_allocator(memory: OrtMemoryInfo, arena: OrtArenaCfg | None) -> None:
    """Each session has arenas of its own."""
