"""Runs models through the C ABI: `Network(path_or_bytes).run({"x": array})`."""

import ctypes
import os
from ctypes import byref, c_char_p, c_size_t, c_void_p

import ml_dtypes
import numpy as np
from support import abi, seeds
from support.abi import LiteError, call, get

__all__ = ["LiteError", "Network", "Tensor", "layout_of", "run"]

DTYPES = {
    code: np.dtype(dtype)
    for code, dtype in {
        0: "float32",
        1: "float16",
        2: "int32",
        3: "int16",
        4: "int8",
        5: "uint8",
        7: "uint16",
        8: "int64",
        64: "bool",
        65: "float64",
        66: "uint64",
        67: ml_dtypes.bfloat16,
        68: "uint32",
    }.items()
}
CODES = {dtype: code for code, dtype in DTYPES.items()}


def layout_of(shape, dtype=np.float32):
    return abi.Layout((c_size_t * 7)(*shape), len(shape), CODES[np.dtype(dtype)])


class Tensor:
    """A tensor handle, which it destroys."""

    def __init__(self, handle):
        self.handle = handle

    def __del__(self):
        call("destroy_tensor", self.handle)

    @classmethod
    def make(cls, shape=(), dtype=np.float32, *, device_type=0, device_id=0, pinned=0):
        description = abi.TensorDesc(pinned, layout_of(shape, dtype), device_type, device_id)
        return cls(get("make_tensor", c_void_p, description))

    @classmethod
    def of(cls, array):
        tensor = cls.make()
        tensor.write(array)
        return tensor

    @property
    def shape(self):
        layout = get("get_tensor_layout", abi.Layout, self.handle)
        return tuple(layout.shapes[: layout.ndim])

    @property
    def dtype(self):
        return DTYPES[get("get_tensor_layout", abi.Layout, self.handle).data_type]

    @property
    def address(self):
        return get("get_tensor_memory", c_void_p, self.handle)

    def write(self, array):
        """Takes the array's layout and a copy of its elements. A scalar becomes shape (1,)."""
        array = np.ascontiguousarray(array)
        call("set_tensor_layout", self.handle, layout_of(array.shape, array.dtype))
        ctypes.memmove(self.address, array.ctypes.data, array.nbytes)

    def borrow(self, array):
        call("reset_tensor", self.handle, layout_of(array.shape, array.dtype), array.ctypes.data)

    def read(self):
        array = np.empty(self.shape, self.dtype)
        target = Tensor.make()
        target.borrow(array)
        call("tensor_copy", target.handle, self.handle)
        return array


class Network:
    """A network, loaded with `model` (a path or bytes) unless that is None.

    `inputs` and `outputs` are lists of abi.Port, and other keywords are fields of LiteConfig.
    With WRENLITE_TEST_DEVICE=cuda, it is on a GPU by default.
    """

    handle = None

    def __init__(self, model=None, *, threads=1, optimize=True, inputs=(), outputs=(), **fields):
        config = abi.Config.from_buffer_copy(abi.library().default_config().contents)
        config.options.graph_opt_level = 2 if optimize else 0
        config.device_type = os.environ.get("WRENLITE_TEST_DEVICE") == "cuda"
        for name, value in fields.items():
            getattr(config, name)
            setattr(config, name, value.encode() if isinstance(value, str) else value)
        arrays = [(abi.Port * len(ports))(*ports) for ports in (inputs, outputs)]
        handle = c_void_p()
        call("make_network", byref(handle), config, abi.NetworkIO(*arrays, *map(len, arrays)))
        self.handle = handle.value
        self.call("set_cpu_threads_number", threads)
        if model is not None:
            self.load(model)

    def __del__(self):
        self.destroy()

    def destroy(self):
        if self.handle:
            self.call("destroy_network")

    def call(self, name, *arguments):
        call(name, self.handle, *arguments)

    def load(self, model):
        if isinstance(model, bytes):
            self.call("load_model_from_mem", model, len(model))
        else:
            self.call("load_model_from_path", model)
        seeds.offer(model)

    def load_mapped(self, path):
        self._call_ours("load_mapped", os.fsencode(path))
        return self

    def load_borrowed(self, array):
        self._call_ours("load_borrowed", c_void_p(array.ctypes.data), c_size_t(array.nbytes))
        return self

    def save_prepacked(self, path, instruction_sets):
        self._call_ours("save_prepacked", os.fsencode(path), instruction_sets.encode())

    def _call_ours(self, name, *arguments):
        if getattr(abi.library(), f"wrenlite_{name}")(c_void_p(self.handle), *arguments) != 0:
            raise LiteError(abi.library().LITE_get_last_error().decode())

    def _names(self, function):
        count = c_size_t()
        self.call(function, byref(count), None)
        names = (c_char_p * count.value)()
        self.call(function, None, names)
        return [name.decode() for name in names]

    @property
    def input_names(self):
        return self._names("get_all_input_name")

    @property
    def output_names(self):
        return self._names("get_all_output_name")

    def input(self, name):
        return Tensor(get("get_io_tensor", c_void_p, self.handle, name, abi.INPUT))

    def output(self, name):
        return Tensor(get("get_io_tensor", c_void_p, self.handle, name, abi.OUTPUT))

    def run(self, inputs):
        """The outputs in the model's order, as new arrays. A scalar has shape (1,)."""
        for name, array in inputs.items():
            self.input(name).write(array)
        self.call("forward")
        self.call("wait")
        return [self.output(name).read() for name in self.output_names]


def run(model, inputs, **settings):
    return Network(model, **settings).run(inputs)
