"""Padding, concatenations and pooling that the load rewrites give ONNX Runtime's results."""

import numpy as np
import pytest
from support.onnx_models import Random, check_model, with_weights


def images(channels):
    return [{"x": Random(side).floats(1, channels, side, side + 3)} for side in (20, 31, 5, 26)]


@pytest.mark.parametrize(
    ("pads", "value", "mode", "attributes"),
    [
        ([0, 0, 0, 0, 0, 0, 1, 1], 0, "constant", "strides = [2, 2]"),
        ([0, 0, 2, 0, 0, 0, 0, 1], 0, "constant", "pads = [1, 2, 0, 1]"),
        # Some windows then hold nothing but padding.
        ([0, 0, 9, 7, 0, 0, 5, 8], 0, "constant", "dilations = [1, 2]"),
        ([0, 0, 9, 7, 0, 0, 5, 8], 0, "constant", "dilations = [1, 1]"),
        # These must stay.
        ([0, 0, 1, 1, 0, 0, 1, 1], 0.5, "constant", "group = 1"),
        ([0, 0, 1, 1, 0, 0, 1, 1], 0, "edge", "group = 1"),
        ([0, 0, -1, 1, 0, 0, 1, 1], 0, "constant", "group = 1"),
        ([1, 0, 1, 1, 0, 0, 1, 1], 0, "constant", "group = 1"),
        ([0, 0, 1, 1, 0, 0, 1, 1], 0, "constant", 'auto_pad = "SAME_UPPER"'),
    ],
)
@pytest.mark.parametrize(("inputs", "outputs"), [(32, 32), (32, 2), (2, 2)])
def test_padding_before_a_convolution(inputs, outputs, pads, value, mode, attributes):
    model = with_weights(
        f"""g (float[1, {inputs}, rows, columns] x) => (float[] y) {{
        p = Pad<mode = "{mode}">(x, pads, value)  y = Conv<{attributes}>(p, w) }}""",
        pads=pads,
        value=np.float32(value),
        w=Random().floats(outputs, inputs, 3, 3) / 17,
    )
    check_model(model, *images(inputs), atol=1e-4)


@pytest.mark.parametrize("returned", ["", ", float[] ab"])
def test_a_densely_connected_block(returned):
    r = Random()
    model = with_weights(
        f"""g (float[1, 8, rows, columns] x) => (float[] y, float[] other{returned}) {{
        a = Conv(x, wa)  b = Conv<pads = [1, 1, 1, 1]>(a, wb)
        ab = Concat<axis = 1>(a, b)  rectified = Relu(ab)  c = Conv(rectified, wc)
        abc = Concat<axis = 1>(a, b, c)  d = Conv<pads = [1, 1, 1, 1]>(abc, wd)
        abcd = Concat<axis = 1>(a, b, c, d)  y = Neg(abcd)
        other = Concat<axis = 1>(a, c, b, d, x) }}""",
        wa=r.floats(16, 8, 1, 1) / 3,
        wb=r.floats(5, 16, 3, 3) / 12,
        wc=r.floats(7, 21, 1, 1) / 4,
        wd=r.floats(9, 28, 3, 3) / 16,
    )
    check_model(model, *images(8), atol=1e-4)


@pytest.mark.parametrize(
    "attributes",
    [
        "strides = [2, 2]",
        "strides = [2, 3], ceil_mode = 1, count_include_pad = 1",
        "strides = [2, 2], pads = [1, 1, 1, 1], count_include_pad = 1",
    ],
)
def test_an_average_after_a_pointwise_convolution(attributes):
    r = Random()
    model = with_weights(
        f"""g (float[1, 8, rows, columns] x) => (float[] y) {{
        c = Conv(x, w, b)  y = AveragePool<kernel_shape = [2, 2], {attributes}>(c) }}""",
        opset=19,
        w=r.floats(20, 8, 1, 1),
        b=r.floats(20) + 3,
    )
    check_model(model, *images(8))
