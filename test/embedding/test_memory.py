"""Weights are held once, and working memory is tight, bounded and can be given back."""

import numpy as np
import pytest
from support import abi
from support.arena import arena_ratios
from support.lite import Network
from support.networks import CNN, expected_outputs, mobilenet_v2, picture, with_weights
from support.onnx_folder import read_tensors
from support.process import MB, allocated_bytes, resident_bytes
from support.shared_data import MODELS

SIDE = 1024
PRODUCTS = "a = MatMul(x, u) b = Relu(a) y = MatMul(b, v)"
MATRICES = {"u": (SIDE, SIDE), "v": (SIDE, SIDE)}
ROW = np.random.default_rng(2).standard_normal((1, 1, SIDE))
# Each has 8 MB of weights in float32. The last two convert theirs only when they are planned.
LARGE_MODELS = {
    "float32": (PRODUCTS, MATRICES, np.float32),
    "float16": (PRODUCTS, MATRICES, np.float16),
    "recurrent": (
        "all, y = GRU <hidden_size = 512> (x, u, v)",
        {"u": (1, 1536, SIDE), "v": (1, 1536, 512)},
        np.float32,
    ),
}


def large_model(name):
    nodes, shapes, dtype = LARGE_MODELS[name]
    element = "float" if dtype == np.float32 else "float16"
    text = f"large ({element}[1, 1, {SIDE}] x) => ({element}[1, 1, N] y) {{ {nodes} }}"
    return with_weights(text, shapes, dtype), {"x": ROW.astype(dtype)}


def assert_right(network, model, inputs, tolerance=1e-4):
    for got, wanted in zip(network.run(inputs), expected_outputs(model, inputs), strict=True):
        np.testing.assert_allclose(got, wanted, tolerance, tolerance)


def test_packed_weights_replace_their_originals():
    model, inputs = large_model("float32")
    before = allocated_bytes()
    network = Network(model)
    network.run(inputs)
    assert 8 * MB < allocated_bytes() - before < 9 * MB


@pytest.mark.parametrize("suffix", ["onnx", "wren"])
def test_a_mapped_file_is_not_in_memory_beside_its_packed_weights(tmp_path, suffix):
    model, inputs = large_model("float32")
    (tmp_path / "model.onnx").write_bytes(model)
    first = Network(model)
    first.run(inputs)
    first.call("dump_layout_transform_model", tmp_path / "model.wren")
    before = resident_bytes("RssFile") + resident_bytes("RssShmem")
    network = Network().load_mapped(tmp_path / f"model.{suffix}")
    network.run(inputs)
    assert resident_bytes("RssFile") + resident_bytes("RssShmem") - before < 4 * MB


def test_released_weights_come_back_exactly(tmp_path, isa):
    network = Network(CNN)
    Network(CNN).call("dump_layout_transform_model", tmp_path / "untouched.wren")
    # The 3x3 layer is packed for a plain product, and then for Winograd's two sizes.
    for side in (2, 12, 64, 2):
        assert_right(network, CNN, picture(side, side))
    network.call("dump_layout_transform_model", tmp_path / "restored.wren")
    assert (tmp_path / "restored.wren").read_bytes() == (tmp_path / "untouched.wren").read_bytes()
    assert_right(network, CNN, picture(20, 20))


@pytest.mark.parametrize("uses", ["e = Add(p, w)", "s = Mul(x, w) e = Add(s, p)"])
def test_weights_that_are_both_packed_and_read(uses):
    nodes = f"p = MatMul(x, w) {uses} y = MatMul(e, w)"
    text = f"tied (float[64, 64] x) => (float[64, 64] y) {{ {nodes} }}"
    model = with_weights(text, {"w": (64, 64)})
    assert_right(Network(model), model, {"x": picture(64, 64)["x"][0, 0]})


@pytest.mark.parametrize("name", LARGE_MODELS)
def test_eight_networks_hold_one_copy_of_the_weights(name):
    model, inputs = large_model(name)
    networks = [Network(model)]
    (first,) = networks[0].run(inputs)
    with_one = allocated_bytes()
    for _ in range(7):
        networks.append(Network())
        networks[-1].call("shared_weight_with_network", networks[0].handle)
        np.testing.assert_array_equal(networks[-1].run(inputs)[0], first)
    assert allocated_bytes() - with_one < MB
    del networks[:-1]
    assert_right(networks[0], model, inputs, 1e-2 if name == "float16" else 1e-4)


def test_memory_stays_bounded_while_shapes_keep_changing():
    network = Network(CNN)
    network.run(picture(64, 64))
    sizes = np.random.default_rng(3).integers(2, 64, (300, 2))
    for height, width in sizes[:50]:
        network.run(picture(height, width))
    settled = allocated_bytes()
    for height, width in sizes[50:]:
        network.run(picture(height, width))
    assert allocated_bytes() - settled < MB // 2


def test_coalescing_returns_working_memory_to_the_system():
    network = Network(CNN)
    inputs = picture(256, 256)
    # Freeing a large block makes the C library keep later ones of that size in its heap.
    for _ in range(2):
        network.run(inputs)
        working = resident_bytes("RssAnon")
        abi.call("try_coalesce_all_free_memory")
        assert working - resident_bytes("RssAnon") > 16 * MB
    assert_right(network, CNN, inputs)


@pytest.mark.parametrize("side", [64, 224, 321])
@pytest.mark.parametrize("model", [CNN, mobilenet_v2()], ids=["cnn", "mobilenet"])
def test_the_arena_is_little_more_than_what_is_alive_at_once(tmp_path, model, side):
    network = Network(model)
    network.run(picture(side, side))
    assert 1 <= arena_ratios(network, tmp_path)[0] <= 1.1


def test_the_same_holds_for_the_published_models(tmp_path, shared):
    for name in MODELS:
        folder = shared / "models/onnx" / name
        network = Network(folder / "model.onnx")
        inputs = read_tensors(folder / "test_data_set_0", "input")
        network.run(dict(zip(network.input_names, inputs, strict=True)))
        assert 1 <= arena_ratios(network, tmp_path)[0] <= 1.1, name
