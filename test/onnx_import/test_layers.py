"""Seeded random layers against ONNX Runtime, where ONNX's own tests have only a few fixed cases."""

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator
from support.onnx_models import Random, check_node, run_node


def run_reference(model, inputs):
    return ReferenceEvaluator(model).run(None, inputs)


def random_window(r, rank, dilated=True):
    kernel = r.list(1, 3, rank)
    window = {"kernel_shape": kernel, "strides": r.list(1, 3, rank)}
    window["pads"] = [r.between(0, extent - 1) for extent in kernel * 2]
    return window | ({"dilations": r.list(1, 2, rank)} if dilated else {})


@pytest.mark.parametrize("op_type", ["Conv", "ConvTranspose"])
def test_convolutions_of_each_rank(op_type):
    r = Random()
    for rank in [1, 2, 3] * 10:
        window, groups, (c, o) = random_window(r, rank), r.between(1, 3), r.list(1, 4, 2)
        x = r.floats(2, groups * c, *r.list(5, 8, rank))
        filters = (groups * o, c) if op_type == "Conv" else (groups * c, o)
        if op_type == "ConvTranspose":
            window["output_padding"] = [r.between(0, stride - 1) for stride in window["strides"]]
        inputs = [x, r.floats(*filters, *window["kernel_shape"]), r.floats(groups * o)]
        check_node(op_type, inputs, group=groups, **window)


@pytest.mark.parametrize("auto_pad", ["SAME_UPPER", "SAME_LOWER", "VALID"])
def test_automatic_padding(auto_pad):
    r = Random()
    x, weights = r.floats(1, 2, 7, 6), r.floats(2, 2, 4, 3)
    for op_type in ["Conv", "ConvTranspose"]:
        check_node(op_type, [x, weights], auto_pad=auto_pad, strides=[3, 2])
    for op_type in ["MaxPool", "AveragePool", "LpPool"]:
        check_node(op_type, [x], auto_pad=auto_pad, kernel_shape=[4, 3], strides=[3, 2])


@pytest.mark.parametrize("op_type", ["MaxPool", "AveragePool", "LpPool"])
def test_pooling_of_each_rank(op_type):
    r = Random()
    for rank in [1, 2, 3] * 10:
        options = random_window(r, rank) | {"ceil_mode": r.between(0, 1), "opset": 22}
        options |= {
            "MaxPool": {"outputs": 2, "storage_order": r.between(0, 1)},
            "AveragePool": {"count_include_pad": r.between(0, 1)},
            "LpPool": {"p": r.between(1, 3)},
        }[op_type]
        check_node(op_type, [r.floats(2, 3, *r.list(5, 8, rank))], **options)


def test_global_norm_pooling():
    check_node("GlobalLpPool", [Random().floats(2, 3, 4, 5)], p=3)


@pytest.mark.parametrize(("op_type", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_recurrent_layers(backend, op_type, gates):
    r = Random()
    for _ in range(12):
        steps, batch, size, hidden = *r.list(1, 4, 3), r.choice(1, 5, 16, 35)
        direction = r.choice("forward", "reverse", "bidirectional")
        n = 2 if direction == "bidirectional" else 1
        optional = [
            r.floats(n, 2 * gates * hidden),
            r.integers(1, steps, batch, dtype=np.int32),
            r.floats(n, batch, hidden),
        ]
        options = {"direction": direction, "hidden_size": hidden, "outputs": 2} | r.choice(
            {}, {"clip": 0.7}
        )
        if op_type == "GRU":
            options["linear_before_reset"] = r.between(0, 1)
        if op_type == "LSTM":
            optional += [r.floats(n, batch, hidden), r.floats(n, 3 * hidden)]
            options |= {"input_forget": r.between(0, 1), "outputs": 3}
        weights = [r.floats(n, gates * hidden, size), r.floats(n, gates * hidden, hidden) / 4]
        inputs = [
            r.floats(steps, batch, size),
            *weights,
            *(r.choice(given, given, None) for given in optional),
        ]
        check_node(op_type, inputs, **options)


def test_recurrent_activations_take_their_parameters_in_order():
    r = Random()
    inputs = [r.floats(3, 2, 4), r.floats(2, 20, 4), r.floats(2, 20, 5) / 4]
    check_node(
        "LSTM",
        inputs,
        direction="bidirectional",
        hidden_size=5,
        activations=["HardSigmoid", "Tanh", "LeakyRelu", "Sigmoid", "Elu", "Relu"],
        activation_alpha=[0.3, 0.1, 0.7],
        activation_beta=[0.4],
    )


def test_normalisations():
    r = Random()
    x = r.floats(2, 6, 3, 5) * 3 + 1
    for scale in [(3, 5), (5,), (3, 1), (2, 1, 3, 5)]:
        inputs = [x, r.floats(*scale), r.floats(*scale)]
        check_node("LayerNormalization", inputs, axis=2, outputs=3, oracle=run_reference)
    check_node("GroupNormalization", [x, r.floats(6), r.floats(6)], num_groups=3, opset=21)
    check_node("InstanceNormalization", [x[..., 0], r.floats(6), r.floats(6)])
    check_node("LRN", [x], size=5, alpha=0.3, beta=0.6, bias=2.0)
    check_node("SimplifiedLayerNormalization", [x, r.floats(5)], axis=-1, epsilon=0.1)


def test_group_normalisation_of_opset_18_scales_whole_groups():
    r = Random()
    x, scale, bias = r.floats(2, 6, 5), r.floats(3), r.floats(3)
    expected = run_node(
        "GroupNormalization", [x, scale.repeat(2), bias.repeat(2)], num_groups=3, opset=21
    )
    check_node("GroupNormalization", [x, scale, bias], num_groups=3, expected=expected)


@pytest.mark.parametrize(
    "equation",
    [
        "ij,jk",
        "ba,cb",
        "ij->",
        "iij->ji",
        "iji,j->i",
        "bhid,bhjd->bhij",
        "...ij,...jk->...ik",
        "...i,i...",
        "i,j,k->kij",
        "ab,bc,cd,da->",
        "ij, ij -> i",
        "aB,Bc->a",
        ",ij->ji",
        "iii",
    ],
)
def test_einsum(equation):
    r = Random()
    extents = {label: r.between(2, 4) for label in sorted(set(equation))} | {".": 2}
    terms = equation.replace(" ", "").replace("...", "..").split("->")[0].split(",")
    inputs = [r.floats(*(extents[label] for label in term)) for term in terms]
    check_node("Einsum", inputs, equation=equation, expected=[np.einsum(equation, *inputs)])


@pytest.mark.parametrize(
    "shapes", [[(3, 1, 2, 1), (4, 5, 3)], [(1, 2, 5), (3, 4, 1, 3)], [(2, 0), (0, 3)]]
)
def test_einsum_broadcasts(shapes):
    inputs = [Random().floats(*shape) for shape in shapes]
    equation = "...ij,...jk->...ik"
    check_node("Einsum", inputs, equation=equation, expected=[np.einsum(equation, *inputs)])


def attend(q, k, v, allowed, softcap):
    k, v = (x.repeat(q.shape[1] // x.shape[1], 1) for x in (k, v))
    scores = softcap * np.tanh(q @ k.swapaxes(2, 3) / np.sqrt(q.shape[3]) / softcap)
    weights = np.exp(scores) * allowed
    return (weights / np.maximum(weights.sum(3, keepdims=True), 1e-30) @ v).astype("f4")


def test_attention_masks_after_the_cap_and_gives_zeros_where_all_is_masked():
    r = Random()
    q, k, v = r.floats(2, 4, 3, 8), r.floats(2, 2, 6, 8), r.floats(2, 2, 6, 5)
    mask = r.floats(2, 1, 3, 6) > -0.5
    mask[0, 0, 1] = False
    options = {"opset": 24, "softcap": 2.0}
    check_node("Attention", [q, k, v, mask], expected=[attend(q, k, v, mask, 2)], **options)

    by_query = mask[..., :1]
    check_node("Attention", [q, k, v, by_query], expected=[attend(q, k, v, by_query, 2)], **options)

    valid = np.array([5, 2])
    last_seen = np.arange(3)[:, None] + valid.reshape(2, 1, 1, 1) - 3
    expected = attend(q, k, v, np.arange(6) <= last_seen, 2)
    check_node(
        "Attention", [q, k, v, None, None, None, valid], is_causal=1, expected=[expected], **options
    )


def test_deformable_convolution():
    r = Random()
    inputs = [
        r.floats(2, 4, 6, 5),
        r.floats(6, 2, 3, 2),
        r.floats(2, 24, 3, 4) * 2,
        r.floats(6),
        r.floats(2, 12, 3, 4),
    ]
    window = {"pads": [1, 0, 0, 1], "strides": [2, 1], "dilations": [1, 2]}
    check_node("DeformConv", inputs, group=2, offset_group=2, opset=19, **window)


@pytest.mark.parametrize("op_type", ["Softmax", "LogSoftmax", "Hardmax"])
@pytest.mark.parametrize("opset", [11, 13])
def test_softmax_axes_of_each_version(op_type, opset):
    for axis in [{}, {"axis": 0}, {"axis": -1}, {"axis": -2}]:
        check_node(op_type, [Random().floats(2, 3, 4)], opset=opset, **axis)


def test_attention_within_a_window():
    q, k, v = Random().floats(3, 1, 2, 7, 4)
    ahead = np.arange(7) - np.arange(7)[:, None]
    expected = attend(q, k, v, (ahead >= -2) & (ahead <= 1), 2)
    options = {"left_window_size": 2, "right_window_size": 1, "softcap": 2.0, "opset": 25}
    check_node("Attention", [q, k, v], expected=[expected], **options)


def test_a_large_bias_does_not_swallow_the_terms_of_a_product(backend):
    r = Random()
    a, b, bias = r.floats(16, 100), r.floats(100, 40), np.full(40, 12000, "f4")
    (y,) = run_node("Gemm", [a, b, bias])
    assert np.abs(y - (a.astype("f8") @ b + bias)).max() <= np.spacing(bias[0])
