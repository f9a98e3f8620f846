"""State that lasts from run to run, against feeding the outputs back through ONNX Runtime."""

import pickle

import numpy as np
import pytest
from support.decoders import DECODERS, TIES, check_stream, decoder
from support.onnx_models import Random, with_weights
from support.process import allocated_bytes

import wrenlite

COUNTER = with_weights(
    """g (float[2] x, float[2] sum, int64 pick) => (float[2] next, float y) {
        next = Add(sum, x)  y = Gather(next, pick) }"""
).SerializeToString()


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("name", DECODERS)
def test_a_stream_gives_what_feeding_back_gives(name, optimize):
    check_stream(name, optimize=optimize)


def test_arrays_that_are_fed_back_never_change():
    model, caches = decoder("concat")
    network, r, held = wrenlite.load(model.SerializeToString()), Random(), []
    for known in range(0, 3000, 100):
        outputs = network.run({"x": r.floats(1, 100, 16), "known": [known]} | caches)
        caches = {name: outputs[present] for name, present in TIES.items()}
        if known % 300 == 0:
            held.append((caches["k"], caches["k"].copy()))
    for array, copy in held:
        np.testing.assert_array_equal(array, copy)


def test_states_start_as_zeros_and_can_be_written_cloned_and_reset():
    stream = wrenlite.load(COUNTER).stream({"sum": "next"})

    def add(target):
        return target.run({"x": [1, 2], "pick": 1})["y"]

    assert [add(stream), add(stream)] == [2, 4]
    fork = stream.clone()
    stream.write("sum", [10, 20])
    assert [add(stream), add(fork)] == [22, 6]
    assert stream.read("sum").tolist() == [11, 22]
    stream.reset()
    assert add(stream) == 2
    assert [port.name for port in fork.states] == ["sum"]


def test_a_run_that_fails_leaves_the_state():
    stream = wrenlite.load(COUNTER).stream({"sum": "next"}, {"sum": [5, 6]})
    with pytest.raises(wrenlite.InputError, match="index 7"):
        stream.run({"x": [1, 1], "pick": 7})
    assert stream.run({"x": [1, 1], "pick": 0}, outputs=["y"])["y"] == 6


def test_a_stream_outlives_its_network_and_a_clone_keeps_the_cache():
    model, empty = decoder("concat")
    with wrenlite.load(model.SerializeToString()) as network:
        stream = network.stream(TIES, empty)
    feeds = [{"x": x, "known": [0]} for x in Random().floats(4, 1, 2, 16)]
    for feed in feeds[:3]:
        stream.run(feed)
    fork = stream.clone()
    np.testing.assert_allclose(fork.run(feeds[3])["y"], stream.run(feeds[3])["y"], rtol=1e-6)


@pytest.mark.parametrize(
    ("ties", "initial", "message"),
    [
        ({"k": "k2"}, {}, "input 'k' needs an initial value"),
        ({"kk": "k2"}, {}, "there is no input 'kk'"),
        ({"k": "k3"}, {}, "there is no output 'k3'"),
        ({"k": "k2", "v": "k2"}, {}, "output 'k2' is tied twice"),
        ({"known": "y"}, {}, "output 'y' is float32, but input 'known' is int64"),
        ({"k": "k2"}, {"v": [0]}, "there is no state 'v'"),
        ({"k": "k2"}, {"k": np.zeros((1, 2, 0, 8))}, "must be float32, not float64"),
    ],
)
def test_a_wrong_tie_is_named(ties, initial, message):
    network = wrenlite.load(decoder("concat")[0].SerializeToString())
    with pytest.raises(wrenlite.InputError, match=message):
        network.stream(ties, initial)


def test_a_stream_is_not_taken_for_its_model():
    stream = wrenlite.load(COUNTER).stream({"sum": "next"})
    with pytest.raises(wrenlite.InputError, match="a stream cannot be saved"):
        pickle.dumps(stream)
    with pytest.raises(wrenlite.InputError, match="a stream already"):
        stream.stream({})


def test_a_cache_counts_against_the_memory_limit():
    model, empty = decoder("concat")
    stream = wrenlite.load(model.SerializeToString(), memory_limit=1 << 20).stream(TIES, empty)
    with pytest.raises(wrenlite.OutOfMemoryError):
        stream.write("k", np.ones((1, 2, 20000, 8), np.float32))
    assert stream.read("k").shape == (1, 2, 0, 8)


def test_memory_stays_flat_over_100000_shapes():
    text = """g (float[M, 4] a, float[4, N] b) => (float[1, 1] y) {
        p = MatMul(a, b)  r = Relu(p)  y = ReduceMax(r) }"""
    network = wrenlite.load(with_weights(text).SerializeToString())
    ones = np.ones(4 * 320, np.float32)
    for m in range(320, 0, -1):
        if m == 315:
            settled = allocated_bytes()
        for n in range(320, 0, -1):
            feed = {"a": ones[: 4 * m].reshape(m, 4), "b": ones[: 4 * n].reshape(4, n)}
            assert network.run(feed)["y"][0, 0] == 4
    assert allocated_bytes() - settled < 1 << 18
