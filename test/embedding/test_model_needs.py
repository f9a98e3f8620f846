"""A build for particular models keeps only the algorithms that their convolutions can use."""

import numpy as np
import pytest
from support.abi import BUILD
from support.commands import output_of
from support.networks import mobilenet_v2
from support.onnx_models import with_weights

ALGORITHMS = {"feature:winograd", "feature:narrow_convolutions"}


def algorithms_for(model, folder):
    (folder / "model.onnx").write_bytes(model)
    return set(output_of(BUILD / "bin/model_needs", folder / "model.onnx").split()) & ALGORITHMS


def test_mobilenet_needs_neither(tmp_path):
    assert algorithms_for(mobilenet_v2(), tmp_path) == set()


@pytest.mark.parametrize(
    ("node", "weights", "expected"),
    [
        ("Conv", (32, 32, 3, 3), {"feature:winograd"}),
        ("Conv", (32, 32, 7), {"feature:winograd"}),
        ("Conv<strides = [4, 4]>", (32, 32, 4, 4), set()),
        ("Conv", (3, 32, 1, 1), {"feature:narrow_convolutions"}),
        ("Conv<group = 8>", (32, 4, 3, 3), {"feature:narrow_convolutions"}),
        ("ConvTranspose", (32, 32, 3, 3), ALGORITHMS),
    ],
)
def test_one_layer(node, weights, expected, tmp_path):
    text = f"g (float[] x) => (float[] y) {{ y = {node}(x, w) }}"
    model = with_weights(text, w=np.ones(weights, np.float32))
    assert algorithms_for(model.SerializeToString(), tmp_path) == expected
