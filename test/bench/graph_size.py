"""How the time to load and to plan grows with the number of nodes.

PYTHONPATH=test python test/bench/graph_size.py
"""

import time

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from support.lite import Network

node = helper.make_node


def chain(count):
    for i in range(count):
        inputs = [f"v{i}", "w"] if i % 3 == 0 else [f"v{i}", f"v{max(i - 5, 0)}"]
        yield node(["MatMul", "Add", "Max"][i % 3], inputs, [f"v{i + 1}"])


def wide(count):
    """All values are alive at once."""
    for i in range(1, count):
        yield node("Softmax", ["v0"], [f"v{i}"])
    yield node("Sum", [f"v{i}" for i in range(count - 1, 0, -1)], [f"v{count}"])


def nested_lifetimes(count):
    """As the gradient of a chain has."""
    for i in range(count):
        inputs = [f"v{i}"] if i < count // 2 else [f"v{i}", f"v{count - i}"]
        yield node("Softmax" if len(inputs) == 1 else "MatMul", inputs, [f"v{i + 1}"])


def joined(count):
    for i in range(1, count):
        yield node("Neg", [f"v{i - 1}"], [f"v{i}"])
    yield node("Concat", [f"v{i}" for i in range(count)], [f"v{count}"], axis=0)


def views(count):
    for i in range(count):
        yield node("Transpose", [f"v{i}"], [f"v{i + 1}"])


def seconds(family, count):
    """Of this process's CPU time, to load and then to plan and run."""
    graph = helper.make_graph(
        list(family(count)),
        "graph",
        [helper.make_tensor_value_info("v0", TensorProto.FLOAT, [4, 4])],
        [helper.make_empty_tensor_value_info(f"v{count}")],
        [numpy_helper.from_array(np.eye(4, dtype=np.float32), "w")],
    )
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 18)]
    ).SerializeToString()
    start = time.process_time()
    network = Network(model)
    loaded = time.process_time()
    network.run({})
    return np.array([loaded - start, time.process_time() - loaded])


if __name__ == "__main__":
    print("graph               load: 10,000  100,000  ratio    plan: 10,000  100,000  ratio")
    for family in [chain, wide, nested_lifetimes, joined, views]:
        small = np.min([seconds(family, 10_000) for _ in range(3)], axis=0)
        large = seconds(family, 100_000)
        columns = (f"{a:13.3f}s {b:7.3f}s {b / a:6.1f}" for a, b in zip(small, large, strict=True))
        print(f"{family.__name__:17}", *columns, flush=True)
