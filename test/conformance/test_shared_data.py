"""The published models and the fault cases in ../shared, at the tolerances of their READMEs."""

import pytest
from support.onnx_folder import run_folder
from support.shared_data import MODELS, QUANTIZED, assert_passes

each_setting = pytest.mark.parametrize(
    "settings",
    [{"optimize": False}, {"optimize": True}, {"backwards": True, "threads": 2}],
    ids=["plain", "optimised", "backwards on two threads"],
)


def test_no_model_is_left_out(shared):
    found = {path.parent.name for path in shared.glob("models/onnx/*/model.onnx")}
    assert found == {*MODELS, *QUANTIZED}


@each_setting
@pytest.mark.parametrize("name", [*MODELS, *QUANTIZED])
def test_model(shared, backend, name, settings):
    for output in run_folder(shared / "models/onnx" / name, **settings):
        assert_passes(name, *output)


@each_setting
def test_cases(shared, backend, settings):
    folders = [path.parent for path in sorted(shared.glob("cases/*/model.onnx"))]
    assert folders
    for folder in folders:
        for output in run_folder(folder, **settings):
            assert_passes(folder.name, *output)
