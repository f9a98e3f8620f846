"""The unit tests and the data in ../shared, on systems and processors that this machine is not."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support.abi import ROOT
from support.lite import Network
from support.networks import CNN, expected_outputs, picture
from support.onnx_folder import read_tensors
from support.prepacked import ALL_ISAS, prepack, without_checksums, without_plain_weights
from support.shared_data import assert_passes


def in_parallel(function, items):
    assert items
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(function, items))


def data_sets(shared, pattern):
    return sorted([*shared.glob(f"models/onnx/*/{pattern}"), *shared.glob(f"cases/*/{pattern}")])


def assert_outputs(outputs, data_set):
    name = data_set.parent.name
    for actual, expected in zip(outputs, read_tensors(data_set, "output"), strict=True):
        assert_passes(name, f"{name}/{data_set.name}", actual, expected)


def save_here(model, path):
    Network(model).call("dump_layout_transform_model", path)
    return path


def test_unit_tests(platform):
    """These take minutes, so a program that has passed under a launcher is not run there again."""
    passed = Path(os.environ["WRENLITE_CACHE"]) / "platforms"
    passed.mkdir(parents=True, exist_ok=True)

    def check(name):
        digest = hashlib.sha256(repr(platform.launcher).encode())
        for part in sorted(platform.program(name).parent.glob(f"{name}*")):
            digest.update(part.read_bytes())
        stamp = passed / digest.hexdigest()
        if not stamp.exists():
            assert "All tests passed" in platform.output_of(name)
            stamp.touch()

    in_parallel(check, platform.unit_tests)


def test_models_and_cases_pass_there_and_from_its_wren_files_here(platform, shared, tmp_path):
    def check(data_set):
        inputs = read_tensors(data_set, "input")
        folder = tmp_path / f"{data_set.parent.name}-{data_set.name}"
        assert_outputs(platform.run(data_set.parent / "model.onnx", inputs, folder), data_set)
        saved = Network(folder / "saved.wren")
        assert_outputs(saved.run(dict(zip(saved.input_names, inputs, strict=True))), data_set)

    in_parallel(check, data_sets(shared, "test_data_set_*"))


def test_wren_files_from_here_pass_there(platform, shared, tmp_path):
    def check(data_set):
        folder = tmp_path / data_set.parent.name
        model = save_here(data_set.parent / "model.onnx", folder.with_suffix(".wren"))
        assert_outputs(platform.run(model, read_tensors(data_set, "input"), folder), data_set)

    # Pictures take long under emulation, and their models store nothing that the others do not.
    def is_quick(data_set):
        return sum(path.stat().st_size for path in data_set.glob("input_*")) < 100_000

    in_parallel(check, list(filter(is_quick, data_sets(shared, "test_data_set_0"))))


def test_every_operator_is_stored_as_it_is_here(platform, tmp_path):
    """So what one platform writes, any other reads."""
    model = max(ROOT.glob("test/wren/version_*/operators.wren"))
    platform.run(model, [], tmp_path / "there")
    expected = save_here(model, tmp_path / "here.wren").read_bytes()
    assert (tmp_path / "there/saved.wren").read_bytes() == expected


def test_a_megengine_model(platform, shared, tmp_path):
    points = np.float32([[0.5, 0.5], [0.5, -0.5], [0.1, -0.05]])
    (classes,) = platform.run(shared / "models/mge/xornet_a.mge", [points], tmp_path / "run")
    np.testing.assert_allclose(classes[:, 1], [0.000002, 0.999989, 0.516483], 0, 1e-5)


def test_weights_that_this_machine_packed_are_used(platform, tmp_path):
    inputs = picture(40, 40)
    model = tmp_path / "model.wren"
    file = without_checksums(prepack(CNN, inputs, ALL_ISAS, model))
    model.write_bytes(without_plain_weights(file))
    (actual,) = platform.run(model, inputs.values(), tmp_path / "run")
    np.testing.assert_allclose(actual, expected_outputs(CNN, inputs)[0], 1e-4, 1e-4)


@pytest.mark.where(lambda platform: platform.has_tool)
def test_load_and_run_classifies_the_sample(platform):
    arguments = ["fashion.onnx", "--input=sample.png", "--labels=labels.txt", "--top=1"]
    flags = ["--iter=1", "--verify", "--multithread=2"]
    folder = ROOT / "example/classifier"
    assert "Ankle boot" in platform.output_of("load_and_run", *arguments, *flags, cwd=folder)
