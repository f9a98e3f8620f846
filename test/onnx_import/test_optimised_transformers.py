"""What ONNX Runtime's transformer optimiser and quantisers write, against ONNX Runtime."""

import numpy as np
import pytest
from support.lite import LiteError
from support.onnx_models import Random, check_node, run_node, run_ours, single_node

import wrenlite

BATCH, STEPS, HEADS, SIZE = 2, 5, 3, 8
WIDTH = HEADS * SIZE


def padding_mask(r, kind, keys):
    flags = r.integers(0, 1, BATCH, STEPS, keys, dtype=np.int32)
    flags[..., 0] = 1
    return {
        "none": None,
        "ends": np.int32([keys, 2]),
        "ends and starts": np.int32([keys, keys - 1, 0, 2]),
        "ends and offsets": np.int32([keys, 2, 0, STEPS, 2 * STEPS, 0, keys, 2 * keys]),
        "one flag": np.ones((BATCH, 1), np.int32),
        "keys": flags[:, 0],
        "scores": flags,
    }[kind]


MASKS = ["none", "ends", "ends and starts", "ends and offsets", "one flag", "keys", "scores"]


@pytest.mark.parametrize("causal", [0, 1])
@pytest.mark.parametrize("known", [0, 4])
@pytest.mark.parametrize("mask", MASKS)
def test_attention(mask, known, causal):
    r = Random()
    inputs = [r.floats(BATCH, STEPS, 10), r.floats(10, 3 * WIDTH) / 3, r.floats(3 * WIDTH)]
    inputs.append(padding_mask(r, mask, STEPS + known))
    inputs.append(r.floats(2, BATCH, HEADS, known, SIZE) if known else None)
    # A query that sees only padding has scores near -10000, where a float's steps are 1e-3.
    atol = 5e-3 if causal and mask == "ends and starts" else 1e-5
    check_node(
        "ms.Attention",
        inputs,
        num_heads=HEADS,
        unidirectional=causal,
        outputs=1 + bool(known),
        atol=atol,
    )


@pytest.mark.parametrize("bias_shape", [(1, HEADS), (BATCH, HEADS), (BATCH, 1)])
def test_attention_as_in_t5_with_values_of_another_size(bias_shape):
    r = Random()
    sizes = [WIDTH, WIDTH, HEADS * 5]
    inputs = [r.floats(BATCH, STEPS, 10), r.floats(10, sum(sizes)) / 4, r.floats(sum(sizes))]
    inputs += [padding_mask(r, "keys", STEPS), None, r.floats(*bias_shape, STEPS, STEPS)]
    options = {"scale": 1.0, "mask_filter_value": float(np.finfo("f4").min)}
    check_node("ms.Attention", inputs, num_heads=HEADS, qkv_hidden_sizes=sizes, **options)


def test_attention_starts_from_an_empty_past():
    r = Random()
    inputs = [r.floats(BATCH, STEPS, 10), r.floats(10, 3 * WIDTH) / 3, r.floats(3 * WIDTH)]
    inputs += [padding_mask(r, "keys", STEPS), r.floats(2, BATCH, HEADS, 0, SIZE)]
    check_node("ms.Attention", inputs, num_heads=HEADS, unidirectional=1, outputs=2)


def test_attention_does_not_hold_all_its_scores():
    r = Random()
    inputs = [r.floats(1, 4096, 8), r.floats(8, 24), r.floats(24), np.int32([4000])]
    network = wrenlite.load(
        single_node("ms.Attention", inputs, num_heads=2)[0].SerializeToString(),
        memory_limit=32 << 20,
    )
    assert np.isfinite(network.run({"x0": inputs[0]})["y0"]).all()


def test_attention_refuses_a_mask_of_another_shape():
    r = Random()
    inputs = [r.floats(BATCH, STEPS, 10), r.floats(10, 3 * WIDTH), None, np.int32([1, 2, 3])]
    with pytest.raises(LiteError, match="does not suit 2 entries of 5 keys"):
        run_node("ms.Attention", inputs, num_heads=HEADS)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize("parameters", [(), (3 * WIDTH,)], ids=["per tensor", "per column"])
@pytest.mark.parametrize(("mask", "known"), [("none", 0), ("ends", 0), ("keys", 3)])
def test_quantized_attention(dtype, parameters, mask, known):
    r = Random()
    middle = 0 if dtype == np.int8 else 128
    inputs = [
        r.full_range(np.uint8, BATCH, STEPS, WIDTH),
        r.integers(middle - 64, middle + 64, WIDTH, 3 * WIDTH, dtype=dtype),
        r.floats(3 * WIDTH),
        np.float32(0.02),
        (r.integers(2, 5, *parameters) / 1000).astype("f4"),
        padding_mask(r, mask, STEPS + known),
        np.uint8(120),
        r.integers(middle - 3, middle + 3, *parameters, dtype=dtype),
        r.floats(2, BATCH, HEADS, known, SIZE) if known else None,
    ]
    options = {"num_heads": HEADS, "unidirectional": int(known > 0), "outputs": 1 + bool(known)}
    check_node("ms.QAttention", inputs, **options)


def token_inputs(r, has_segments, has_mask):
    mask = (np.arange(STEPS) < [[STEPS], [2]]).astype(np.int32)
    segments = r.integers(0, 1, BATCH, STEPS, dtype=np.int32)
    tokens = r.integers(0, 19, BATCH, STEPS, dtype=np.int32)
    return tokens, segments if has_segments else None, mask if has_mask else None


@pytest.mark.parametrize("has_segments", [False, True])
@pytest.mark.parametrize("has_mask", [False, True])
@pytest.mark.parametrize("position_rows", [0, 1, BATCH])
def test_embed_layer_normalization(has_segments, has_mask, position_rows):
    r = Random()
    tokens, segments, mask = token_inputs(r, has_segments, has_mask)
    inputs = [tokens, segments, r.floats(20, WIDTH), r.floats(9, WIDTH)]
    inputs += [r.floats(2, WIDTH) if has_segments else None, *r.floats(2, WIDTH), mask]
    if position_rows:
        inputs.append(r.integers(0, 8, position_rows, STEPS, dtype=np.int32))
    check_node("ms.EmbedLayerNormalization", inputs, epsilon=1e-5, outputs=3)


@pytest.mark.parametrize("has_segments", [False, True])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_quantized_embed_layer_normalization(has_segments, dtype):
    r = Random()
    tokens, segments, mask = token_inputs(r, has_segments, True)
    shapes = [(20, WIDTH), (9, WIDTH), (2, WIDTH) if has_segments else None, (WIDTH,), (WIDTH,)]
    tables = [shape and r.full_range(dtype, *shape) for shape in shapes]
    scales = [shape and np.float32(r.between(5, 20) / 1000) for shape in shapes]
    zero_points = [shape and r.full_range(dtype) for shape in shapes]
    inputs = [tokens, segments, *tables, mask, *scales, *zero_points]
    check_node("ms.QEmbedLayerNormalization", inputs, outputs=2)


@pytest.mark.parametrize("quant_type", [0, 1])
@pytest.mark.parametrize(("depth", "columns"), [(32, 8), (21, 5)])
def test_bitsandbytes_weights(quant_type, depth, columns):
    r = Random()
    size = depth * columns
    inputs = [
        r.floats(2, 3, depth),
        r.full_range(np.uint8, (size + 1) // 2),
        r.floats(-(-size // 16)),
    ]
    check_node("ms.MatMulBnb4", inputs, K=depth, N=columns, block_size=16, quant_type=quant_type)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("Selu", {"activation_alpha": 1.5, "activation_gamma": 1.1}),
        ("Softsign", {}),
        ("ThresholdedRelu", {"activation_alpha": 0.5}),
        ("ScaledTanh", {"activation_alpha": 1.5, "activation_beta": 0.3}),
        ("ParametricSoftplus", {"activation_alpha": 1.5, "activation_beta": 0.3}),
    ],
)
def test_the_rarer_activations_of_a_fused_gemm(name, parameters):
    r = Random()
    check_node(
        "ms.FusedGemm",
        [r.floats(3, 7), r.floats(7, 20), r.floats(20)],
        activation=name,
        **parameters,
    )


def test_other_operators_of_saved_models():
    r = Random()
    window = {"kernel_shape": [3, 2], "strides": [2, 1], "pads": [1, 0, 0, 1]}
    check_node("ms.NhwcMaxPool", [r.full_range(np.uint8, 2, 7, 6, 5)], **window)
    check_node("ms.TransposeMatMul", [r.floats(2, 4, 3), r.floats(4, 5)], transA=1, alpha=0.5)
    for metric in ["sqeuclidean", "euclidean"]:
        check_node("ms.CDist", [r.floats(4, 3), r.floats(6, 3)], metric=metric)


def test_a_model_saved_for_one_processor_says_how_to_save_it_again():
    model, fed = single_node("ReorderOutput", [np.zeros((1, 8, 2, 2), "f4")], channels=8)
    model.graph.node[0].domain = "com.microsoft.nchwc"
    with pytest.raises(LiteError, match=r"for one processor.*ORT_ENABLE_EXTENDED"):
        run_ours(model, fed)
