"""Reads the node tests that ship with the onnx package."""

import functools
import os
import re
from pathlib import Path

import numpy as np
import onnx
from support.lite import DTYPES
from support.onnx_folder import read_tensors

FOLDER = Path(
    os.environ.get("WRENLITE_NODE_TESTS", Path(onnx.__file__).parent / "backend/test/data/node")
)
RANDOM = r"test_bernoulli.*|test_training_dropout(_default)?(_mask)?"


def fits_the_c_api(model):
    carried = {onnx.helper.np_dtype_to_tensor_dtype(dtype) for dtype in DTYPES.values()}
    ports = [*model.graph.input, *model.graph.output]
    return all(port.type.tensor_type.elem_type in carried for port in ports)


def has_sequences(model):
    """Whether some ports are sequences of floats or integers, and the rest are tensors."""
    types = [port.type for port in [*model.graph.input, *model.graph.output]]
    items = [t.sequence_type.elem_type if t.HasField("sequence_type") else t for t in types]
    return items != types and all(item.HasField("tensor_type") for item in items)


@functools.cache
def node_tests():
    """(name, model, inputs, stored outputs) of those that are not random and fit the C API."""
    tests = []
    for folder in sorted(FOLDER.iterdir()):
        model = onnx.load(folder / "model.onnx")
        if fits_the_c_api(model) and not re.fullmatch(RANDOM, folder.name):
            (data,) = folder.glob("test_data_set_*")
            names = [port.name for port in model.graph.input]
            inputs = dict(zip(names, read_tensors(data, "input"), strict=True))
            tests.append((folder.name, model, inputs, read_tensors(data, "output")))
    return tests


def with_constant_inputs(model, inputs):
    """The model with initializers for all inputs but the first, as real models have."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    first, rest = list(inputs.items())[:1], list(inputs.items())[1:]
    copy.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in rest)
    return copy, dict(first)


def with_computed_inputs(model, inputs):
    """The model with an operator before each input, so that planning can read none of them."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    copy.graph.initializer.append(onnx.numpy_helper.from_array(np.array(True), "always"))
    copy.opset_import.add(domain="identity", version=1)
    choice = onnx.parser.parse_function(
        '<domain: "identity", opset_import: ["": 18]> Same (c, x) => (y) { y = Where(c, x, x) }'
    )
    copy.functions.append(choice)
    for port in copy.graph.input:
        names = ["always", f"given {port.name}"], [port.name]
        copy.graph.node.insert(0, onnx.helper.make_node("Same", *names, domain="identity"))
        port.name = f"given {port.name}"
    return copy, {f"given {name}": array for name, array in inputs.items()}
