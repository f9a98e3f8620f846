"""Operators that move or select elements, against numpy, on every type that the C API carries."""

import numpy as np
import pytest
from support.lite import DTYPES, LiteError
from support.onnx_models import Random, check_model, check_node, parse, run_node

each_type = pytest.mark.parametrize("dtype", DTYPES.values(), ids=str)
each_number = pytest.mark.parametrize("dtype", [d for d in DTYPES.values() if d != "bool"], ids=str)


@each_type
def test_moving_elements(dtype):
    r = Random()
    x = r.integers(0, 5, 3, 4, 5).astype(dtype)
    indices = r.integers(-4, 3, 3, 6, 5, dtype=np.int32)
    check_node("GatherElements", [x, indices], axis=1, expected=[np.take_along_axis(x, indices, 1)])
    check_node("GatherND", [x, [[2, -1], [0, 1]]], expected=[x[[2, 0], [-1, 1]]])
    check_node("Tile", [x, [2, 1, 3]], expected=[np.tile(x, [2, 1, 3])])
    check_node("Trilu", [x, -1], expected=[np.triu(x, -1)])
    check_node("Compress", [x, [True, False, True]], axis=1, expected=[x[:, [0, 2]]])
    scattered = x.copy()
    scattered[[2, 0]] = x[:2]
    check_node("ScatterND", [x, [[-1], [0]], x[:2]], expected=[scattered])
    for mode in ["constant", "reflect", "edge", "wrap"]:
        expected = np.pad(x[:, 1:], [(0, 7), (0, 2), (11, 1)], mode)
        check_node("Pad", [x, [0, -1, 11, 7, 2, 1]], mode=mode, opset=19, expected=[expected])


@each_number
@pytest.mark.parametrize("reduction", ["add", "mul", "max", "min"])
def test_scatter_reductions(dtype, reduction):
    r = Random()
    x, updates = (r.integers(-3, 3, extent).astype(dtype) for extent in (5, 8))
    indices = r.integers(-5, 4, 8)
    expected = x.copy()
    {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}[reduction].at(
        expected, indices, updates
    )
    check_node("ScatterElements", [x, indices, updates], reduction=reduction, expected=[expected])
    check_node(
        "ScatterND", [x, indices[:, None], updates], reduction=reduction, expected=[expected]
    )


def test_scattering_a_tensor_into_itself():
    model = parse("""g (float[4] x, int64[4] i) => (float[4] y) {
        t = Neg(x)
        s = ScatterElements(t, i, t)
        y = Neg(s)
    }""")
    check_model(model, {"x": Random().floats(4), "i": np.array([1, 2, 3, 0])})


@pytest.mark.parametrize(
    ("op_type", "more"),
    [
        ("GatherElements", [[3]]),
        ("GatherND", [[[-4]]]),
        ("ScatterElements", [[2**62], [1]]),
        ("ScatterND", [[[3]], [1]]),
    ],
)
def test_an_index_out_of_range_is_an_error(op_type, more):
    with pytest.raises(LiteError, match=r"index -?\d+ is outside an axis of extent 3"):
        run_node(op_type, [[1, 2, 3], *more], constants=False)


@each_number
def test_unique(dtype):
    x = Random().integers(-2, 2, 3, 40).astype(dtype)
    exact = x if dtype.kind in "iu" else x.astype("f8")
    for axis in [{}, {"axis": 1}]:
        values, first, kinds, counts = np.unique(exact, True, True, True, **axis)
        check_node(
            "Unique",
            [x],
            outputs=4,
            expected=[values.astype(dtype), first, kinds.ravel(), counts],
            **axis,
        )


def test_unique_has_one_nan_and_one_zero():
    x = np.float32([np.nan, 0.0, -np.inf, -0.0, -np.nan, np.inf])
    check_node("Unique", [x], expected=[np.float32([-np.inf, 0, np.inf, np.nan])])


@pytest.mark.parametrize(
    ("dtype", "bounds"),
    [
        ("i8", (-(2**63), 2**63 - 1, 2**62)),
        ("i8", (2**60 + 3, 2**60, -1)),
        ("i2", (5, 5, 1)),
        ("i4", (0, 7, -2)),
    ],
)
def test_integer_ranges_are_exact(dtype, bounds):
    inputs = [np.array(bound, dtype) for bound in bounds]
    check_node("Range", inputs, expected=[np.array(range(*bounds), dtype)])


def test_powers_of_mixed_types():
    check_node("Pow", [np.int32([4, 10, 81]), np.float32(0.5)], expected=[np.int32([2, 3, 9])])
    check_node("Pow", [np.int64([3]), np.int32([39])], expected=[np.int64([3**39])])
    check_node("Pow", [np.float16([-1]), np.int64([2049])], expected=[np.float16([-1])])


@pytest.mark.parametrize(
    "op_type", ["ReduceSum", "ReduceL2", "ReduceLogSumExp", "ReduceMax", "ReduceSumSquare"]
)
def test_reductions_with_and_without_axes(op_type):
    x = Random().floats(2, 3, 4)
    for axes in [None, np.int64([]), [-1, 0], [1]]:
        for keepdims, noop in np.ndindex(2, 2):
            check_node(op_type, [x, axes], keepdims=keepdims, noop_with_empty_axes=noop)


def test_float16_formulas_do_not_overflow_on_the_way():
    x = np.float16([[300, 400]])
    check_node("ReduceL2", [x], expected=[np.float16([[500]])])
    check_node("LpNormalization", [x], expected=[np.float16([[0.6, 0.8]])])
    check_node(
        "LayerNormalization", [x * 100, np.float16([1, 1])], expected=[np.float16([[-1, 1]])]
    )


def test_attributes_that_later_became_inputs():
    x = Random().floats(2, 1, 6)
    for op_type, options in [
        ("Slice", {"starts": [1], "ends": [-1], "axes": [2]}),
        ("Pad", {"pads": [0, 1, 2, 1, 0, -1], "value": 1.5}),
        ("Clip", {"min": -0.5}),
        ("Split", {"split": [2, 4], "axis": 2, "outputs": 2}),
        ("Squeeze", {"axes": [1]}),
        ("Unsqueeze", {"axes": [0, 4]}),
        ("TopK", {"k": 2, "outputs": 2}),
        ("ReduceSum", {"axes": [0, 2]}),
        ("Dropout", {"ratio": 0.9}),
    ]:
        check_node(op_type, [x], opset=7, **options)


def test_empty_tensors_pass_through():
    x = np.zeros((0, 4), "f4")
    check_node("Pad", [x, [1, 0, 1, 0]], expected=[np.zeros((2, 4), "f4")])
    check_node("Tile", [x, [3, 2]], expected=[np.zeros((0, 8), "f4")])
    check_node("Unique", [x], expected=[np.zeros(0, "f4")])
    check_node("CumProd", [x, 0], exclusive=1, opset=26, expected=[x])
    check_node("ScatterND", [np.ones((2, 4), "f4"), np.zeros((0, 1), "i8"), x])
    check_node(
        "Resize", [x, None, np.float32([1, 2])], mode="linear", expected=[np.zeros((0, 8), "f4")]
    )
    check_node("RoiAlign", [np.ones((1, 2, 3, 3), "f4"), x, np.zeros(0, "i8")])


def test_operators_of_the_newest_opsets():
    a, b = np.abs(Random().floats(2, 1, 2, 4, 4))
    gelu = a * (1 + np.tanh(np.sqrt(np.float32(2 / np.pi)) * (a + 0.044715 * a**3))) / 2
    check_node("Log1p", [a], opset=29, expected=[np.log1p(a)])
    check_node("Expm1", [a], opset=29, expected=[np.expm1(a)])
    check_node("SwiGLU", [a, b], opset=28, alpha=2.0, expected=[a / (1 + np.exp(-2 * a)) * b])
    check_node("GeGLU", [a, b], opset=29, approximate="tanh", expected=[gelu * b])
    check_node("HammingWindow", [9], opset=29, periodic=0, expected=[np.hamming(9).astype("f4")])
    unshuffled = a.reshape(2, 2, 2, 2, 2).transpose(0, 2, 4, 1, 3).reshape(1, 8, 2, 2)
    check_node("SpaceToDepth", [a], opset=28, blocksize=2, mode="CRD", expected=[unshuffled])
