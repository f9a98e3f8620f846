"""The sweep's cases that are more than one node: control flow, sequences, and stored models."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from bench.sweep_case import Workload, x
from support.abi import ROOT
from support.onnx_folder import read_tensors
from support.onnx_models import parse

SLOW_MODELS = ROOT.parent / "shared" / "faults" / "slow"


@dataclass(frozen=True)
class Text:
    """Nodes in ONNX's text syntax that lead from `x`, a matrix of 1,024 columns, to `y`."""

    name: str
    rows: int
    nodes: str
    channels_last = False

    def model(self):
        return parse(f"graph (float[{self.rows}, 1024] x) => (float[] y) {{ {self.nodes} }}", 21)

    @property
    def operators(self):
        return {node.op_type for node in self.model().graph.node}

    def __str__(self):
        return self.name

    def workloads(self):
        feed = {"x": x(self.rows, 1024).make(np.random.default_rng(0))}
        return (Workload(self.model().SerializeToString(), [feed]),) * 2


@dataclass(frozen=True)
class Folder:
    """A model in ONNX's test layout. It has one size."""

    path: Path
    channels_last = False
    operators = frozenset()

    def __str__(self):
        return f"faults/slow/{self.path.name}"

    def workloads(self):
        model = onnx.load(self.path / "model.onnx")
        names = [declared.name for declared in model.graph.input]
        feeds = [
            dict(zip(names, read_tensors(data_set, "input"), strict=True))
            for data_set in sorted(self.path.glob("test_data_set_*"))
        ]
        return (Workload(model.SerializeToString(), feeds),) * 2


def cases(n):
    rows = 32 * n
    graphs = {
        "If": """mean = ReduceMean<keepdims = 0>(x)  limit = Constant<value_float = 1.0>()
            is_low = Less(mean, limit)
            y = If(is_low) <then_branch = a () => (float[] r) { r = Relu(x) },
                            else_branch = b () => (float[] s) { s = Neg(x) }>""",
        "Loop over rows": f"""n = Constant<value_int = {rows}>()
            first = Constant<value_int = 0>()  start = Gather(x, first)
            y = Loop(n, , start) <body = pass (int64 i, bool going, float[] before)
                => (bool still, float[] after)
                {{ still = Identity(going)  row = Gather(x, i)  after = Add(before, row) }}>""",
        "Scan over rows": """first = Constant<value_int = 0>()  start = Gather(x, first)
            last, y = Scan(start, x) <num_scan_inputs = 1, body = pass (float[] before, float[] row)
                => (float[] after, float[] out) { after = Max(before, row)  out = Neg(after) }>""",
        "SplitToSequence, ConcatFromSequence": """rows = SplitToSequence(x)
            y = ConcatFromSequence<axis = 1>(rows)""",
        "SequenceConstruct, SequenceErase, SequenceAt": """three = SequenceConstruct(x, x, x)
            two = SequenceErase(three)  count = SequenceLength(two)  first = Neg(count)
            y = SequenceAt(two, first)""",
        "SequenceEmpty, SequenceInsert": """none = SequenceEmpty()  one = SequenceInsert(none, x)
            two = SequenceInsert(one, x)  y = ConcatFromSequence<axis = 0, new_axis = 1>(two)""",
        "Optional": """maybe = Optional(x)  has = OptionalHasElement(maybe)
            held = OptionalGetElement(maybe)  y = Where(has, held, x)""",
        "Shape, ConstantOfShape": "shape = Shape(x)  y = ConstantOfShape(shape)",
    }
    yield from (Text(name, rows, nodes) for name, nodes in graphs.items())
    yield from map(Folder, sorted(SLOW_MODELS.glob("*/")))
