"""What older converters wrote beside the specification, against ONNX Runtime and numpy."""

import numpy as np
import pytest
from support.lite import LiteError
from support.onnx_models import Random, check_model, check_node, run_node, single_node

IMAGE = Random().floats(2, 3, 6, 7)


@pytest.mark.parametrize(
    ("op_type", "attributes"),
    [
        ("Affine", {"alpha": 0.5, "beta": -2.0}),
        ("Crop", {"border": [1, 2, 0, 1]}),
        ("Crop", {"border": [1, 2, 0, 0], "scale": [3, 4]}),
        ("ImageScaler", {"scale": 0.5, "bias": [1.0, 2.0, 3.0]}),
        ("MeanVarianceNormalization", {"across_channels": 1, "normalize_variance": 1}),
        ("MeanVarianceNormalization", {"across_channels": 0, "normalize_variance": 0}),
        ("ParametricSoftplus", {"alpha": 0.5, "beta": 2.0}),
        ("Scale", {"scale": 3.0}),
        ("ScaledTanh", {"alpha": 0.5, "beta": 2.0}),
        ("ThresholdedRelu", {"alpha": 0.5}),
    ],
)
def test_experimental_operators(op_type, attributes):
    check_node(op_type, [IMAGE], opset=7, **attributes)


def test_dynamic_slice():
    check_node("DynamicSlice", [IMAGE, [1, -3], [100, -1], [1, 3]], opset=9)


@pytest.mark.parametrize("shape", [(3,), (3, 6, 7)], ids=["as MXNet wrote it", "as specified"])
def test_batch_normalization_that_is_not_spatial(shape):
    statistics = np.abs(Random(1).floats(4, *shape))
    scale, bias, mean, variance = statistics.reshape(4, 3, *shape[1:] or (1, 1))
    expected = (IMAGE - mean) / np.sqrt(variance + np.float32(1e-5)) * scale + bias
    model, fed = single_node("BatchNormalization", [IMAGE, *statistics], spatial=0, opset=7)
    check_model(model, fed, oracle=lambda *_: [expected])


@pytest.mark.parametrize("empty", [(0,), (1, 1, 0, 1), (0, 0, 0, 0), (2, 3, 0, 7), (0, 3, 5, 7)])
@pytest.mark.parametrize("axis", [2, -2])
def test_an_empty_tensor_of_any_shape_adds_nothing_to_a_concatenation(empty, axis):
    nothing = np.zeros(empty, "f4")
    check_node("Concat", [nothing, IMAGE], axis=axis, expected=[IMAGE])
    twice = np.concatenate([IMAGE, IMAGE], axis)
    check_node("Concat", [IMAGE, nothing, IMAGE], axis=axis, expected=[twice])
    with pytest.raises(LiteError, match="cannot join"):
        run_node("Concat", [nothing, IMAGE, IMAGE[:1]], axis=axis)


@pytest.mark.parametrize("mode", ["linear", "nearest", "cubic"])
@pytest.mark.parametrize("scales", [[1.5, 1.5], [0.6, 2.3]])
def test_align_corners_spaces_samples_by_the_rounded_extent(mode, scales):
    options = {"mode": mode, "coordinate_transformation_mode": "align_corners", "opset": 19}
    check_node("Resize", [IMAGE, None, np.float32([1, 1, *scales])], **options)


def test_unpooling_takes_its_indices_to_be_for_the_given_shape():
    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    maxima, indices = run_node("MaxPool", [IMAGE], outputs=2, **window)
    check_node("MaxUnpool", [maxima, indices, IMAGE.shape], **window)


def test_a_domain_need_not_be_imported():
    model, fed = single_node("ms.Gelu", [IMAGE])
    del model.opset_import[1]
    check_model(model, fed)
