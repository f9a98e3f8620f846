"""A small model that takes each way through the CUDA module, and checks of such models."""

import json

import numpy as np
from onnx import numpy_helper
from support.lite import Network
from support.onnx_models import Random, parse, run_onnxruntime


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


def check_layers(network, inputs=IMAGE):
    np.testing.assert_allclose(
        network.run(inputs)[0], run_onnxruntime(LAYERS, inputs)[0], 1e-4, 1e-5
    )


def profile(model, inputs, folder):
    """The operator and the algorithm of each step."""
    network = Network(model.SerializeToString())
    network.call("enable_profile_performance", folder / "profile.json")
    network.run(inputs)
    report = json.loads((folder / "profile.json").read_text())
    return [
        (
            report["graph_exec"]["operator"][step]["type"],
            report["profiler"]["opr_footprint"][step]["param"]["algorithm"],
        )
        for step in report["graph_exec"]["comp_seq"]
    ]
