"""Attention and its KV cache stay on the GPU."""

import numpy as np
import pytest
from support.cuda_models import profile
from support.decoders import DECODERS, TIES, check_stream, decoder
from support.onnx_models import Random, run_onnxruntime, with_weights

import wrenlite


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("name", DECODERS)
def test_a_stream_gives_what_feeding_back_gives(gpu, name, optimize):
    check_stream(name, device="cuda", optimize=optimize)


@pytest.mark.parametrize("name", ["concat", "scatter", "growing_group", "shared_group"])
def test_a_token_copies_no_cache(simulator, name):
    model, empty = decoder(name)
    known, r = 1000, Random()
    cache = r.floats(1, 2, known if empty["k"].size == 0 else 2 * known, 8)
    network = wrenlite.load(model.SerializeToString(), device="cuda")
    stream = network.stream(TIES, dict.fromkeys(TIES, cache))
    for token in range(6):
        # The first token lays the cache out.
        if token == 1:
            before = simulator["bytes copied"]
        stream.run({"x": r.floats(1, 1, 16), "known": [known + token]})
    assert simulator["bytes copied"] - before < cache.nbytes / 10


@pytest.mark.parametrize("name", ["scatter", "shared_group"])
def test_no_step_of_a_decoder_is_on_the_cpu(gpu, tmp_path, name):
    model, empty = decoder(name)
    steps = profile(
        model, {"x": Random().floats(1, 1, 16), "known": np.array([3])} | empty, tmp_path
    )
    assert ("FusedAttention", "cuda attention") in steps
    assert not [op for op, algorithm in steps if algorithm.startswith("cpu: ")]


def test_streams_of_one_network_are_cloned_written_and_replayed_apart(gpu):
    model, empty = decoder("scatter")
    stream = wrenlite.load(model.SerializeToString(), device="cuda").stream(TIES, empty)
    r, caches = Random(), empty
    for known in range(9):
        if known == 3:
            stream = stream.clone()
        if known == 6:
            caches["k"] = r.floats(1, 2, 40, 8)
            stream.write("k", caches["k"])
        feed = {"x": r.floats(1, 1, 16), "known": np.array([known])}
        y, *presents = run_onnxruntime(model, feed | caches)
        np.testing.assert_allclose(stream.run(feed)["y"], y, 1e-4, 1e-4)
        caches = dict(zip(TIES, presents, strict=True))


def test_a_step_on_the_cpu_reads_and_updates_a_state_on_the_gpu(gpu):
    model = with_weights("""g (float[1, 2, 2] x, float[N, 2, 2] past) => (y, present) {
        present = Concat<axis = 0>(past, x)  y = Det(present) }""")
    network, xs = wrenlite.load(model.SerializeToString(), device="cuda"), Random().floats(4, 2, 2)
    stream = network.stream({"past": "present"}, {"past": xs[:0]})
    for count in range(1, 5):
        y = stream.run({"x": xs[count - 1 : count]})["y"]
        np.testing.assert_allclose(y, np.linalg.det(xs[:count]), 1e-4, 1e-6)


def test_a_state_on_the_gpu_can_decide_a_shape(gpu):
    model = with_weights("""g (float step, float end) => (y, next) {
        y = Range(step, end, step)  next = Add(end, step) }""")
    network = wrenlite.load(model.SerializeToString(), device="cuda")
    stream = network.stream({"end": "next"}, {"end": np.float32(2)})
    assert [stream.run({"step": 1})["y"].tolist() for _ in range(3)] == [[1], [1, 2], [1, 2, 3]]


def test_a_position_outside_the_cache_is_an_error(gpu):
    model = with_weights(
        """g (float[1, 1, 16] x, float[1, 2, 4, 8] k, int32[1] last) => (y, k2, v2) {
        y, k2, v2 = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 2>(
            x, x, x, k, k, last, total) }""",
        total=np.int32([4]),
    )
    feed = {"x": Random().floats(1, 1, 16), "k": Random().floats(1, 2, 4, 8), "last": np.int32([4])}
    with pytest.raises(wrenlite.InputError, match="index 4 is outside an axis of extent 4"):
        wrenlite.load(model.SerializeToString(), device="cuda").run(feed)
