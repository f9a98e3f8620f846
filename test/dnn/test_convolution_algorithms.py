"""Each class of convolution, through the cost model, beside outliers and against ONNX Runtime."""

import numpy as np
import pytest
from support.onnx_models import Random, check_model, single_node

# The operator, the input without its batch, the weights, the attributes.
LAYERS = {
    "dilated line": ("Conv", (64, 300), (48, 64, 7), {"dilations": [3], "pads": [9, 9]}),
    "causal line": ("Conv", (96, 200), (64, 96, 3), {"dilations": [8], "pads": [16, 0]}),
    "strided line": ("Conv", (128, 301), (128, 128, 3), {"strides": [2]}),
    "column": ("Conv", (64, 17, 17), (64, 64, 7, 1), {"pads": [3, 0, 3, 0]}),
    "5x5": ("Conv", (32, 21, 30), (48, 32, 5, 5), {"pads": [2] * 4}),
    "stride 2": ("Conv", (64, 61, 58), (64, 64, 3, 3), {"pads": [1] * 4, "strides": [2, 2]}),
    "volume": ("Conv", (32, 4, 15, 18), (32, 32, 3, 3, 3), {"pads": [1] * 6}),
    "to three channels": ("Conv", (32, 20, 40), (3, 32, 9, 9), {"pads": [4] * 4}),
    "to one channel": ("Conv", (64, 20, 40), (1, 64, 3, 3), {"pads": [1] * 4}),
    "transposed": ("ConvTranspose", (128, 16, 12), (128, 64, 4, 4), {"strides": [2, 2]}),
    "transposed to one": ("ConvTranspose", (32, 300), (32, 1, 16), {"strides": [8]}),
}


@pytest.mark.parametrize("name", LAYERS)
def test_a_bad_value_spoils_only_the_outputs_that_read_it(isa, name):
    op_type, shape, filters, attributes = LAYERS[name]
    r = Random()
    weights = r.floats(*filters) / np.float32(np.sqrt(shape[0] * np.prod(filters[2:])))
    model, clean = single_node(op_type, [r.floats(1, *shape), weights], **attributes)
    inputs = [clean]
    for bad in (np.nan, 1e20, -9999):
        x = clean["x0"].copy()
        x.flat[[0, x.size // 3 + 5, x.size - 1]] = bad
        inputs.append({"x0": x})
    check_model(model, *inputs, rtol=1e-3, atol=1e-4)
