"""How the sweep's tables describe a model of one operator.

A table is a function `cases(n)`, called with n = 1 and n = GROWTH. Its cases' work is linear in n.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import onnx
from onnx import helper
from support.onnx_models import single_node

GROWTH = 10
f16, f32, f64 = np.float16, np.float32, np.float64
i8, u8, i16, i32, i64 = np.int8, np.uint8, np.int16, np.int32, np.int64


@dataclass(frozen=True)
class Operand:
    """Seeded elements from `low` up to `high`, which are made only if the case runs."""

    shape: tuple
    dtype: type
    low: float
    high: float
    is_constant: bool = False

    def make(self, generator):
        if np.dtype(self.dtype).kind == "f":
            unit = generator.random(self.shape, f32)
            return np.asarray(self.low + unit * (self.high - self.low), self.dtype)
        if self.dtype is bool:
            return np.asarray(generator.random(self.shape, f32) < 0.5)
        return np.asarray(generator.integers(self.low, self.high, self.shape, self.dtype))

    def __str__(self):
        bound = f"<{self.high}" if self.dtype is i64 and self.low == 0 else ""
        return f"{'const ' * self.is_constant}{np.dtype(self.dtype)}{list(self.shape)}{bound}"


def x(*shape, dtype=f32, within=None):
    """An input of the model."""
    whole = (1, 100) if np.dtype(dtype).kind == "u" else (-100, 100)
    return Operand(shape, dtype, *(within or ((-2, 2) if np.dtype(dtype).kind == "f" else whole)))


def w(*shape, dtype=f32, within=None):
    """An initializer. Bytes are small enough not to saturate ONNX Runtime's sums without VNNI."""
    usual = {f32: (-0.1, 0.1), i8: (-60, 60)}.get(dtype)
    return replace(x(*shape, dtype=dtype, within=within or usual), is_constant=True)


def index(*shape, below):
    return x(*shape, dtype=i64, within=(0, below))


def floats(*values):
    return np.array(values, f32)


@dataclass(frozen=True)
class Workload:
    model: bytes
    # One run is all of these in turn.
    feeds: list


@dataclass(frozen=True)
class Node:
    """Inputs other than Operands are constants, or None if absent."""

    op_type: str
    inputs: tuple
    attributes: dict = field(default_factory=dict)
    # Whether Wrenlite has the first input and output channels-last, as between two convolutions.
    channels_last: bool = False

    @property
    def operators(self):
        return {self.op_type}

    def __str__(self):
        def brief(value):
            array = np.asarray(value)
            if array.size > 8:
                return f"const{list(array.shape)}"
            return str((array.astype(f64).round(4) if array.dtype == f32 else array).tolist())

        inputs = [str(i) if isinstance(i, Operand) else brief(i) for i in self.inputs]
        attributes = [f"{k}={v}" for k, v in self.attributes.items() if k != "opset"]
        words = [self.op_type, *inputs, *attributes, *["channels-last"] * self.channels_last]
        return " ".join(word.replace(", ", ",") for word in words if word != "None")

    def workloads(self):
        """Wrenlite's, and ONNX Runtime's."""
        generator = np.random.default_rng(0)
        arrays = [i.make(generator) if isinstance(i, Operand) else i for i in self.inputs]
        options = {"opset": 21, **self.attributes}
        model, feed = single_node(self.op_type, arrays, constants=False, **options)
        for attribute in model.graph.node[0].attribute:
            attribute.name = attribute.name.removesuffix("_")
        for declared in list(model.graph.input):
            operand = self.inputs[int(declared.name[1:])]
            if not isinstance(operand, Operand) or operand.is_constant:
                constant = onnx.numpy_helper.from_array(feed.pop(declared.name), declared.name)
                model.graph.initializer.append(constant)
                model.graph.input.remove(declared)
        plain = Workload(model.SerializeToString(), [feed])
        return (with_channels_last(model, feed) if self.channels_last else plain), plain


def node(op_type, *inputs, **attributes):
    """`op_type`, `outputs` and `opset` are as for single_node(). `opset_` is the attribute."""
    return Node(op_type, inputs, attributes)


def in_both_layouts(op_type, *inputs, **attributes):
    return [Node(op_type, inputs, attributes, is_last) for is_last in (False, True)]


def with_channels_last(model, feed):
    """Puts the node between two transposes, which are views in Wrenlite."""
    rank = feed["x0"].ndim
    to_last = [0, *range(2, rank), 1]
    (inner,) = model.graph.node
    inner.input[0], inner.output[0] = "image", "result"
    before = helper.make_node("Transpose", ["x0"], ["image"], perm=np.argsort(to_last).tolist())
    model.graph.node.insert(0, before)
    model.graph.node.append(helper.make_node("Transpose", ["result"], ["y0"], perm=to_last))
    model.graph.input[0].type.tensor_type.ClearField("shape")
    pixels = np.ascontiguousarray(feed["x0"].transpose(to_last))
    return Workload(model.SerializeToString(), [{**feed, "x0": pixels}])
