"""The published models and the fault cases in ../shared, at the tolerances of their READMEs."""

import numpy as np
import pytest
from support.onnx_folder import check_folder, run_folder

QUANTIZED = {"shufflenet_v2_int8": 1.0, "minifas_dynquant": 0.4}
MODELS = [
    "basic_pitch", "blazeface_e2e", "dtln_stage1", "gtcrn_stream", "magika", "mnist_cntk",
    "ppocr_cls", "ppocr_v3_det", "silero_vad", "ultraface_rfb320", "vittrack", "yunet_dynamic",
]  # fmt: skip


each_setting = pytest.mark.parametrize(
    "settings",
    [{"optimize": False}, {"optimize": True}, {"backwards": True, "threads": 2}],
    ids=["plain", "optimised", "backwards on two threads"],
)


def test_no_model_is_left_out(shared):
    found = {path.parent.name for path in shared.glob("models/onnx/*/model.onnx")}
    assert found == {*MODELS, *QUANTIZED}


@each_setting
@pytest.mark.parametrize("name", MODELS)
def test_float_model(shared, isa, name, settings):
    check_folder(shared / "models/onnx" / name, 1e-3, 1e-4, **settings)


@each_setting
@pytest.mark.parametrize("name", QUANTIZED)
def test_quantized_model(shared, isa, name, settings):
    for _, actual, expected in run_folder(shared / "models/onnx" / name, **settings):
        np.testing.assert_allclose(actual, expected, 0, QUANTIZED[name], strict=True)
        np.testing.assert_array_equal(actual.argmax(-1), expected.argmax(-1))


@each_setting
def test_cases(shared, isa, settings):
    folders = [path.parent for path in sorted(shared.glob("cases/*/model.onnx"))]
    assert folders
    for folder in folders:
        check_folder(
            folder, 1e-4, 5e-4 if folder.name == "conv3x3_tiles_accuracy" else 1e-5, **settings
        )
