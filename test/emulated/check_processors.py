"""The kernel tests and the data in ../shared, on processors that this machine is not."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support.abi import BUILD
from support.commands import output_of
from support.dumps import read_binary_dump
from support.networks import CNN, expected_outputs, picture
from support.onnx_folder import read_tensors
from support.prepacked import prepack, without_plain_weights
from support.shared_data import assert_passes

ARM = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu"]
PROCESSORS = {
    "ARM without dot product": ([*ARM, "cortex-a53"], BUILD / "aarch64"),
    "ARM with dot product": ([*ARM, "cortex-a76"], BUILD / "aarch64"),
    "x86-64 without AVX": (["qemu-x86_64", "-cpu", "Nehalem"], BUILD),
}
each_processor = pytest.mark.parametrize("processor", PROCESSORS)


def emulate(processor, program, *arguments):
    emulator, build = PROCESSORS[processor]
    return output_of(*emulator, build / "bin" / program, *arguments)


def run_model(processor, model, inputs, folder, *flags):
    """The files of the outputs, in the model's order."""
    folder.mkdir()
    for index, array in enumerate(inputs.values()):
        np.save(folder / f"{index}.npy", array)
    given = ";".join(f"{name}:{folder}/{index}.npy" for index, name in enumerate(inputs))
    flags = [f"--input={given}", f"--bin_out_dump={folder}", "--iter=1", "--warmup_iter=0", *flags]
    emulate(processor, "load_and_run", model, *flags)
    return sorted(folder.glob("run0-var*"), key=lambda path: int(path.name.split("var")[1]))


def in_parallel(function, items):
    assert items
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(function, items))


@each_processor
def test_kernels_and_passes(processor):
    in_parallel(lambda program: emulate(processor, program), ["test_dnn", "test_passes"])


@each_processor
def test_models_and_cases(processor, shared, tmp_path):
    def check(data_set):
        name = data_set.parent.name
        tensors = map(onnx.load_tensor, data_set.glob("input_*.pb"))
        inputs = {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}
        folder = tmp_path / f"{name}-{data_set.name}"
        files = run_model(processor, data_set.parent / "model.onnx", inputs, folder)
        for file, expected in zip(files, read_tensors(data_set, "output"), strict=True):
            assert_passes(name, str(file), read_binary_dump(file)[1], expected)

    in_parallel(check, [*shared.glob("models/onnx/*/test_data_*"), *shared.glob("cases/*/test_d*")])


@each_processor
def test_a_megengine_model(processor, shared, tmp_path):
    points = {"data": np.float32([[0.5, 0.5], [0.5, -0.5], [0.1, -0.05]])}
    (file,) = run_model(processor, shared / "models/mge/xornet_a.mge", points, tmp_path / "run")
    np.testing.assert_allclose(read_binary_dump(file)[1][:, 1], [2e-6, 0.999989, 0.516483], 0, 1e-5)


def test_arm_uses_the_weights_that_this_processor_packed_for_it(tmp_path):
    inputs = picture(40, 40)
    model = tmp_path / "model.wren"
    model.write_bytes(without_plain_weights(prepack(CNN, inputs, "neon", model)))
    (file,) = run_model("ARM with dot product", model, inputs, tmp_path / "run", "--multithread=2")
    (expected,) = expected_outputs(CNN, inputs)
    np.testing.assert_allclose(read_binary_dump(file)[1], expected, 1e-4, 1e-4)
