"""Resizing, padding and picking in the layouts and shapes that they have inside networks."""

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator
from support.lite import LiteError
from support.onnx_models import Random, check_model, check_node, run_node, with_weights

SIDES = [(5, 7), (9, 4), (1, 1), (12, 20), (1, 6), (6, 1), (13, 3), (5, 7)]


@pytest.mark.parametrize("channels", [3, 16])
@pytest.mark.parametrize(
    "node",
    [
        'Resize<mode = "nearest">(a, , scales)',
        'Resize<mode = "linear">(a, , scales)',
        'Resize<mode = "cubic">(a, , , sizes)',
        'Resize<mode = "linear">(a, , wider)',
        'Resize<mode = "nearest">(a, , taller)',
        'Pad<mode = "edge">(a, pads)',
    ],
)
def test_between_convolutions_and_into_a_concatenation_as_shapes_change(node, channels):
    r = Random()
    model = with_weights(
        f"""g (float[1, 4, H, W] x) => (float[] y) {{
            a = Conv(x, first)  b = {node}  c = Relu(b)  both = Concat<axis = 1>(b, c)
            y = Conv(both, second) }}""",
        first=r.floats(channels, 4, 1, 1),
        second=r.floats(2, 2 * channels, 1, 1) / channels,
        scales=np.float32([1, 1, 2, 2]),
        wider=np.float32([1, 1, 1, 4]),
        taller=np.float32([1, 1, 2, 1]),
        sizes=[1, channels, 8, 8],
        pads=[0, 0, 2, 1, 0, 0, 0, 3],
    )
    check_model(model, *({"x": r.floats(1, 4, *side)} for side in SIDES), atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int64, np.float16, bool])
@pytest.mark.parametrize("mode", ["reflect", "edge", "wrap"])
def test_borders_along_any_axes(mode, dtype):
    r = Random()
    for _ in range(12):
        x = r.integers(0, 99, *r.list(1, 6, r.between(1, 3)), r.choice(1, 3, 40)).astype(dtype)
        pads = np.array([r.choice([0, 0], r.list(0, 7, 2)) for _ in x.shape])
        expected = [np.pad(x, pads, mode)]
        check_node("Pad", [x, pads.T.ravel()], mode=mode, opset=19, expected=expected, rtol=0)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_volumes_and_interleaved_pictures(mode):
    r = Random()
    for scales in [(1, 1, 2, 0.5, 4), (1, 1, 0.5, 2, 2), (1, 1, 2, 1, 1)]:
        check_node("Resize", [r.floats(2, 3, 4, 6, 5), None, np.float32(scales)], mode=mode)
    check_node("Resize", [r.floats(2, 8, 6, 3), None, np.float32([1, 0.5, 2, 1])], mode=mode)


@pytest.mark.parametrize("axes", [(2, 3), (1, 2)])
def test_halved_bytes_are_means_rounded_to_even(axes):
    x = Random().full_range(np.uint8, 2, 6, 38, 70)
    scales = np.float32([0.5 if axis in axes else 1 for axis in range(4)])
    means = x.astype(float)
    for axis in axes:
        means = (np.delete(means, np.s_[::2], axis) + np.delete(means, np.s_[1::2], axis)) / 2
    check_node("Resize", [x, None, scales], mode="linear", expected=[means.round().astype("u1")])


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize(
    "steps",
    [
        "a = Cast<to = 1>(x)  b = Transpose<perm = [0, 3, 1, 2]>(a)",
        "a = Transpose<perm = [0, 3, 1, 2]>(x)  b = Cast<to = 1>(a)",
    ],
)
def test_a_picture_of_bytes_that_is_cast_and_then_resized(steps, mode):
    r = Random()
    resize = f'y = Resize<mode = "{mode}">(b, , , sizes)'
    text = f"g (uint8[1, H, W, 3] x) => (float[] y) {{ {steps}  {resize} }}"
    sides = [(32, 64), (24, 40), (48, 24), (16, 72), (4, 4), (8, 20), (20, 8), (8, 8), (40, 40)]
    pictures = ({"x": r.full_range(np.uint8, 1, *side, 3)} for side in sides)
    check_model(with_weights(text, sizes=[1, 3, 8, 8]), *pictures, atol=1e-4)


@pytest.mark.parametrize("time_axis", [0, 1])
@pytest.mark.parametrize("rest", [(), (5,), (2, 9)])
def test_reversed_sequences(time_axis, rest):
    r = Random()
    operands = [r.floats(6, 6, *rest), r.integers(1, 6, 6)]
    check_node("ReverseSequence", operands, time_axis=time_axis, batch_axis=1 - time_axis)


def test_sums_of_patches():
    def oracle(model, inputs):
        """ONNX Runtime misplaces the patches of this volume."""
        return ReferenceEvaluator(model).run(None, inputs)

    r = Random()
    for extents, kernel, positions, window in [
        ([9], [3], 4, {"strides": [2]}),
        ([5, 20], [3, 3], 100, {"pads": [1] * 4}),
        ([3, 6, 7], [2, 2, 3], 2 * 3 * 3, {"strides": [1, 2, 1], "dilations": [1, 1, 2]}),
    ]:
        patches = r.floats(2, 3 * np.prod(kernel), positions)
        check_node("Col2Im", [patches, extents, kernel], oracle=oracle, **window)


@pytest.mark.parametrize(
    ("shape", "message"), [((1, 7, 2), "not patches of 3 taps"), ((1, 6, 3), "has 2 positions")]
)
def test_patches_that_do_not_fit_are_refused(shape, message):
    with pytest.raises(LiteError, match=message):
        run_node("Col2Im", [Random().floats(*shape), [4], [3]])


def test_a_class_without_a_chance_is_never_drawn():
    logits = np.float32([[-np.inf, 0, -np.inf, 1, -np.inf]])
    (classes,) = run_node("Multinomial", [logits], sample_size=5000, seed=2.0)
    assert set(classes.ravel()) == {1, 3}
