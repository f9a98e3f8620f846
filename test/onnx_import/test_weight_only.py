"""Weights of 2, 4 and 8 bits under float activations, against numpy and ONNX Runtime."""

import copy

import ml_dtypes
import numpy as np
import pytest
from support.lite import LiteError, Network
from support.onnx_models import (
    Random,
    check_model,
    run_node,
    run_onnxruntime,
    run_ours,
    single_node,
    with_weights,
)
from support.steps import operators_run

TYPES = [ml_dtypes.int4, ml_dtypes.uint4, np.int8, np.uint8]


def integers(random, dtype, *shape):
    limits = ml_dtypes.iinfo(dtype)
    return random.integers(limits.min, limits.max, *shape).astype(dtype)


def steps_of(model, inputs):
    return operators_run(model.SerializeToString(), inputs)


def n_bits_inputs(random, bits, block, rows, depth, columns, zero_points):
    blocks = -(-depth // block)
    given = {
        "none": None,
        "packed": random.full_range(np.uint8, columns, -(-blocks * bits // 8)),
        "float": random.floats(columns, blocks) + 2 ** (bits - 1),
    }
    return [
        random.floats(*rows, depth),
        random.full_range(np.uint8, columns, blocks, block * bits // 8),
        random.floats(columns, blocks) / 2**bits,
        given[zero_points],
        None,
        random.choice(None, random.floats(columns)),
    ]


@pytest.mark.parametrize(
    ("bits", "zero_points"),
    [(bits, kind) for bits in (2, 4, 8) for kind in ("none", "packed")] + [(4, "float")],
)
def test_matmul_n_bits(bits, zero_points):
    random = Random(bits)
    for _ in range(8):
        block, rows = random.choice(16, 32, 128), random.choice([1], [2, 1], [3, 7], [40])
        depth, columns = random.between(1, 300), random.between(1, 80)
        inputs = n_bits_inputs(random, bits, block, rows, depth, columns, zero_points)
        attributes = {"bits": bits, "block_size": block, "K": depth, "N": columns}
        check_model(*single_node("ms.MatMulNBits", inputs, **attributes), atol=1e-4)
        as_data = single_node("ms.MatMulNBits", inputs, constants=False, **attributes)
        if zero_points != "float":
            check_model(*as_data, atol=1e-4)
            continue
        with pytest.raises(LiteError, match="of uint8, not float32"):
            run_ours(*as_data)


def rounded_by_blocks(x):
    blocks = x.reshape(-1, 32)
    scales = np.abs(blocks).max(1, keepdims=True) / np.float32(127)
    return (np.rint(blocks * (1 / scales)) * scales).reshape(x.shape)


@pytest.mark.parametrize("zero_points", ["none", "packed", "float"])
def test_accuracy_level_4_rounds_the_activations_to_int8_by_blocks(zero_points):
    for block, rows in [(32, [1]), (128, [2, 9])]:
        inputs = n_bits_inputs(Random(), 4, block, rows, 160, 70, zero_points)
        attributes = {"block_size": block, "K": 160, "N": 70}
        exact = single_node(
            "ms.MatMulNBits", [rounded_by_blocks(inputs[0]), *inputs[1:]], **attributes
        )
        (actual,) = run_node("ms.MatMulNBits", inputs, accuracy_level=4, **attributes)
        np.testing.assert_allclose(actual, run_onnxruntime(*exact)[0], rtol=1e-4, atol=1e-4)
        for level in range(4):
            (actual,) = run_node("ms.MatMulNBits", inputs, accuracy_level=level, **attributes)
            expected = run_onnxruntime(*single_node("ms.MatMulNBits", inputs, **attributes))
            np.testing.assert_allclose(actual, expected[0], rtol=1e-4, atol=1e-4)


def test_a_language_models_norm_gate_and_residual_go_into_its_products():
    r = Random()
    product = "com.microsoft.MatMulNBits<K = 64, N = 64, block_size = 32, accuracy_level = 4>"
    model = with_weights(
        f"""g (int64[N] tokens) => (float[N, 64] y) {{ table = Reshape(w, rows)
        x = com.microsoft.GatherBlockQuantized<block_size = 32>(table, tokens, s)
        n = SimplifiedLayerNormalization(x, factors)  gate = {product}(n, w, s)
        up = {product}(n, u, s)  sigmoid = Sigmoid(gate)  silu = Mul(gate, sigmoid)
        h = Mul(silu, up)  down = {product}(h, u, s)  y = Add(x, down) }}""",
        w=r.full_range(np.uint8, 64, 2, 16),
        u=r.full_range(np.uint8, 64, 2, 16),
        s=r.floats(64, 2) / 32,
        factors=r.floats(64),
        rows=[64, 32],
    )
    exact = copy.deepcopy(model)
    for node in exact.graph.node:
        if node.op_type == "MatMulNBits":
            node.attribute[-1].i = 0
    feeds = [{"tokens": r.integers(0, 63, count)} for count in [1, 7, 9, 20]]
    assert steps_of(model, feeds[0]) == ["WeightOnlyGather", *["BlockProduct"] * 3]
    network = Network(model.SerializeToString())
    for feed in feeds:
        (expected,) = run_onnxruntime(exact, feed)
        assert np.linalg.norm(network.run(feed)[0] - expected) < 0.03 * np.linalg.norm(expected)


def test_matmul_n_bits_refuses_what_it_cannot_honour():
    inputs = n_bits_inputs(Random(), 4, 16, [1], 32, 4, "none")
    attributes = {"bits": 4, "block_size": 16, "K": 32, "N": 4}
    for change, message in [
        ({"bits": 3}, "bits = 3 is not supported"),
        ({"N": 0}, "N = 0 is not supported"),
        ({"K": 64}, r"integers of 4 bits need 128 of uint8|cannot reshape"),
        ({"weight_prepacked": 1}, "weight_prepacked = 1 is not supported"),
    ]:
        with pytest.raises(LiteError, match=message):
            run_node("ms.MatMulNBits", inputs, **attributes | change)
    inputs[4] = np.zeros(32, np.int32)
    with pytest.raises(LiteError, match=r"input 4 .* is not supported"):
        run_node("ms.MatMulNBits", inputs, **attributes)


def quantized_matrix(random, dtype, shape, axis, block):
    """The initializers of a DequantizeLinear, and its result. No axis means one scale."""
    codes = integers(random, dtype, *shape)
    entries = [] if axis is None else [shape[axis]]
    if block:
        entries = [-(-extent // block) if i == axis else extent for i, extent in enumerate(shape)]
    scale, zero = random.floats(*entries) / 50, integers(random, dtype, *entries)
    if random.choice(True, False):
        zero = np.zeros_like(zero)

    def spread(parameter):
        parameter = np.asarray(parameter).astype("f8")
        if block:
            return parameter.repeat(block, axis)[: shape[0], : shape[1]]
        return parameter[:, None] if axis == 0 else parameter

    weights = (codes.astype("f8") - spread(zero)) * spread(scale)
    return {"codes": codes, "scale": scale, "zero": zero}, weights


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("spelling", ["MatMul", "Gemm", "Transpose"])
def test_dequantized_weights_stay_integers_wherever_the_scale_runs_down_columns(dtype, spelling):
    random = Random(3)
    depth_axis = 0 if spelling == "MatMul" else 1
    product = {
        "MatMul": "p = MatMul(x, w)  s = Add(p, bias)",
        "Gemm": "s = Gemm<transB = 1>(x, w, bias)",
        "Transpose": "t = Transpose(w)  p = MatMul(x, t)  s = Add(p, bias)",
    }[spelling]
    for axis, block, is_kept in [
        (None, 0, True),
        (1 - depth_axis, 0, True),
        (depth_axis, 8, True),
        (depth_axis, 32, True),
        (depth_axis, 1000, True),
        (depth_axis, 0, False),
        (depth_axis, 3, False),
        (1 - depth_axis, 8, False),
    ]:
        depth, columns = random.between(33, 90), random.between(9, 40)
        shape = [depth, columns] if depth_axis == 0 else [columns, depth]
        arrays, weights = quantized_matrix(random, dtype, shape, axis, block)
        weights = weights if depth_axis == 0 else weights.T
        bias = random.floats(columns)
        model = with_weights(
            f"""g (float[M, K] x, float[M, N] r) => (float[M, N] y) {{
                w = DequantizeLinear<axis = {axis or 0}, block_size = {block}>(codes, scale, zero)
                {product}  u = Add(s, r)  y = Relu(u) }}""",
            opset=21,
            bias=bias,
            **arrays,
        )

        def oracle(_, inputs, weights=weights, bias=bias):
            return [(inputs["x"] @ weights + bias + inputs["r"]).clip(min=0).astype("f4")]

        sets = [{"x": random.floats(m, depth), "r": random.floats(m, columns)} for m in (1, 11)]
        check_model(model, *sets, oracle=oracle, atol=1e-4)
        assert steps_of(model, sets[0]) == ["WeightOnlyMatMul" if is_kept else "MatMul"]


TIED = """g (int32[T] tokens) => (float[T, V] y) {
    w = DequantizeLinear<axis = 1, block_size = 32>(codes, scale, zero)
    x = Gather(w, tokens)  y = Gemm<transB = 1>(x, w) }"""


def test_a_tied_embedding_is_saved_once_and_as_small_as_it_came(tmp_path):
    arrays, weights = quantized_matrix(Random(), ml_dtypes.uint4, [1000, 256], 1, 32)
    model = with_weights(TIED, opset=21, **arrays)
    inputs = {"tokens": np.int32([0, 999, -3, 17])}
    expected = weights[inputs["tokens"]] @ weights.T
    network = Network(model.SerializeToString())
    (before,) = network.run(inputs)
    np.testing.assert_allclose(before, expected, 1e-4, 1e-4)

    path = tmp_path / "model.wren"
    network.call("dump_layout_transform_model", path)
    assert path.stat().st_size < 1.1 * model.ByteSize()
    np.testing.assert_array_equal(Network(path).run(inputs)[0], before)
    assert operators_run(path, inputs) == ["Cast", "WeightOnlyGather", "WeightOnlyMatMul"]
    with pytest.raises(LiteError, match="index 1000 is outside an axis of extent 1000"):
        network.run({"tokens": np.int32([1000])})


@pytest.mark.parametrize(
    ("dtype", "bits"), [(ml_dtypes.int4, 4), (ml_dtypes.uint4, 4), (np.uint8, 4), (np.uint8, 8)]
)
@pytest.mark.parametrize("zero", ["", ", zero"])
def test_gather_block_quantized(dtype, bits, zero):
    random = Random(bits)
    per_element = 8 // bits if dtype == np.uint8 else 1
    model = with_weights(
        f"""g (int64[2, 2] tokens) => (float[2, 2, 64] y) {{
        y = com.microsoft.GatherBlockQuantized<bits = {bits}, block_size = 16>
            (codes, tokens, scale{zero}) }}""",
        opset=21,
        codes=integers(random, dtype, 21, 64 // per_element),
        scale=random.floats(21, 4),
        zero=integers(random, dtype, 21, 4 // per_element),
    )
    inputs = {"tokens": np.int64([[0, 20], [-1, 7]])}
    check_model(model, inputs)
    assert steps_of(model, inputs) == ["WeightOnlyGather"]


def test_float16_scales_and_branches():
    random = Random()
    x, codes, scale, *_ = n_bits_inputs(random, 4, 32, [5], 64, 20, "none")
    branch = """() => (float16[5, 20] p) {
        p = com.microsoft.MatMulNBits<K = 64, N = 20, block_size = 32>(x, codes, scale) }"""
    model = with_weights(
        f"""g (float16[5, 64] x, bool[1] c) => (float16[5, 20] y) {{
        y = If<then_branch = a {branch}, else_branch = b {branch}>(c) }}""",
        codes=codes,
        scale=scale.astype("f2"),
    )
    inputs = {"x": x.astype("f2"), "c": np.array([False])}
    nibbles = np.stack([codes & 15, codes >> 4], -1).reshape(20, 2, 32)
    weights = ((nibbles - 8.0) * scale.astype("f2")[..., None]).reshape(20, 64)
    expected = [(inputs["x"] @ weights.T).astype("f2")]
    check_model(model, inputs, oracle=lambda *_: expected, rtol=2e-3, atol=2e-3)
    assert steps_of(model, inputs) == ["Cast", "WeightOnlyMatMul", "Cast"]


def test_four_bit_types_are_refused_where_eight_bits_would_give_another_result():
    model = with_weights(
        "g (float[2] x) => (float[2] y) { q = QuantizeLinear(x, s, z)  y = Cast<to = 1>(q) }",
        opset=21,
        s=np.float32(1),
        z=np.zeros((), ml_dtypes.int4),
    )
    with pytest.raises(LiteError, match="the type int4 is not supported"):
        Network(model.SerializeToString())
