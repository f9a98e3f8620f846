"""The float operators that ONNX Runtime's optimiser leaves, against ONNX Runtime."""

import numpy as np
import pytest
from support.onnx_models import Random, check_node


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [
        ("Relu", []),
        ("Tanh", []),
        ("Sigmoid", []),
        ("LeakyRelu", [0.2]),
        ("Clip", [-1.0, 2.0]),
        ("HardSigmoid", [0.3, 0.4]),
    ],
)
def test_fused_conv(activation, parameters):
    r = Random()
    inputs = [r.floats(1, 4, 5, 5), r.floats(6, 4, 3, 3), r.floats(6), r.floats(1, 6, 3, 3)]
    options = {"activation_params": parameters} if parameters else {}
    for count in [2, 4]:
        check_node("ms.FusedConv", inputs[:count], activation=activation, **options)


def test_fused_gemm():
    r = Random()
    inputs = [r.floats(4, 3), r.floats(5, 4), r.floats(5)]
    options = {"transA": 1, "transB": 1, "alpha": 0.5, "beta": 2.0}
    check_node("ms.FusedGemm", inputs, activation="Relu", **options)
    check_node(
        "ms.FusedGemm",
        inputs,
        activation="HardSigmoid",
        activation_alpha=0.3,
        activation_beta=0.4,
        **options,
    )


def test_fused_matmul():
    r = Random()
    inputs = [r.floats(3, 3, 3, 3), r.floats(3, 3, 3, 3)]
    for flags in np.ndindex(2, 2, 2, 2):
        options = dict(zip(["transA", "transB", "transBatchA", "transBatchB"], flags, strict=True))
        check_node("ms.FusedMatMul", inputs, alpha=0.3, **options)


def test_the_gelu_family():
    r = Random()
    x, bias = r.floats(2, 3, 8) * 2, r.floats(8)
    check_node("ms.Gelu", [x])
    check_node("ms.BiasGelu", [x, bias])
    check_node("ms.FastGelu", [x])
    check_node("ms.FastGelu", [x, bias])
    check_node("ms.QuickGelu", [x], alpha=1.3)


@pytest.mark.parametrize(
    ("op_type", "vectors"), [("SkipLayerNormalization", 3), ("SkipSimplifiedLayerNormalization", 2)]
)
def test_skip_normalisation(op_type, vectors):
    r = Random()
    for count in range(1, vectors + 1):
        inputs = [r.floats(2, 3, 8), r.floats(2, 3, 8), *r.floats(count, 8)]
        check_node(f"ms.{op_type}", inputs, epsilon=0.01)
