"""The published models in ../shared, and the tolerances of its READMEs."""

import numpy as np
from support.onnx_folder import assert_matches

QUANTIZED = {"shufflenet_v2_int8": 1.0, "minifas_dynquant": 0.4}
MODELS = [
    "basic_pitch", "blazeface_e2e", "dtln_stage1", "gtcrn_stream", "magika", "mnist_cntk",
    "ppocr_cls", "ppocr_v3_det", "silero_vad", "ultraface_rfb320", "vittrack", "yunet_dynamic",
]  # fmt: skip


def assert_passes(folder_name, name, actual, expected):
    """For an output of one of the models, or else of one of the fault cases."""
    if folder_name in QUANTIZED:
        np.testing.assert_allclose(actual, expected, 0, QUANTIZED[folder_name], strict=True)
        np.testing.assert_array_equal(actual.argmax(-1), expected.argmax(-1))
    elif folder_name in MODELS:
        assert_matches(actual, expected, 1e-3, 1e-4, name)
    else:
        atol = 5e-4 if folder_name == "conv3x3_tiles_accuracy" else 1e-5
        assert_matches(actual, expected, 1e-4, atol, name)
