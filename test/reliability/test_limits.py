"""Cancelling, timeouts, and the limits of docs/reliability.md. What is not stopped never ends."""

import ctypes
import json
import threading

import numpy as np
import pytest
from onnx import TensorProto, helper
from support import abi, packing
from support.lite import LiteError, Network, Tensor
from support.onnx_models import parse
from support.process import MB, allocated_bytes
from support.tiny_models import DENSE, SUM_AND_DIFFERENCE, dense

LOOP = """loop (int64 passes, float[N] x) => (float[] y, float[] all) {
  y, all = Loop(passes, , x) <body = b (int64 i, bool c, float[] s)
      => (bool d, float[] t, float[] u) { d = Identity(c)  t = %s  u = Identity(%s) }> }"""
NEGATING = parse(
    """loop (int64 passes, float[N] x) => (float[] y) {
  y = Loop(passes, , x) <body = b (int64 i, bool c, float[] s) => (bool d, float[] t)
      { d = Identity(c)  t = Neg(s) }> }"""
).SerializeToString()
FOR_EVER = {"passes": np.int64(2**62), "x": np.float32([1])}


def control(name, network, *arguments):
    function = getattr(abi.library(), f"wrenlite_{name}")
    if function(ctypes.c_void_p(network.handle), *arguments) != 0:
        raise LiteError(abi.library().LITE_get_last_error().decode())


def limited(model=None, *, seconds=0, mebibytes=0, **settings):
    network = Network(model, **settings)
    control("set_timeout", network, ctypes.c_double(seconds))
    control("set_memory_limit", network, ctypes.c_size_t(mebibytes << 20))
    return network


def assert_usable(network):
    control("set_timeout", network, ctypes.c_double(0))
    assert network.run({"passes": np.int64(3), "x": np.float32([2])})[0] == -2


@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize(
    ("call", "arguments", "cause"),
    [("cancel", [], "^cancelled$"), ("set_timeout", [ctypes.c_double(1e-3)], "^timed out")],
)
def test_another_thread_ends_a_loop(inplace, call, arguments, cause):
    network = Network()
    if inplace:
        network.call("set_cpu_inplace_mode")
    network.load(NEGATING)
    ended = threading.Event()

    def interrupt():
        while not ended.wait(0.02):
            control(call, network, *arguments)

    thread = threading.Thread(target=interrupt)
    thread.start()
    with pytest.raises(LiteError, match=cause):
        network.run(FOR_EVER)
    ended.set()
    thread.join()
    assert_usable(network)


def test_a_cancellation_reaches_the_asynchronous_callback_and_spares_the_next_run():
    network = Network(NEGATING)
    errors = []
    called = threading.Event()

    @ctypes.CFUNCTYPE(ctypes.c_int)
    def callback():
        if abi.library().LITE_wait(ctypes.c_void_p(network.handle)) != 0:
            errors.append(abi.library().LITE_get_last_error())
        called.set()
        return 0

    network.call("set_async_callback", callback)
    for name, array in FOR_EVER.items():
        network.input(name).write(array)
    network.call("forward")
    control("cancel", network)
    called.wait()
    control("cancel", network)
    assert_usable(network)
    assert errors == [b"cancelled"]


@pytest.mark.parametrize("seconds", [-1, float("nan")])
def test_a_timeout_must_be_a_duration(seconds):
    with pytest.raises(LiteError, match="a timeout cannot be"):
        limited(seconds=seconds)


# Each is one step of 10^11 operations or more, on a few megabytes.
LONG_STEPS = [
    (
        (1, 1, 1024, 1024),
        "f",
        "y = MaxPool<kernel_shape = [999, 999], pads = [499, 499, 499, 499]>(x)",
    ),
    ((1, 1, 1 << 20), "f", "y = AveragePool<kernel_shape = [999999], pads = [499999, 499999]>(x)"),
    ((1, 1, 1024, 1024), "f", "y = Conv<pads = [512, 512, 512, 512]>(x, x)"),
    ((1, 1, 1 << 20), "f", "y = Conv<pads = [500000, 500000]>(x, x)"),
    ((1, 1, 1024, 1024), "f", "y = ConvTranspose(x, x)"),
    ((5000, 5000), "f", "y = MatMul(x, x)"),
    ((5000, 5000), "i", "y = MatMul(x, x)"),
]


@pytest.mark.parametrize(("shape", "dtype", "node"), LONG_STEPS)
@pytest.mark.parametrize("threads", [1, 2])
def test_a_timeout_ends_a_long_step(shape, dtype, node, threads):
    kind = {"f": "float", "i": "int32"}[dtype]
    model = parse(f"long ({kind}{list(shape)} x) => ({kind}[] y) {{ {node} }}").SerializeToString()
    with pytest.raises(LiteError, match=r"timed out after 0\.1 s"):
        limited(model, seconds=0.1, threads=threads).run({"x": np.ones(shape, dtype)})


def test_a_timeout_ends_a_load():
    model = parse("""slow () => (float[] y) <int64[4] shape = {1, 1, 1000, 1000}> {
      x = ConstantOfShape(shape)
      y = MaxPool<kernel_shape = [999, 999], pads = [499, 499, 499, 499]>(x) }""")
    with pytest.raises(LiteError, match="timed out"):
        limited(seconds=0.1).load(model.SerializeToString())


@pytest.mark.parametrize("body", [("Concat<axis = 0>(s, s)", "i"), ("Neg(s)", "s")])
def test_a_loop_that_grows_meets_the_memory_limit_and_gives_its_memory_back(body):
    network = limited(parse(LOOP % body).SerializeToString(), mebibytes=8)
    with pytest.raises(LiteError, match=f"out of memory.* the limit of {8 << 20}"):
        network.run({"passes": np.int64(2**62), "x": np.ones(1000, np.float32)})
    # This needs more than half of the limit.
    y, _ = network.run({"passes": np.int64(1), "x": np.ones(200_000, np.float32)})
    assert abs(y).min() == 1


def test_cached_plans_make_room_for_the_copy_of_a_strided_input():
    network = limited(NEGATING, mebibytes=8)
    # The loops of these plans hold 7 MB.
    for size in range(290_000, 290_003):
        network.run({"passes": np.int64(2), "x": np.ones(size, np.float32)})
    whole = Tensor.of(np.arange(600_000, dtype=np.float32))
    bounds = [(ctypes.c_size_t * 1)(bound) for bound in (0, 600_000, 2)]
    evens = Tensor(abi.get("tensor_slice", ctypes.c_void_p, whole.handle, *bounds, 1))
    x = network.input("x")
    abi.call("tensor_share_memory_with", x.handle, evens.handle)
    np.testing.assert_array_equal(network.run({})[0], np.arange(0, 600_000, 2))


@pytest.mark.parametrize("mebibytes", [0, 8])
def test_memory_stays_flat_while_data_takes_ever_new_branches(shared, mebibytes):
    path = shared / "faults/memory/stage_growth/model.onnx"
    network = limited(mebibytes=mebibytes)
    network.load(path)
    inputs = np.random.default_rng(0).standard_normal((400, 1, 16, 16, 16), np.float32)
    for x in inputs[:200]:
        network.run({"x": x})
    settled = allocated_bytes()
    for x in inputs[200:]:
        (y,) = network.run({"x": x})
    assert allocated_bytes() - settled < MB
    np.testing.assert_array_equal(y, Network(path).run({"x": x})[0])


def test_weights_count_against_the_memory_limit_until_they_go():
    weights = helper.make_tensor("w", TensorProto.FLOAT, [3 << 18], bytes(3 << 20), raw=True)
    model = parse("big (float[1] x) => (float[] y) { y = Add(x, w) }")
    model.graph.initializer.append(weights)
    with pytest.raises(LiteError, match="out of memory"):
        limited(mebibytes=2).load(model.SerializeToString())
    network = limited(mebibytes=7)
    for _ in range(5):
        network.load(model.SerializeToString())


def test_more_memory_than_the_machine_has_is_refused_by_default():
    network = Network(
        parse(
            "huge (int64[1] n, float[1099511627776] x) => (float[] y) { y = ConstantOfShape(n) }"
        ).SerializeToString()
    )
    with pytest.raises(LiteError, match=r"out of memory.* past the limit"):
        assert network.input("x").address
    with pytest.raises(LiteError, match=r"out of memory.* past the limit"):
        network.run({"n": np.int64([2**40]), "x": np.float32([0])})


def test_folding_stops_at_its_limit():
    # Folded in full, this would hold 4 GB.
    nodes = "\n".join(f"v{i + 1} = Transpose<perm = [1, 0]>(v{i})" for i in range(1000))
    model = parse(f"""chain (float[1] x) => (float[] y) <int64[2] shape = {{2, 500000}}> {{
      v0 = ConstantOfShape<value = float[1] {{3}}>(shape) {nodes} y = Add(v1000, x) }}""")
    network = limited(mebibytes=1500)
    network.load(model.SerializeToString())
    np.testing.assert_array_equal(network.run({"x": np.float32([1])})[0], np.full((2, 500000), 4))


def test_too_many_outputs():
    outputs = ", ".join(["float[] x"] * 10_001)
    with pytest.raises(LiteError, match="10001 outputs, and the limit is 10000"):
        Network(parse(f"wide (float[1] x) => ({outputs}) {{}}").SerializeToString())


def test_a_packed_models_info_may_be_long_but_not_deep():
    def packed(extra):
        info = f'{{"valid": true, "name": "net", "extra_info": {extra}}}'
        return packing.pack(DENSE, info.encode())

    x = np.ones((1, 3), np.float32)
    long = json.dumps([{}] * 500_000 + ['\\"[' * 200])
    np.testing.assert_array_equal(Network(packed(long)).run({"x": x})[0], dense(x))
    with pytest.raises(LiteError, match="nests more than 100 deep"):
        Network(packed("[" * 100_000 + "]" * 100_000))
    with pytest.raises(LiteError, match="more text after"):
        Network(packed("1} {"))


def test_a_bool_that_is_neither_0_nor_1():
    model = parse("negate (bool[N] x) => (bool[N] y) { y = Not(x) }").SerializeToString()
    with pytest.raises(LiteError, match="input 'x' holds a bool that is neither 0 nor 1"):
        Network(model).run({"x": np.uint8([0, 1, 255]).view(bool)})


def test_outputs_may_touch_but_not_overlap():
    network = Network(SUM_AND_DIFFERENCE)
    memory = np.zeros(8, np.float32)
    inputs = {"a": np.full((2, 2), 3, np.float32), "b": np.ones((2, 2), np.float32)}
    network.output("gap").borrow(memory[:4].reshape(2, 2))
    network.output("sum").borrow(memory[3:7].reshape(2, 2))
    with pytest.raises(LiteError, match="'gap' and 'sum' overlap"):
        network.run(inputs)
    network.output("sum").borrow(memory[4:].reshape(2, 2))
    network.run(inputs)
    np.testing.assert_array_equal(memory, [2] * 4 + [4] * 4)
