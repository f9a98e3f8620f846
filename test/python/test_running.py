"""Arrays into and out of Network.run."""

import gc
import mmap
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from support.lite import DTYPES
from support.onnx_folder import read_tensors
from support.tiny_models import DENSE, SUM_AND_DIFFERENCE, SUM_AND_PICK, dense, identity, model

import wrenlite

X = np.arange(12, dtype=np.float32).reshape(4, 3)
ONNX_NAMES = {"float32": "float", "float64": "double"}


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=str)
@pytest.mark.parametrize("shape", [(), (1,), (0, 3), (2, 1, 1, 1, 1, 1, 3)], ids=str)
def test_each_type_and_rank_comes_back_as_it_went_in(dtype, shape):
    extents = str(list(shape)) if shape else ""
    network = wrenlite.load(identity(ONNX_NAMES.get(dtype.name, dtype.name) + extents))
    x = np.arange(1, 1 + np.prod(shape, dtype=int)).reshape(shape).astype(dtype)
    assert network.inputs == (wrenlite.Port("x", dtype, shape),)
    for _ in range(2):
        assert_same(network.run({"x": x})["y"], x)


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=str)
def test_results_stay_apart_as_their_size_changes(dtype):
    network = wrenlite.load(identity(ONNX_NAMES.get(dtype.name, dtype.name) + "[N]"))
    sizes = (3, 3, 8, 9, 9, 0, 2048, 2049, 20000, 20000, 3)
    given = [(np.arange(size) % (2 + i)).astype(dtype) for i, size in enumerate(sizes)]
    for y, x in zip([network.run({"x": x})["y"] for x in given], given, strict=True):
        assert_same(y, x)


def test_only_the_named_outputs_are_computed():
    network = wrenlite.load(SUM_AND_PICK)
    inputs = {"a": [1, 2], "b": [10, 20], "at": 1}
    results = network.run(inputs, outputs=["picked", "sum"])
    assert [(name, y.tolist()) for name, y in results.items()] == [("picked", 2), ("sum", [11, 22])]
    inputs["at"] = 7
    with pytest.raises(wrenlite.InputError, match="7"):
        network.run(inputs)
    assert network.run(inputs, outputs=["sum"])["sum"].tolist() == [11, 22]
    assert wrenlite.InferenceSession(SUM_AND_PICK).run(["sum"], inputs)[0].tolist() == [11, 22]


def misaligned(x):
    return np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


@pytest.mark.parametrize(
    "x",
    [
        np.asfortranarray(X),
        X[::-2, ::-1],
        np.broadcast_to(X[1], (5, 3)),
        np.frombuffer(X.tobytes(), np.float32).reshape(4, 3),
        misaligned(X),
        X.astype(">f4"),
        X.view(np.recarray),
        memoryview(X),
        X.tolist(),
        X.astype(int).tolist(),
    ],
    ids=lambda x: type(x).__name__,
)
def test_any_layout_of_an_input_gives_the_same_result(x):
    network = wrenlite.load(DENSE)
    for given in (x, X, x):
        assert_same(network.run({"x": given})["y"], dense(np.array(given)).astype(np.float32))


def test_a_contiguous_input_is_not_copied_even_if_read_only():
    network = wrenlite.load(model("(float[N] x) => (float[1] y) { y = ReduceMax(x) }"))
    x = np.ones(1 << 20, np.float32)
    x.flags.writeable = False

    def peak_of_numpy(array):
        tracemalloc.start()
        network.run({"x": array})
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_of_numpy(x) < x.nbytes / 10
    assert peak_of_numpy(x[::-1]) >= x.nbytes


def test_a_result_outlives_later_runs_and_the_network_and_can_be_written():
    with wrenlite.load(DENSE) as network:
        rows = [network.run({"x": X + i})["y"][1] for i in range(5)]
    with pytest.raises(wrenlite.Error, match="closed"):
        network.run({"x": X})
    del network
    gc.collect()
    rows[0] += 1
    np.testing.assert_array_equal(rows, [dense(X + i)[1] + (i == 0) for i in range(5)])


def test_results_are_freed():
    # In a process of its own, for a peak that is this test's. The results add up to 2 GB.
    program = """if True:
        import resource, sys, numpy as np, wrenlite
        network, x = wrenlite.load(sys.stdin.buffer.read()), np.ones(1 << 18, np.float32)
        resident = lambda: int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
        start = resident()
        for _ in range(2000):
            network.run({"x": x})
        print(resident() - start)"""
    growth = subprocess.check_output([sys.executable, "-c", program], input=identity("float[N]"))
    assert int(growth) < 500e6


def test_a_large_result_never_changes_while_any_view_of_it_is_held():
    random = np.random.default_rng(0)
    held = []
    with wrenlite.load(identity("float[N]")) as network:
        for value in range(200):
            x = np.full(random.integers(20_000, 90_000), value, np.float32)
            held.append((value, network.run({"x": x})["y"][5:]))
            if len(held) > 4:
                del held[random.integers(len(held))]
            assert all((view == wanted).all() for wanted, view in held)
    assert all((view == wanted).all() for wanted, view in held)


def test_the_memory_of_large_results_is_reused_and_then_given_back():
    # Results of 40 MB, which the allocator always takes from the system.
    program = """if True:
        import sys, numpy as np, wrenlite
        network, x = wrenlite.load(sys.stdin.buffer.read()), np.ones(10_000_000, np.float32)
        resident = lambda: int(open("/proc/self/statm").read().split()[1])
        def pages_given_back(action):
            before = resident()
            action()
            return before - resident()
        results = [network.run({"x": x}) for _ in range(6)]
        print(pages_given_back(results.clear))
        print(pages_given_back(lambda: results.append(network.run({"x": x}))))
        results.clear()
        print(pages_given_back(lambda: [network.run({"x": x[:9]}) for _ in range(50)]))
        network.run({"x": x})
        print(pages_given_back(network.close))"""
    pages = subprocess.check_output([sys.executable, "-c", program], input=identity("float[N]"))
    dropped, rerun, shrunk, closed = (int(n) * mmap.PAGESIZE / 40e6 for n in pages.split())
    assert dropped > 3.9
    assert rerun > -0.1
    assert shrunk > 0.9
    assert closed > 0.9


def test_outputs_are_in_the_models_order():
    a, b = X[:2, :2], X[2:, 1:]
    outputs = wrenlite.load(SUM_AND_DIFFERENCE).run({"b": b, "a": a})
    assert list(outputs) == ["sum", "gap"]
    assert_same(outputs["gap"], a - b)


@pytest.mark.parametrize("x", [7, np.int64(7), np.array(7), np.array([7])], ids=repr)
def test_a_scalar_can_be_given_in_any_form(x):
    assert_same(wrenlite.load(identity("int64")).run({"x": x})["y"], np.array(7))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"z": X}, "there is no input 'z', and input 'x' is missing: the model takes ['x']"),
        ({"x": X, "z": X}, "there is no input 'z': the model takes ['x']"),
        ({}, "input 'x' is missing: the model takes ['x']"),
        (X, "the inputs must be a dict with the keys ['x'], not ndarray"),
        ({"x": X.astype(float)}, "input 'x' must be float32, not float64"),
        ({"x": None}, "input 'x' must be float32, not object"),
        ({"x": [["a", "b", "c"]]}, "input 'x' must be float32, not <U1"),
        ({"x": [[1e300, 0, 0]]}, "input 'x': its values do not fit in float32"),
        ({"x": X.T}, "input 'x' must have the shape ('N', 3), not (3, 4)"),
        ({"x": X[0]}, "input 'x' must have the shape ('N', 3), not (3,)"),
    ],
)
def test_a_mistake_says_what_was_expected_and_does_no_harm(inputs, message):
    network = wrenlite.load(DENSE)
    for _ in range(2):
        with pytest.raises(wrenlite.InputError) as raised:
            network.run(inputs)
        assert str(raised.value) == message
        np.testing.assert_array_equal(network.run({"x": X})["y"], dense(X))


@pytest.mark.parametrize("numbers", [[256], [-1], [0.5], [float("nan")], [[1], [2, 3]]], ids=str)
def test_python_numbers_that_would_change_are_refused(numbers):
    with pytest.raises(wrenlite.InputError, match="input 'x': "):
        wrenlite.load(identity("uint8[N]")).run({"x": numbers})


def test_without_the_check_a_shape_is_refused_only_if_the_model_cannot_run_on_it():
    network = wrenlite.load(DENSE, check_shapes=False)
    np.testing.assert_array_equal(network.run({"x": X[0]})["y"], dense(X[0]))
    with pytest.raises(wrenlite.InputError, match="the model declares"):
        network.run({"x": X.T})
    with pytest.raises(wrenlite.InputError, match="9 axes"):
        network.run({"x": np.zeros((1,) * 9, np.float32)})


@pytest.mark.parametrize("name", ["silero_vad", "blazeface_e2e", "yunet_dynamic"])
def test_published_models_with_scalars_branches_and_empty_results(shared, name):
    folder = shared / "models/onnx" / name
    network = wrenlite.load(folder / "model.onnx", threads=2)
    for data_set in (folder / "test_data_set_0", folder / "test_data_set_1"):
        names = [port.name for port in network.inputs]
        outputs = network.run(dict(zip(names, read_tensors(data_set, "input"), strict=True)))
        for got, expected in zip(outputs.values(), read_tensors(data_set, "output"), strict=True):
            np.testing.assert_allclose(got, expected, rtol=1e-3, atol=1e-4, strict=True)
