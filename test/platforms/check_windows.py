"""What is particular to Windows: code pages, the DLL, and the forms of its paths."""

import json
import re
import shutil

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support.abi import ROOT
from support.commands import output_of
from support.lite import Network
from support.platforms import PLATFORMS
from support.tiny_models import DENSE, dense

WINDOWS = PLATFORMS["windows"]
FOLDER = "é модель 🐦"
ROW = np.float32([[1, 2, 0]])


def save_with_external_data(path, location):
    """The data goes beside the model, under the last name in `location`."""
    model = onnx.load_from_string(DENSE)
    (weights,) = model.graph.initializer
    path.parent.mkdir(exist_ok=True)
    path.with_name(location.split("\\")[-1]).write_bytes(numpy_helper.to_array(weights).tobytes())
    weights.ClearField("float_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    weights.external_data.add(key="location", value=location)
    path.write_bytes(model.SerializeToString())
    return path


@pytest.mark.parametrize("program", ["utf8_paths", "utf8_paths_static"])
def test_the_c_api_takes_utf8_paths(program, tmp_path):
    folder = tmp_path / FOLDER
    shutil.copy(save_with_external_data(folder / "模型.onnx", "權重.data"), tmp_path / "copy.onnx")

    *results, missing, not_utf8 = WINDOWS.output_of(program, cwd=tmp_path).splitlines()
    assert results == ["{:g} {:g}".format(*dense(ROW)[0])] * 3
    assert missing.startswith(f"cannot open '{FOLDER}/缺.onnx': File not found")
    assert not_utf8 == "the path 'caf?.onnx' is not UTF-8"

    written = {"模型.wren", "профиль.json", "кэш", "値.txt", "値"}
    assert {path.name for path in folder.iterdir()} == written | {"模型.onnx", "權重.data"}
    assert json.loads((folder / "профиль.json").read_text())
    assert list((folder / "値").iterdir())
    assert (Network(folder / "模型.wren").run({"x": ROW})[0] == dense(ROW)).all()


def test_load_and_run_takes_and_prints_any_path(tmp_path):
    shutil.copytree(ROOT / "example/classifier", tmp_path / FOLDER)
    inputs = [f"--input={FOLDER}/sample.png", f"--labels={FOLDER}\\labels.txt", "--iter=1"]
    outputs = [f"--model_dump={FOLDER}/模型.wren", f"--report={FOLDER}/отчёт.html"]
    for model, flags in [("fashion.onnx", outputs), ("模型.wren", ["--map_model"])]:
        text = WINDOWS.output_of("load_and_run", f"{FOLDER}/{model}", *inputs, *flags, cwd=tmp_path)
        assert "Ankle boot" in text
    assert "Ankle boot" in (tmp_path / FOLDER / "отчёт.html").read_text()
    assert "cannot open '缺🐦.onnx'" in WINDOWS.error_of("load_and_run", "缺🐦.onnx")


def test_saving_over_a_mapped_model_leaves_a_whole_one(tmp_path):
    """Wine 8 cannot replace an open file, as is so on FAT and on network drives."""
    model = tmp_path / "model.wren"
    Network(DENSE).call("dump_layout_transform_model", model)
    flags = ["--input={1,3}", "--iter=1", "--map_model", f"--model_dump={model}"]
    assert "model.wren': Access denied" in WINDOWS.error_of("load_and_run", model, *flags)
    assert list(tmp_path.iterdir()) == [model]
    assert (Network(model).run({"x": ROW})[0] == dense(ROW)).all()


@pytest.mark.parametrize("location", ["..\\w", "\\w", "Z:w", "Z:\\w"])
def test_external_data_stays_in_the_models_folder(location, tmp_path):
    model = save_with_external_data(tmp_path / "model.onnx", location)
    assert "outside the model's folder" in WINDOWS.refusal(model, [ROW], tmp_path / "run")


def test_the_dll_exports_the_api_and_needs_only_the_system():
    listing = output_of("objdump", "--private-headers", WINDOWS.build / "bin/lite_shared.dll")
    table = listing.split("[Ordinal/Name Pointer] Table")[1].split("\n\n")[0]
    exports = set(re.findall(r"(\S+)$", table, re.M))
    c_names = {name for name in exports if not name.startswith("_Z")}
    assert c_names >= set((ROOT / "test/lite/abi/symbols.txt").read_text().split())
    assert all(name.startswith(("LITE_", "wrenlite_", "default_")) for name in c_names)
    assert {"4lite" in name for name in exports - c_names} == {True}

    imports = re.findall(r"DLL Name: (\S+)", listing)
    assert "KERNEL32.dll" in imports
    assert [name for name in imports if not re.match("KERNEL32|ADVAPI32|api-ms-win-", name)] == []
