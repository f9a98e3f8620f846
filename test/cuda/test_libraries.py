"""What cuBLASLt and cuDNN refuse, and where they would differ from the CPU."""

import numpy as np
import pytest
from support.cuda_models import IMAGE, LAYERS, check_layers, profile, with_weights
from support.lite import LiteError, Network
from support.onnx_models import Random, check_model

UNSUPPORTED_SHAPE = 3002
# cuDNN files these under "not supported" too.
BROKEN_INSTALLATIONS = {
    3005: "INCOMPATIBLE_CUDA_DRIVER",
    3006: "INCOMPATIBLE_CUDART",
    3007: "ARCH_MISMATCH",
    3008: "RUNTIME_PREREQUISITE_MISSING",
    3009: "SUBLIBRARY_UNAVAILABLE",
}


@pytest.mark.parametrize(
    ("refusal", "value", "algorithms"),
    [
        ("no refusal", 1, {"cudnn", "cublasLt"}),
        ("libraries refuse to fuse", 1, {"cudnn", "cublasLt"}),
        ("libraries refuse", 1, {"cuda direct convolution", "cuda direct product"}),
        ("status of cuDNN's heuristic", UNSUPPORTED_SHAPE, {"cuda direct convolution", "cublasLt"}),
        ("status of cuDNN's first choice", UNSUPPORTED_SHAPE, {"cudnn", "cublasLt"}),
        ("choices that cuBLASLt refuses to run", 1, {"cudnn", "cublasLt"}),
    ],
)
def test_what_the_libraries_refuse_is_done_another_way(
    simulator, tmp_path, refusal, value, algorithms
):
    simulator[refusal] = value
    check_model(LAYERS, IMAGE, IMAGE)
    steps = profile(LAYERS, IMAGE, tmp_path)
    assert {how for op, how in steps if op.startswith(("Conv", "MatMul"))} == algorithms


def test_a_refusal_to_run_any_choice_is_an_error(simulator):
    simulator["choices that cuBLASLt refuses to run"] = 2
    with pytest.raises(LiteError, match="cublasLtMatmul failed"):
        check_layers(Network(LAYERS.SerializeToString()))
    for choice in ("first", "second"):
        simulator[f"status of cuDNN's {choice} choice"] = UNSUPPORTED_SHAPE
    with pytest.raises(LiteError, match="cudnnConvolutionForward failed"):
        check_layers(Network(LAYERS.SerializeToString()))


@pytest.mark.parametrize("part", ["heuristic", "candidates", "workspace", "first choice"])
def test_a_broken_installation_is_an_error_not_a_slow_kernel(simulator, part):
    for status, name in BROKEN_INSTALLATIONS.items():
        simulator[f"status of cuDNN's {part}"] = status
        with pytest.raises(LiteError, match=name):
            check_layers(Network(LAYERS.SerializeToString()))


@pytest.mark.parametrize(
    ("layer", "x", "w", "b"),
    [
        ("Conv(x, w, b)", (1, 4, 5, 5), (8, 4, 3, 3), (8,)),
        ("Conv(x, w, b)", (1, 4, 5, 5), (8, 4, 1, 1), (8,)),
        ("Gemm(x, w, b)", (3, 4), (4, 8), (8,)),
    ],
)
def test_relu_keeps_nan_as_on_the_cpu(gpu, layer, x, w, b):
    text = f"g (float{list(x)} x) => (y) {{ sums = {layer}  y = Relu(sums) }}"
    model, inputs = with_weights(text, w=w, b=b).SerializeToString(), {"x": Random().floats(*x)}
    inputs["x"].flat[0] = np.nan
    [expected] = Network(model, device_type=0).run(inputs)
    assert 0 < np.isnan(expected).mean() < 1
    np.testing.assert_allclose(Network(model).run(inputs)[0], expected, 1e-4, 1e-5)
