"""Seeded models of ai.onnx.ml, and runs through the module that presents their labels."""

import copy

import numpy as np
import onnxruntime
from onnx import helper
from support import seeds
from support.onnx_folder import assert_matches
from support.onnx_models import IR_VERSION

import wrenlite

COMPARISONS = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"]
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]


def ml_node(op_type, inputs, outputs, **attributes):
    return helper.make_node(op_type, inputs, outputs, domain="ai.onnx.ml", **attributes)


def ml_graph(nodes, inputs, outputs, initializers=(), version=3):
    """`inputs` has an example array for each name. Outputs are names or declarations."""
    graph = helper.make_graph(
        nodes,
        "graph",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), None)
            for name, x in inputs.items()
        ],
        [helper.make_empty_tensor_value_info(y) if isinstance(y, str) else y for y in outputs],
        initializers,
    )
    opsets = [helper.make_opsetid("", 19), helper.make_opsetid("ai.onnx.ml", version)]
    return helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets)


def ml_model(op_type, *inputs, version=3, **attributes):
    """A model of one node, and its inputs by name."""
    fed = {f"x{i}": np.asarray(x) for i, x in enumerate(inputs)}
    outputs = ["label", "y"] if op_type.endswith("Classifier") else ["y"]
    node = ml_node(op_type, list(fed), outputs, **attributes)
    return ml_graph([node], fed, outputs, version=version), fed


def session(runtime, model, threads=1):
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    source = model if isinstance(model, bytes | str) else model.SerializeToString()
    return runtime.InferenceSession(source, options)


def assert_same_outputs(actual, expected, rtol=1e-4, atol=1e-5):
    for got, wanted in zip(actual, expected, strict=True):
        if isinstance(wanted, list):
            assert [list(row) for row in got] == [list(row) for row in wanted]
            got, wanted = (np.array([list(row.values()) for row in y]) for y in (got, wanted))
        if wanted.dtype == object:
            np.testing.assert_array_equal(got, wanted, strict=True)
        else:
            assert_matches(got, wanted, rtol, atol)


def offer_as_seed(model, fed):
    """The fuzzer makes its inputs from the declared shapes."""
    shaped = copy.deepcopy(model)
    for port in shaped.graph.input:
        shape = [min(extent, 20) for extent in fed[port.name].shape]
        port.type.CopyFrom(helper.make_tensor_type_proto(port.type.tensor_type.elem_type, shape))
    seeds.offer(shaped.SerializeToString())


def check_ml_model(model, *feeds, **tolerances):
    if not isinstance(model, bytes):
        offer_as_seed(model, feeds[0])
    ours, theirs = session(wrenlite, model), session(onnxruntime, model)
    for fed in feeds:
        assert_same_outputs(ours.run(None, fed), theirs.run(None, fed), **tolerances)


def check_ml_node(op_type, *inputs, rtol=1e-4, atol=1e-5, **attributes):
    check_ml_model(*ml_model(op_type, *inputs, **attributes), rtol=rtol, atol=atol)


def random_trees(r, prefix, weights_of_leaf, *, count=9, depth=6, modes=COMPARISONS):
    """The attributes of trees on four features, with thresholds among the halves from -2 to 2.

    `weights_of_leaf(tree)` gives a weight for each of some targets.
    """
    nodes, leaves = [], []

    def grow(tree, first, level):
        index = len(nodes)
        nodes.append([tree, index - first, "LEAF", 0, 0.0, 0, 0, 0])
        if level == depth or (level > 0 and r.between(0, 4) == 0):
            leaves.extend([tree, index - first, *pair] for pair in weights_of_leaf(tree).items())
        else:
            test = [f"BRANCH_{r.choice(*modes)}", r.between(0, 3), r.between(-4, 4) / 2]
            children = [grow(tree, first, level + 1) for _ in range(2)]
            nodes[index][2:] = [*test, r.between(0, 1), *children]
        return index - first

    for tree in range(count):
        grow(tree, len(nodes), 0)
    names = "treeids nodeids modes featureids values missing_value_tracks_true"
    names = [f"nodes_{name}" for name in f"{names} truenodeids falsenodeids".split()]
    names += [f"{prefix}_{name}" for name in ("treeids", "nodeids", "ids", "weights")]
    columns = [*zip(*nodes, strict=True), *zip(*leaves, strict=True)]
    return {name: list(column) for name, column in zip(names, columns, strict=True)}


def tree_rows(r, count, dtype=np.float32):
    """Rows for random_trees(), which often meet a threshold or have an odd value."""
    x = (r.integers(-10, 10, count, 4) / 4).astype(dtype)
    odd = np.array([np.nan, np.nan, np.inf, -np.inf, -0.0], dtype)[r.integers(0, 4, count, 4)]
    return np.where(r.integers(0, 5, count, 4) == 0, odd, x)
