"""How a network is set up before its model is loaded."""

import re
from ctypes import c_void_p
from dataclasses import dataclass
from typing import Literal

from . import _abi
from ._abi import check, library

Precision = Literal["float32", "bfloat16", "tf32", "float16"]


@dataclass(frozen=True)
class Settings:
    """The keywords of load()."""

    threads: int
    device: str
    precision: Precision
    optimize: bool
    check_shapes: bool
    timeout: float | None
    memory_limit: int | None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"cpu|cuda(:[0-9]{1,9})?", self.device):
            raise ValueError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {self.device!r}")
        if self.precision not in _abi.PRECISIONS:
            choices = ", ".join(_abi.PRECISIONS)
            raise ValueError(f"precision must be one of {choices}, not {self.precision!r}")
        if not 0 <= self.threads < 2**31:
            raise ValueError(f"threads must be a count, or 0 for all cores, not {self.threads}")
        if self.memory_limit is not None and not 0 < self.memory_limit < 2**63:
            raise ValueError(f"memory_limit must be a number of bytes, not {self.memory_limit}")

    def make_network(self) -> c_void_p:
        device, _, index = self.device.partition(":")
        config = _abi.LiteConfig.from_buffer_copy(library.default_config().contents)
        config.device_type = _abi.DEVICE_TYPES[device]
        if index:
            config.device_id = int(index)
        if not self.optimize:
            config.options.graph_opt_level = 0
        network = c_void_p()
        check(library.LITE_make_network_config(network, config))
        return network

    def apply(self, network: c_void_p) -> None:
        threads = self.threads or _abi.device_count("cpu")
        check(library.LITE_set_cpu_threads_number(network, threads))
        check(library.wrenlite_set_precision(network, _abi.PRECISIONS[self.precision]))
        check(library.wrenlite_set_memory_limit(network, self.memory_limit or 0))
        set_timeout(network, self.timeout)


def set_timeout(network: c_void_p, seconds: float | None) -> None:
    # To the library 0 means none, but a caller whose time has run out does not mean that.
    if seconds is not None and not seconds > 0:
        raise ValueError(f"timeout must be a positive number of seconds or None, not {seconds}")
    check(library.wrenlite_set_timeout(network, seconds or 0))
