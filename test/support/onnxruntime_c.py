"""ONNX Runtime's C API through ctypes, for our library and for the real one."""

import ctypes
import re
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import helper
from support.abi import BUILD, ROOT

OURS = BUILD / "lib/libonnxruntime.so"
# Each entry's kind, in the table's order.
KINDS = {
    name: kind
    for kind, name in re.findall(
        r"(?<!define )\b(OURS|DIRECT|MISSING|INERT)\((\w+)\)",
        (ROOT / "lite-c/onnxruntime/table.inc").read_text(),
    )
}
FAIL, INVALID_ARGUMENT, NO_SUCH_FILE, INVALID_PROTOBUF, NOT_IMPLEMENTED = 1, 2, 3, 7, 9
TENSOR, SEQUENCE, MAP = 1, 2, 3
STRING = 8


def real_library():
    """The one in the Python package."""
    return next((Path(onnxruntime.__file__).parent / "capi").glob("libonnxruntime.so*"))


class StatusError(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


def list_of(element, items):
    return (element * len(items))(*items)


def names_of(names):
    return list_of(c_char_p, [name.encode() for name in names])


class Api:
    """Its attributes are the entries. Integers travel as 64 bits, and strings as UTF-8."""

    def __init__(self, path, version=23):
        library = ctypes.CDLL(str(path))
        library.OrtGetApiBase.restype = POINTER(c_void_p)
        get_table, get_version = library.OrtGetApiBase()[:2]
        self.table = ctypes.CFUNCTYPE(POINTER(c_void_p), c_int)(get_table)(version)
        self.version = ctypes.CFUNCTYPE(c_char_p)(get_version)().decode()
        self._positions = {name: position for position, name in enumerate(KINDS)}
        self._arrays = []

    def raw(self, position, *arguments):
        def passed(argument):
            if isinstance(argument, str | Path):
                return str(argument).encode()
            return c_int64(argument) if isinstance(argument, int) else argument

        function = ctypes.CFUNCTYPE(c_void_p)(self.table[position])
        function.argtypes = None
        return function(*map(passed, arguments))

    def check(self, status):
        if status:
            code, message = self.GetErrorCode(status), self.GetErrorMessage(status)
            error = StatusError(c_int(code or 0).value, ctypes.string_at(message).decode())
            self.ReleaseStatus(status)
            raise error

    def __getattr__(self, name):
        def call(*arguments):
            result = self.raw(self._positions[name], *arguments)
            return self.check(result) if KINDS[name] in ("OURS", "MISSING") else result

        return call

    def get(self, name, *arguments, result=c_void_p):
        """Calls an entry whose last parameter points to its result."""
        place = result()
        getattr(self, name)(*arguments, byref(place))
        return place.value

    @property
    def allocator(self):
        return self.get("GetAllocatorWithDefaultOptions")

    def text(self, name, *arguments):
        return self.get(name, *arguments, self.allocator, result=c_char_p).decode()

    def session(self, model, options=None):
        env = self.get("CreateEnv", 4, "test")
        options = options or self.get("CreateSessionOptions")
        self.SetIntraOpNumThreads(options, 1)
        if isinstance(model, Path):
            return self.get("CreateSession", env, model, options)
        data = model if isinstance(model, bytes) else model.SerializeToString()
        return self.get("CreateSessionFromArray", env, data, len(data), options)

    def value(self, given):
        """A tensor on an array's memory, or of its strings; or a sequence, for a list."""
        if isinstance(given, list):
            items = list_of(c_void_p, [self.value(item) for item in given])
            return self.get("CreateValue", items, len(items), SEQUENCE)
        shape = list_of(c_int64, given.shape), given.ndim
        if given.dtype.kind == "U":
            value = self.get("CreateTensorAsOrtValue", self.allocator, *shape, STRING)
            self.FillStringTensor(value, names_of(given.ravel()), given.size)
            return value
        self._arrays.append(given)
        memory = self.get("CreateCpuMemoryInfo", 0, 0), given.ctypes.data, given.nbytes
        element = helper.np_dtype_to_tensor_dtype(given.dtype)
        return self.get("CreateTensorWithDataAsOrtValue", *memory, *shape, element)

    def tensor_type(self, info):
        rank = self.get("GetDimensionsCount", info, result=c_size_t)
        shape, names = (c_int64 * rank)(), (c_char_p * rank)()
        self.GetDimensions(info, shape, rank)
        self.GetSymbolicDimensions(info, names, rank)
        extents = [name.decode() or extent for name, extent in zip(names, shape, strict=True)]
        return self.get("GetTensorElementType", info, result=c_int), extents

    def describe(self, type_info):
        """(element type, shape) for a tensor, [item] for a sequence and {key: value} for a map."""
        kind = self.get("GetOnnxTypeFromTypeInfo", type_info, result=c_int)
        if kind == TENSOR:
            return self.tensor_type(self.get("CastTypeInfoToTensorInfo", type_info))
        if kind == SEQUENCE:
            sequence = self.get("CastTypeInfoToSequenceTypeInfo", type_info)
            return [self.describe(self.get("GetSequenceElementType", sequence))]
        pairs = self.get("CastTypeInfoToMapTypeInfo", type_info)
        key = self.get("GetMapKeyType", pairs, result=c_int)
        return {key: self.describe(self.get("GetMapValueType", pairs))}

    def ports(self, session, role):
        return {
            self.text(f"SessionGet{role}Name", session, index): self.describe(
                self.get(f"SessionGet{role}TypeInfo", session, index)
            )
            for index in range(self.get(f"SessionGet{role}Count", session, result=c_size_t))
        }

    def read(self, value):
        """An array, a list, or the (key, value) pairs of a map in their order."""
        kind = self.get("GetValueType", value, result=c_int)
        if kind != TENSOR:
            count = self.get("GetValueCount", value, result=c_size_t)
            parts = [
                self.read(self.get("GetValue", value, i, self.allocator)) for i in range(count)
            ]
            return (
                parts if kind == SEQUENCE else list(zip(*(p.tolist() for p in parts), strict=True))
            )
        element, shape = self.tensor_type(self.get("GetTensorTypeAndShape", value))
        if element == STRING:
            return np.reshape(
                [self.string(value, i) for i in range(np.prod(shape, dtype=int))], shape
            )
        data = self.get("GetTensorMutableData", value)
        size = self.get("GetTensorSizeInBytes", value, result=c_size_t)
        dtype = helper.tensor_dtype_to_np_dtype(element)
        return np.frombuffer(ctypes.string_at(data, size), dtype).reshape(shape)

    def string(self, value, index):
        size = self.get("GetStringTensorElementLength", value, index, result=c_size_t)
        text = ctypes.create_string_buffer(size + 1)
        self.GetStringTensorElement(value, size, index, text)
        return text.value.decode()

    def run(self, session, inputs, outputs, options=None):
        """`inputs` has arrays or handles by name. `outputs` has names, or handles by name."""
        given = [x if isinstance(x, int) else self.value(x) for x in inputs.values()]
        handles = outputs.values() if isinstance(outputs, dict) else [None] * len(outputs)
        results = list_of(c_void_p, list(handles))
        fed = names_of(inputs), list_of(c_void_p, given), len(given)
        self.Run(session, options, *fed, names_of(outputs), len(outputs), results)
        return [self.read(result) for result in results]
