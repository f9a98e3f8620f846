"""Writes .mge files by hand, for what the real MegEngine's Python API cannot dump."""

import ctypes
import ctypes.util
import json
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from support.abi import ROOT

TYPE_CODES = {"float32": "Float32", "int32": "Int32", "uint8": "Uint8", "bool": "Bool"}


def type_id(name):
    xxh64 = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH64
    xxh64.restype = ctypes.c_uint64
    xxh64.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
    return xxh64(name.encode(), len(name), 20160701)


def flatbuffer(table, identifier, content):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        root = f'root_type wrenlite.formats.mge.fb.{table}; file_identifier "{identifier}";'
        (folder / "root.fbs").write_text(f'include "mge_graph.fbs"; {root}')
        (folder / "graph.json").write_text(json.dumps(content))
        options = ["--binary", "--size-prefixed", "-I", ROOT / "src/formats/mge"]
        subprocess.run(["flatc", *options, "root.fbs", "graph.json"], cwd=folder, check=True)
        return (folder / "graph.bin").read_bytes()


class Graph:
    """Operators are added in order, and each returns the number of its first output."""

    def __init__(self):
        self.operators = []
        self.variables = 0

    def add(self, name, inputs=(), param=None, outputs=1, **fields):
        """`name` has no version suffix, and `param` is a table's name and its fields."""
        operator = {"type_id": type_id(name), "inputs": list(inputs), **fields}
        if param:
            operator["param_type"], operator["param"] = param
        first, self.variables = self.variables, self.variables + outputs
        self.operators.append({**operator, "outputs": list(range(first, self.variables))})
        return first

    def input(self, name, like):
        return self.add("Host2DeviceCopy", tensors=[{"name": name, **self._describe(like)}])

    def constant(self, value, stored=None):
        """`stored` replaces the value's bytes."""
        data = list(value.tobytes() if stored is None else stored)
        return self.add("ImmutableTensor", tensors=[{**self._describe(value), "data": data}])

    @staticmethod
    def _describe(array):
        return {"shape": array.shape, "type": {"code": TYPE_CODES[np.asarray(array).dtype.name]}}

    def v2(self, *outputs, **fields):
        listed = [{"variable": number, "original_id": 100 + number} for number in outputs]
        return flatbuffer(
            "GraphV2", "mgv2", {"operators": self.operators, "outputs": listed, **fields}
        )

    def v1(self, *outputs, **fields):
        """With the old magic, and without saying how many outputs each operator has."""
        operators = json.loads(json.dumps(self.operators))
        values = b""
        for operator in operators:
            del operator["outputs"]
            for tensor in operator.get("tensors", []):
                data = bytes(tensor.pop("data", []))
                tensor["size"] = len(data)
                values += data
        listed = [{"variable": number, "original_id": 0} for number in outputs]
        graph = flatbuffer("GraphV1", "mgb1", {"operators": operators, "outputs": listed, **fields})
        return b"MGBS" + struct.pack("<IQ", 0, len(values)) + values + graph
