"""Operators and releases that the differential suite cannot dump, checked against numpy."""

import numpy as np
import pytest
from support.lite import LiteError, Network, run
from support.mge_writer import Graph

ADD = ("Elemwise", {"mode": "ADD"})
RNG = np.random.default_rng(0)
IMAGE = RNG.standard_normal((2, 6, 3, 4)).astype(np.float32)


def apply(name, inputs, param=None, **fields):
    graph = Graph()
    arrays = {f"x{i}": array for i, array in enumerate(inputs)}
    y = graph.add(name, [graph.input(*item) for item in arrays.items()], param, **fields)
    return run(graph.v2(y), arrays)[0]


def test_where():
    np.testing.assert_array_equal(apply("Where", [IMAGE > 0, IMAGE, -IMAGE]), np.abs(IMAGE))


@pytest.mark.parametrize("mask", [IMAGE > 0, IMAGE > 99], ids=["some", "none"])
def test_non_zero(mask):
    np.testing.assert_array_equal(apply("NonZero", [mask]), np.int32(mask.nonzero()), strict=True)


def test_cross():
    a, b = IMAGE[0], IMAGE[1].transpose(1, 0, 2)
    y = apply("Cross", [a, b], ("Cross", {"axis_a": 1, "axis_b": 0}))
    np.testing.assert_allclose(y, np.cross(a, b, 1, 0), atol=1e-6)


def test_comparisons_in_the_inputs_type():
    x = np.float32([1, np.nan, -np.inf])
    for mode, inputs, expected in [
        ("NEQ", [x, x[:1]], [0, 1, 1]),
        ("ISNAN", [x], [0, 1, 0]),
        ("ISINF", [x], [0, 0, 1]),
    ]:
        y = apply("Elemwise", inputs, ("Elemwise", {"mode": mode}))
        np.testing.assert_array_equal(y, np.float32(expected), strict=True)


def test_bytes_times_floats():
    inputs = [np.uint8([0, 7, 255]), np.float32([0.5]), np.float32([-1])]
    assert apply("ElemwiseMultiType", inputs, ("ElemwiseMultiType", {"mode": 56})).tolist() == [
        -1,
        2.5,
        126.5,
    ]


def test_dropout_backward():
    inputs = [np.float32([[1, 2], [3, 4]]), np.uint8([1, 0, 0, 1])]
    assert apply("DropoutBackward", inputs, ("Dropout", {"probability": 0.5})).tolist() == [
        [2, 0],
        [0, 8],
    ]


def test_sorting_puts_nan_last():
    x = np.float32([[2, np.nan, -1, np.inf]])
    np.testing.assert_array_equal(apply("Argsort", [x], ("Argsort", {}), outputs=2), np.sort(x))


@pytest.mark.parametrize("groups", [1, 2])
def test_relayout_pads_each_group_to_whole_blocks(groups):
    grouped = IMAGE.reshape(2, groups, -1, 3, 4)
    padded = np.pad(grouped, [(0, 0), (0, 0), (0, -grouped.shape[2] % 4), (0, 0), (0, 0)])
    packed = padded.reshape(2, -1, 4, 3, 4).transpose(0, 1, 3, 4, 2)
    there = ("RelayoutFormat", {"mode": "NCHW_NCHW4", "groups": groups})
    back = ("RelayoutFormat", {"mode": "NCHW4_NCHW", "groups": groups, "channels": 6})
    np.testing.assert_array_equal(apply("RelayoutFormat", [IMAGE], there), packed)
    np.testing.assert_array_equal(apply("RelayoutFormat", [packed], back), IMAGE)


@pytest.mark.parametrize(
    ("writer_version", "inference", "outputs"),
    [(800600, 1, 5), (801100, 1, 3), (100900, 1, 4), (801100, 0, 5), (100900, 0, 6)],
)
def test_batch_norm_has_as_many_outputs_as_its_release_numbered(writer_version, inference, outputs):
    scale, bias, mean, variance = RNG.uniform(0.5, 2, (4, 1, 6, 1, 1)).astype(np.float32)
    graph = Graph()
    inputs = [graph.input("x", IMAGE), *map(graph.constant, [scale, bias, mean, variance])]
    param = ("BatchNorm", {"parameter_layout": 2, "inference": inference})
    y = graph.add("BatchNorm", inputs, param, outputs) + outputs - 1
    negated = graph.add("Elemwise", [y], ("Elemwise", {"mode": "NEGATE"}))
    (actual,) = run(graph.v1(negated, writer_version=writer_version), {"x": IMAGE})
    if not inference:
        mean, variance = (f(IMAGE, (0, 2, 3), keepdims=True) for f in (np.mean, np.var))
    np.testing.assert_allclose(
        -actual, (IMAGE - mean) / np.sqrt(variance + 1e-4) * scale + bias, atol=1e-5
    )
    with pytest.raises(LiteError, match="keeps for training"):
        Network(graph.v1(y - 1, writer_version=writer_version))


def test_check_non_finite_of_release_1_7_gives_only_its_flag():
    graph = Graph()
    network = Network(graph.v1(graph.add("CheckNonFinite", [graph.input("x", IMAGE)])))
    assert [network.run({"x": IMAGE * factor})[0].tolist() for factor in (1, np.inf)] == [[0], [1]]


def test_svd_of_a_singular_matrix_has_orthonormal_vectors():
    x = np.float32([[1, 2, 0], [2, 4, 0], [0, 0, 0], [3, 6, 0]])
    graph = Graph()
    first = graph.add("SVD", [graph.input("x", x)], ("Svd", {}), outputs=3)
    u, s, vt = run(graph.v2(first, first + 1, first + 2), {"x": x})
    np.testing.assert_allclose(u * s @ vt, x, atol=1e-5)
    np.testing.assert_allclose([u.T @ u, vt @ vt.T], [np.eye(3)] * 2, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "inputs", "param", "message"),
    [
        ("MatrixInverse", [np.ones((2, 2), np.float32)], None, "singular"),
        ("Convolution", [IMAGE, IMAGE], ("Convolution", {"format": "NHWCD4"}), "layout NHWCD4"),
        ("Elemwise", [IMAGE], ADD, "ADD does not take 1 inputs"),
        (
            "WarpPerspective",
            [IMAGE, np.ones((1, 3, 3), np.float32), np.int32([2]), np.int32([1, 1])],
            ("WarpPerspective", {}),
            "no image 2 among 2",
        ),
        ("Softmax", [IMAGE], ADD, "parameters are missing or of the wrong kind"),
        (
            "IndexingMultiAxisVec",
            [IMAGE, np.int32([0]), np.int32([6])],
            (
                "Indexing",
                {
                    "items": [
                        {"axis": axis, "has_begin": 0, "has_end": 0, "has_step": 0, "has_index": 1}
                        for axis in (0, 1)
                    ]
                },
            ),
            "index 6 is outside",
        ),
    ],
)
def test_errors_name_their_cause(name, inputs, param, message):
    with pytest.raises(LiteError, match=message):
        apply(name, inputs, param)
