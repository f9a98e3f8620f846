"""A small model that takes each way through the CUDA module."""

from onnx import numpy_helper
from support.onnx_models import Random, parse


def with_weights(text, **shapes):
    model, random = parse(text), Random()
    model.graph.initializer.extend(
        numpy_helper.from_array(random.floats(*shape) / 4, name) for name, shape in shapes.items()
    )
    return model


LAYERS = with_weights(
    """layers (float[N, 4, 6, 6] x) => (float[N, 5] y) {
        first = Conv<pads = [1, 1, 1, 1]>(x, w1, b1)
        rectified = Relu(first)
        second = Conv<pads = [0, 0, 1, 1], strides = [2, 2]>(rectified, w2)
        gated = Sigmoid(second)
        third = ConvTranspose(gated, w3)
        pooled = GlobalAveragePool(third)
        flat = Flatten(pooled)
        product = Gemm(flat, w4, b4)
        scores = Relu(product)
        y = Softmax(scores)
    }""",
    w1=(8, 4, 3, 3),
    b1=(8,),
    w2=(8, 8, 3, 3),
    w3=(8, 4, 2, 2),
    w4=(4, 5),
    b4=(5,),
)
IMAGE = {"x": Random(1).floats(2, 4, 6, 6)}
