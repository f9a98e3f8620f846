"""Operators that the application defines. numpy gives the expected values."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from onnx import helper, numpy_helper
from support.cuda import use_gpu
from support.onnx_models import Random, parse

import wrenlite
from wrenlite import TensorType


@pytest.fixture
def register():
    names = set()

    def register_for_this_test(name, compute, **keywords):
        wrenlite.register_operator(name, compute, **keywords)
        names.add(name)

    yield register_for_this_test
    for name in names:
        wrenlite.unregister_operator(name)


def load(text, **keywords):
    return wrenlite.load(parse(text).SerializeToString(), **keywords)


def like_input(x, *_, **__):
    return x


def running_sum(x, *, axis=-1):
    return np.cumsum(x, axis)


# The operator reads a transposed view, and its neighbours are fused and refitted.
BETWEEN_LAYERS = """g (float[2, N] x) => (y) {
    positive = Relu(x)
    turned = Transpose(positive)
    sums = local.Sum<axis = 0>(turned)
    twice = Add(sums, sums)
    y = Neg(twice)
}"""


def check_between_layers(network, length):
    x = Random(length).floats(2, length)
    expected = -2 * np.cumsum(np.maximum(x, 0).T, 0)
    np.testing.assert_array_equal(network.run({"x": x})["y"], expected, strict=True)


@pytest.mark.parametrize("infer", [like_input, None])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_it_follows_changing_shapes(register, infer, device, monkeypatch):
    if device == "cuda":
        use_gpu(monkeypatch)
    register("local.Sum", running_sum, infer=infer)
    network = load(BETWEEN_LAYERS, device=device)
    for length in [3, 4, 4, 4, 9, 0, 1, 700, 3]:
        check_between_layers(network, length)


def test_on_a_gpu_it_is_a_step_on_the_cpu(register, monkeypatch, tmp_path):
    use_gpu(monkeypatch)
    register("local.Sum", running_sum, infer=like_input)
    network = load(BETWEEN_LAYERS, device="cuda")
    network.profile_to(tmp_path / "profile.json")
    check_between_layers(network, 5)
    steps = json.loads((tmp_path / "profile.json").read_text())["profiler"]["opr_footprint"]
    algorithms = [step["param"]["algorithm"] for step in steps.values()]
    assert [name for name in algorithms if name.startswith("cpu")] == ["cpu: custom"]


def test_threads_call_it_at_once(register):
    register("local.Sum", running_sum, infer=like_input)
    network = load(BETWEEN_LAYERS)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: check_between_layers(network, number % 7), range(300)))


@pytest.mark.parametrize("infer", [like_input, None])
def test_it_runs_in_each_pass_of_a_loop_and_only_in_the_branch_taken(register, infer):
    calls = []

    def count(x):
        calls.append(x)
        return x + len(calls)

    register("local.Count", count, infer=infer)
    network = load("""g (int64 n, bool p, float[2] x) => (y) <float[2] zeros = {0, 0}> {
        y = If(p) <else_branch = e () => (v) { v = Neg(x) }, then_branch = t () => (u) {
            u = Loop(n, , x) <body = b (int64 i, bool go, float[2] s) => (go, next) {
                term = local.Count(zeros)
                next = Add(s, term)
            }>
        }>
    }""")
    assert network.run({"n": 4, "p": False, "x": [1, 2]})["y"].tolist() == [-1, -2]
    assert calls == []
    assert network.run({"n": 4, "p": True, "x": [1, 2]})["y"].tolist() == [11, 12]


def test_absent_inputs_several_outputs_and_shapes_from_elements(register):
    def infer(x, absent, count):
        assert isinstance(x, TensorType)
        assert absent is None
        return TensorType(x.dtype, [int(count)]), None, TensorType(bool, ())

    def compute(x, absent, count):
        return x[:count], np.flatnonzero(x), absent is None

    register("local.Head", compute, infer=infer, shape_inputs=[2])
    network = load("""g (float16[N] x, int64 n) => (y, at, absent) {
        scaled = Add(x, x)
        head, at, absent = local.Head(scaled, , n)
        y = Neg(head)
    }""")
    x = np.array([1, 0, 3, 4], np.float16)
    for count in [2, 3, 0, 2]:
        y, at, absent = network.run({"x": x, "n": count}).values()
        np.testing.assert_array_equal(y, -2 * x[:count], strict=True)
        assert (at.tolist(), absent.tolist()) == ([0, 2, 3], True)


def test_attributes_of_every_kind_arrive_also_from_a_wren_file(register, tmp_path):
    table = np.arange(6, dtype=np.int16).reshape(2, 3)
    plain = {"f": 0.5, "i": -(2**40), "s": "é\0", "fs": [1.5], "is": [1, 2], "ss": ["a" * 99, ""]}
    model = parse("g (float[2] x) => (y) { y = local.Note(x) }")
    attributes = plain | {"t": numpy_helper.from_array(table)}
    model.graph.node[0].attribute.extend(helper.make_attribute(*a) for a in attributes.items())
    seen = []

    def note(x, **given):
        np.testing.assert_array_equal(given.pop("t"), table, strict=True)
        seen.append(given)
        return x

    wrenlite.register_operator("local.Note", note, infer=note)
    first = wrenlite.load(model.SerializeToString())
    first.save(tmp_path / "model.wren")
    wrenlite.unregister_operator("local.Note")
    with pytest.raises(wrenlite.UnsupportedError, match=r"local\.Note is not registered; .*regist"):
        wrenlite.load(tmp_path / "model.wren")
    register("local.Note", lambda x, **given: -note(x, **given))
    assert first.run({"x": [1, 2]})["y"].tolist() == [1, 2]
    assert wrenlite.load(tmp_path / "model.wren").run({"x": [1, 2]})["y"].tolist() == [-1, -2]
    assert len(seen) >= 3
    assert all(given == plain for given in seen)


def test_an_unknown_operator_points_to_registering_and_a_known_one_can_be_replaced(register):
    with pytest.raises(wrenlite.UnsupportedError, match=r"local\.Sum; .*register_operator"):
        load(BETWEEN_LAYERS)
    register("Neg", np.square)
    assert load("g (float x) => (y) { y = Neg(x) }").run({"x": 3})["y"] == 9


ONE_NODE = "g (float[N] x) => (y) { y = local.Faulty(x) }"


def divide(*_):
    return 1 / 0


@pytest.mark.parametrize(
    ("compute", "infer", "message"),
    [
        (divide, like_input, r"'y' \(Custom\): ZeroDivisionError: division by zero"),
        (like_input, divide, r"'y' \(Custom\): ZeroDivisionError: division by zero"),
        (lambda x: x[1:], like_input, r"output 0 is float32 \S+, but the infer callback gave"),
        (lambda x: x.astype(int), like_input, "output 0 is int64"),
        (lambda _: [], None, "it gave 0 outputs, but the node has 1"),
        (lambda _: "text", None, "not supported"),
        (like_input, lambda x: TensorType(x.dtype, [-3]), "output 0: .*-3"),
        (like_input, lambda x: TensorType(x.dtype, [1] * 9), "9 axes"),
    ],
)
def test_a_failure_becomes_the_error_of_the_run(register, compute, infer, message):
    register("local.Faulty", compute, infer=infer)
    with pytest.raises(wrenlite.InputError, match=message) as failure:
        load(ONE_NODE).run({"x": [1, 2]})
    assert isinstance(failure.value.__cause__, ZeroDivisionError) == (divide in (compute, infer))


def test_an_output_counts_against_the_memory_limit(register):
    register("local.Faulty", lambda x: np.zeros(int(x[0]), np.float32))
    network = load(ONE_NODE, memory_limit=1 << 20)
    with pytest.raises(wrenlite.OutOfMemoryError):
        network.run({"x": [1 << 20]})
    assert network.run({"x": [2]})["y"].tolist() == [0, 0]


def test_it_can_run_another_model_that_has_it(register):
    register(
        "local.Faulty", lambda x: x if x[0] == 0 else load(ONE_NODE).run({"x": x - 1})["y"] + 2
    )
    assert load(ONE_NODE).run({"x": [3]})["y"].tolist() == [6]


def test_a_signal_stops_the_run_wherever_it_arrives(register):
    register("local.Same", like_input, infer=like_input)
    network = load("""g (int64 n, float[N, N] x) => (y) {
        y = Loop(n, , x) <body = b (int64 i, bool go, s) => (go, next) {
            square = MatMul(s, s)
            next = local.Same(square)
        }>
    }""")
    x = np.eye(100, dtype=np.float32)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(20):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            with pytest.raises(KeyboardInterrupt):
                network.run({"n": 1 << 40, "x": x}, timeout=60)
    finally:
        signal.signal(signal.SIGALRM, before)
    np.testing.assert_array_equal(network.run({"n": 2, "x": x})["y"], x)
