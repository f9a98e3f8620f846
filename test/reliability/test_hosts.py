"""Hosts with small stacks, no room for threads, floating-point traps or another rounding mode."""

import ctypes
import ctypes.util
import platform
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from onnx import AttributeProto, TensorProto, helper
from support.abi import IS_SANITIZED
from support.lite import LiteError, Network
from support.onnx_models import parse
from support.process import in_forked_child

X = {"x": np.float32([1])}
DEEPEST = 63
CHAIN = 20_000


def nested(op_type):
    """Gives -x from the innermost of its subgraphs."""
    model = parse("""nested (float[1] x) => (float[] y0) <int64 once = {1}, float zero = {0}>
        { positive = Greater(x, zero) }""")

    def subgraph(node, name, **ports):
        graph = node.attribute.add(name=name, type=AttributeProto.GRAPH).g
        for side, types in ports.items():
            getattr(graph, side).extend(
                helper.make_tensor_value_info(value, kind, None) for value, kind in types.items()
            )
        return graph

    graph = model.graph
    for i in range(DEEPEST):
        node = graph.node.add(op_type=op_type, output=[f"y{i}"])
        result = {f"y{i + 1}": TensorProto.FLOAT}
        if op_type == "Loop":
            node.input.extend(["once", "", "x"])
            more = {f"more{i}": TensorProto.BOOL}
            given = {f"pass{i}": TensorProto.INT64, **more, f"state{i}": TensorProto.FLOAT}
            graph = subgraph(node, "body", input=given, output=more | result)
        else:
            node.input.append("positive")
            other = subgraph(node, "else_branch", output={f"other{i}": TensorProto.FLOAT})
            other.node.add(op_type="Abs", input=["x"], output=[f"other{i}"])
            graph = subgraph(node, "then_branch", output=result)
    graph.node.add(op_type="Neg", input=["x"], output=[f"y{DEEPEST}"])
    return model


def nested_functions():
    calls = [f"local.F{i + 1}" for i in range(DEEPEST - 1)] + ["Neg"]
    header = '<domain: "local", opset_import: ["": 18, "local": 1]>'
    functions = [f"{header} F{i} (x) => (y) {{ y = {call}(x) }}" for i, call in enumerate(calls)]
    return parse("calls (float[1] x) => (float[] y) { y = local.F0(x) }" + "\n".join(functions))


def chain(link, length=CHAIN, reverse=False):
    """Gives -x, if the link gives its input `a` as `b`."""
    links = "\n".join(link.format(a=f"v{i}", b=f"v{i + 1}") for i in range(length))
    model = parse(f"""chain (float[1] x) => (float[] v{length})
        <float one = {{1}}, int8 zero = {{0}}, int64[1] shape = {{1}}> {{ v0 = Neg(x) {links} }}""")
    if reverse:
        model.graph.node.reverse()
    return model


DEEP_MODELS = {
    "loops": lambda: nested("Loop"),
    "branches": lambda: nested("If"),
    "functions": nested_functions,
    "stages": lambda: chain("{a}p = NonZero({a}) {a}s = Size({a}p) {b} = Pow({a}, {a}s)", 990),
    "products": lambda: chain("{b} = Mul({a}, one)"),
    "views": lambda: chain("{a}t = Transpose({a}) {b} = Reshape({a}t, shape)"),
    "concatenations": lambda: chain("{b} = Concat<axis = 0>({a})"),
    "bytes": lambda: chain(
        "{a}q = QuantizeLinear({a}, one, zero) {b} = DequantizeLinear({a}q, one, zero)"
    ),
    "unsorted": lambda: chain("{b} = Min({a}, one)", reverse=True),
}


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer makes frames several times as large")
@pytest.mark.parametrize("name", DEEP_MODELS)
def test_the_deepest_models_fit_a_stack_of_512_kb(name):
    model = DEEP_MODELS[name]().SerializeToString()

    def load_and_run():
        network = Network()
        network.call("set_cpu_inplace_mode")
        network.load(model)
        assert network.run(X)[0] == -1
        network.destroy()

    def on_a_small_stack():
        threading.stack_size(512 << 10)
        ThreadPoolExecutor(1).submit(load_and_run).result()

    in_forked_child(on_a_small_stack)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_thread_that_cannot_start_is_an_error(threads):
    model = chain("{b} = Identity({a})", 1).SerializeToString()
    libc = ctypes.CDLL(None)

    def give_new_threads_a_stack_of(size):
        attributes = ctypes.create_string_buffer(128)
        assert libc.pthread_attr_init(attributes) == 0
        assert libc.pthread_attr_setstacksize(attributes, ctypes.c_size_t(size)) == 0
        assert libc.pthread_setattr_default_np(attributes) == 0

    def run():
        network = Network(threads=threads)
        give_new_threads_a_stack_of(1 << 60)
        with pytest.raises(LiteError, match="cannot start a thread"):
            network.load(model)
            network.run(X)
        give_new_threads_a_stack_of(8 << 20)
        network.load(model)
        assert network.run(X)[0] == -1

    in_forked_child(run)


LIBM = ctypes.CDLL(ctypes.util.find_library("m"))
# glibc's values for x86-64.
INVALID_DIVISION_AND_OVERFLOW = 0x01 | 0x04 | 0x08
DOWNWARD, UPWARD = 0x400, 0x800
# Each result is there twice: from the input, and folded from a constant as the model loads.
EDGES = [0, 0.5, 1.5, 2.5, -1, 3, 1e30]
EDGE_NODES = [
    "Reciprocal({0})",
    "Sqrt({0})",
    "Mul({0}, {0})",
    "Round({0})",
    "Mod<fmod = 1>({0}, {0})",
]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="few other processors can trap")
@pytest.mark.parametrize(("threads", "inplace"), [(1, True), (3, False)])
@pytest.mark.parametrize(
    ("traps", "rounding"), [(INVALID_DIVISION_AND_OVERFLOW, 0), (0, DOWNWARD), (0, UPWARD)]
)
def test_the_callers_floating_point_mode_is_kept_out_of_a_run(threads, inplace, traps, rounding):
    nodes = [node.format(source) for source in "xc" for node in EDGE_NODES]
    ports = ", ".join(f"float[] y{i}" for i in range(len(nodes)))
    model = parse(f"""edges (float[N] x) => ({ports})
        <float[{len(EDGES)}] c = {{{", ".join(map(str, EDGES))}}}>
        {{ {" ".join(f"y{i} = {node}" for i, node in enumerate(nodes))} }}""").SerializeToString()
    c = np.float32(EDGES)
    x = np.tile(c, 100_000)
    with np.errstate(all="ignore"):
        expected = [y for v in (x, c) for y in (1 / v, np.sqrt(v), v * v, v.round(), np.fmod(v, v))]

    def run():
        network = Network(threads=threads)
        if inplace:
            network.call("set_cpu_inplace_mode")
        LIBM.feenableexcept(traps)
        LIBM.fesetround(rounding)
        network.load(model)
        outputs = network.run({"x": x})
        assert (LIBM.fedisableexcept(traps), LIBM.fegetround()) == (traps, rounding)
        for output, wanted in zip(outputs, expected, strict=True):
            np.testing.assert_array_equal(output, wanted)

    in_forked_child(run)
