"""The kernel tests and the data in ../shared, on processors that this machine is not."""

import ctypes
import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support.abi import BUILD, ROOT, Layout
from support.commands import output_of
from support.lite import DTYPES, layout_of
from support.networks import CNN, expected_outputs, picture
from support.onnx_folder import read_tensors
from support.prepacked import prepack, without_checksums, without_plain_weights
from support.shared_data import assert_passes

ARM = "aarch64-linux-gnu-gcc", BUILD / "aarch64", ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
PROCESSORS = {
    "cortex-a53": ARM,
    "cortex-a76": ARM,  # has dot product
    "Nehalem": ("cc", BUILD, ["qemu-x86_64"]),  # has no AVX
}


class Processor:
    def __init__(self, name, folder):
        compiler, self.build, emulator = PROCESSORS[name]
        self.name = name
        self.emulator = [*emulator, "-cpu", name]
        self.runner = folder / "run_model"
        flags = [f"-I{ROOT / layer}/include" for layer in ("lite", "lite-c")]
        flags += [f"-L{self.build}/lib", "-llite_shared", f"-Wl,-rpath,{self.build}/lib"]
        output_of(compiler, Path(__file__).with_name("run_model.c"), "-o", self.runner, *flags)

    def run(self, model, inputs, folder):
        folder.mkdir()
        for index, array in enumerate(map(np.ascontiguousarray, inputs)):
            layout = layout_of(array.shape, array.dtype)
            (folder / f"input{index}").write_bytes(bytes(layout) + array.tobytes())
        output_of(*self.emulator, self.runner, model, folder)
        count = len(list(folder.glob("output*")))
        return [read_output(folder / f"output{index}") for index in range(count)]


def read_output(path):
    data = path.read_bytes()
    layout = Layout.from_buffer_copy(data)
    elements = np.frombuffer(data[ctypes.sizeof(layout) :], DTYPES[layout.data_type])
    return elements.reshape(layout.shapes[: layout.ndim])


@pytest.fixture(scope="module", params=PROCESSORS)
def processor(request, tmp_path_factory):
    return Processor(request.param, tmp_path_factory.mktemp("runner"))


def in_parallel(function, items):
    assert items
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(function, items))


def test_kernels_and_passes(processor):
    """These take minutes, so a program that has passed on a processor is not run there again."""
    passed = Path(os.environ["WRENLITE_CACHE"]) / "emulated"
    passed.mkdir(parents=True, exist_ok=True)

    def check(program):
        stamp = passed / f"{processor.name}-{hashlib.sha256(program.read_bytes()).hexdigest()}"
        if not stamp.exists():
            output_of(*processor.emulator, program)
            stamp.touch()

    # Passes do not depend on the processor, and the x86-64 build has tested them natively.
    names = ["test_dnn", "test_passes"] if processor.name == "cortex-a53" else ["test_dnn"]
    in_parallel(check, [processor.build / "bin" / name for name in names])


def test_models_and_cases(processor, shared, tmp_path):
    def check(data_set):
        name = data_set.parent.name
        inputs, folder = read_tensors(data_set, "input"), tmp_path / f"{name}-{data_set.name}"
        outputs = processor.run(data_set.parent / "model.onnx", inputs, folder)
        for actual, expected in zip(outputs, read_tensors(data_set, "output"), strict=True):
            assert_passes(name, folder.name, actual, expected)

    in_parallel(check, [*shared.glob("models/onnx/*/test_data_*"), *shared.glob("cases/*/test_d*")])


def test_a_megengine_model(processor, shared, tmp_path):
    points = np.float32([[0.5, 0.5], [0.5, -0.5], [0.1, -0.05]])
    (classes,) = processor.run(shared / "models/mge/xornet_a.mge", [points], tmp_path / "run")
    np.testing.assert_allclose(classes[:, 1], [0.000002, 0.999989, 0.516483], 0, 1e-5)


def test_weights_that_this_machine_packed_are_used(processor, tmp_path):
    inputs = picture(40, 40)
    model = tmp_path / "model.wren"
    file = without_checksums(prepack(CNN, inputs, "baseline,neon", model))
    model.write_bytes(without_plain_weights(file))
    (actual,) = processor.run(model, inputs.values(), tmp_path / "run")
    np.testing.assert_allclose(actual, expected_outputs(CNN, inputs)[0], 1e-4, 1e-4)
