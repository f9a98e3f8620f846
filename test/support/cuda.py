"""Puts networks on a GPU: a real one if there is any, and otherwise test/cuda/simulator."""

import ctypes
import functools
import os
from ctypes import POINTER, c_int64, c_size_t

import pytest
from support.abi import BUILD, get

CUDA = 1
MODULE = BUILD / "lib" / "libwrenlite_cuda.so"
SIMULATOR = BUILD / "lib" / "libsimulated_cuda.so"


def gpu_count():
    return get("get_device_count", c_size_t, CUDA)


@functools.cache
def has_real_gpu():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("WRENLITE_CUDA_MODULE", raising=False)
        return gpu_count() > 0


def need_module(path):
    if not path.exists():
        reason = "the CUDA module was not built: it needs nvcc, cuBLASLt and cuDNN"
        if os.environ.get("WRENLITE_REQUIRE_CUDA") == "1":
            pytest.fail(reason)
        pytest.skip(reason)
    return str(path)


def use_gpu(monkeypatch, *, simulated=False):
    """From now on, a Network is on a GPU unless it is given a device type."""
    if simulated or not has_real_gpu():
        monkeypatch.setenv("WRENLITE_CUDA_MODULE", need_module(SIMULATOR))
    monkeypatch.setenv("WRENLITE_TEST_DEVICE", "cuda")


class Simulator:
    """The simulator's settings and counters. A function's name gives the number of its calls."""

    def __init__(self):
        self.module = ctypes.CDLL(need_module(SIMULATOR))
        self.find = self.module.simulated_cuda_variable
        self.find.restype = POINTER(c_int64)
        self.originals = {}

    def __getitem__(self, name):
        return self.find(name.encode())[0]

    def __setitem__(self, name, value):
        self.originals.setdefault(name, self[name])
        self.find(name.encode())[0] = value

    def restore(self):
        for name, value in self.originals.items():
            self[name] = value
