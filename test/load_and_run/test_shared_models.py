"""Every task, on each published model and on the .wren file made from it."""

import json

import numpy as np
import pytest
from support.onnx_folder import read_tensors

ONNX = [
    "basic_pitch", "blazeface_e2e", "dtln_stage1", "gtcrn_stream", "magika", "minifas_dynquant",
    "mnist_cntk", "ppocr_cls", "ppocr_v3_det", "shufflenet_v2_int8", "silero_vad",
    "ultraface_rfb320", "vittrack", "yunet_dynamic",
]  # fmt: skip
MGE = ["conv_backward_filter", "reshape_chain", "xornet_a", "xornet_b"]
# From the README beside the models.
ABSOLUTE_TOLERANCES = {"shufflenet_v2_int8": 1.0, "minifas_dynquant": 0.4}
MODELS = [*(f"onnx/{name}/model.onnx" for name in ONNX), *(f"mge/{name}.mge" for name in MGE)]


def test_no_model_is_left_out(shared, tool):
    folder = shared / "models"
    found = {
        str(path.relative_to(folder))
        for path in folder.rglob("*")
        if path.suffix in (".onnx", ".mge")
    }
    [refused] = found - set(MODELS)
    assert "in-house format" in tool.run(folder / refused, "--model_info", status=1).stdout


@pytest.mark.parametrize("path", MODELS)
def test_all_tasks_with_nothing_but_the_model(shared, tool, tmp_path, path):
    tasks = ["--model_info", "--layers", "--iter=2"]
    files = ["--trace=trace", "--report=report", "--save_outputs=outputs", "--model_dump=saved"]
    printed = tool.run(shared / "models" / path, *tasks, *files, "--verify").stdout
    for section in ("inputs:", "operators:", "arithmetic:", "planned memory:", "by operator:"):
        assert section in printed
    assert "test #0: passed\n  the reference kernels agree" in printed
    assert '"layers":[{"name"' in (tmp_path / "report").read_text()

    # A .wren file keeps no names of axes, but gets the same seeded inputs.
    findings = tool.findings("saved", *tasks, "--expect=outputs")
    assert all(output["as_expected"] for output in findings["tests"][0]["outputs"])
    events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
    assert [x["name"] for x in events if x["ph"] == "X"] == [x["name"] for x in findings["layers"]]


@pytest.mark.parametrize("name", ONNX)
def test_published_outputs(shared, tool, tmp_path, name):
    folder, atol = shared / "models/onnx" / name, ABSOLUTE_TOLERANCES.get(name, 1e-4)
    tests = tool.findings(folder, f"--atol={atol}", "--save_outputs=.")["tests"]
    assert [test["name"] for test in tests] == sorted(
        x.name for x in folder.glob("test_data_set_*")
    )
    for test in tests:
        saved = tmp_path / (test["name"] if len(tests) > 1 else "")
        for index, expected in enumerate(read_tensors(folder / test["name"], "output")):
            assert test["outputs"][index]["as_expected"]
            np.testing.assert_allclose(np.load(saved / f"output_{index}.npy"), expected, 1e-3, atol)
