"""The published models and the fault cases in ../shared, at the tolerances of their READMEs."""

import numpy as np
import pytest
from support.onnx_folder import assert_matches, run_folder
from support.shared_data import MODELS, QUANTIZED, assert_passes

each_setting = pytest.mark.parametrize(
    "settings",
    [{"optimize": False}, {"optimize": True}, {"backwards": True, "threads": 2}],
    ids=["plain", "optimised", "backwards on two threads"],
)


def assert_fault_is_mended(name, actual, expected):
    typical = np.nanmedian(np.abs(expected.astype("f8")))
    assert_matches(actual, expected, 1e-3, 1e-4 * max(1, typical), name)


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


@each_setting
def test_faults_that_gave_wrong_values(shared, backend, settings):
    folders = [path.parent for path in sorted(shared.glob("faults/wrong/*/model.onnx"))]
    assert folders
    for folder in folders:
        for name, actual, expected in run_folder(folder, **settings):
            if folder.name.startswith("qlinear"):
                assert np.abs(actual.astype(int) - expected).max() <= 1, name
            else:
                assert_fault_is_mended(name, actual, expected)


@each_setting
def test_faults_that_were_refused(shared, backend, settings):
    folders = [path.parent for path in sorted(shared.glob("faults/refused/*/model.onnx"))]
    assert folders
    for folder in folders:
        # A LiteNetwork must be told of such an input. test/onnxruntime_module runs it.
        if folder.name != "initializer_override":
            for name, actual, expected in run_folder(folder, **settings):
                assert_fault_is_mended(f"{folder.name}: {name}", actual, expected)
