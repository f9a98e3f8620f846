"""A build for particular models is small, runs them, and explains what it cannot run."""

import os
import platform
import shutil
import subprocess
import sys

import numpy as np
import pytest
from support.abi import ROOT
from support.builds import copy_sources, setting, stripped_size
from support.commands import output_of
from support.isa import runnable_isas
from support.networks import expected_outputs, mobilenet_v2, picture
from support.onnx_models import parse
from support.prepacked import prepack
from support.tiny_models import DENSE

pytestmark = pytest.mark.rebuilds
ISA = runnable_isas()[-1]
RUN = """
import sys, numpy
from support.lite import Network
network = Network(sys.argv[1])
if len(sys.argv) > 2:
    network.call(sys.argv[2], "unwritten")
numpy.savez("outputs", *network.run(dict(numpy.load("inputs.npz"))))"""


class SmallBuild:
    def __init__(self, checkout, *arguments):
        werror = f"-DWRENLITE_WERROR={setting('WRENLITE_WERROR')}"
        output_of(checkout / "build_scripts/build_for_models.sh", "--isa", ISA, werror, *arguments)
        self.folder = arguments[-1].parent
        self.library = self.folder / "lib/liblite_shared.so"
        self.library.parent.mkdir()
        shutil.copy(checkout / "build-small/lib/liblite_shared.so", self.library)

    def start(self, model, inputs, *call, **variables):
        np.savez(self.folder / "inputs", **inputs)
        variables |= {"PYTHONPATH": ROOT / "test", "WRENLITE_BUILD_DIR": self.folder}
        command = [sys.executable, "-c", RUN, model, *call]
        environment = os.environ | variables
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def assert_runs(self, model, onnx_model, inputs):
        result = self.start(model, inputs, WRENLITE_ISA=ISA)
        assert result.returncode == 0, result.stderr
        outputs = np.load(self.folder / "outputs.npz").values()
        for got, wanted in zip(outputs, expected_outputs(onnx_model, inputs), strict=True):
            np.testing.assert_allclose(got, wanted, 1e-4, 1e-4)

    def refusal(self, *arguments, **variables):
        return self.start(*arguments, **variables).stderr.splitlines()[-1]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return copy_sources(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="module")
def for_mobilenet(checkout, tmp_path_factory):
    model = tmp_path_factory.mktemp("mobilenet") / "model.wren"
    prepack(mobilenet_v2(), picture(64, 64), ISA, model)
    return SmallBuild(checkout, model)


def one_node(element, node):
    return parse(f"one ({element}[3] x) => ({element}[3] y) {{ y = {node} }}").SerializeToString()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the limit is for x86-64")
def test_the_build_for_mobilenet_is_at_most_1_mb(for_mobilenet, tmp_path):
    assert stripped_size(for_mobilenet.library, tmp_path) <= 1_000_000


def test_it_runs_its_model(for_mobilenet):
    for_mobilenet.assert_runs("model.wren", mobilenet_v2(), picture(64, 64))


def test_it_names_what_it_leaves_out(for_mobilenet):
    folder, refusal = for_mobilenet.folder, for_mobilenet.refusal
    (folder / "dense.onnx").write_bytes(DENSE)
    assert "leaves out the format 'onnx'" in refusal("dense.onnx", {})
    prepack(one_node("float", "Softmax(x)"), {}, ISA, folder / "softmax.wren")
    assert "leaves out the operator 'Softmax'" in refusal("softmax.wren", {})
    prepack(one_node("int16", "Add(x, x)"), {}, ISA, folder / "int16.wren")
    assert "leaves out the type 'int16'" in refusal("int16.wren", {})
    assert "the feature 'diagnostics'" in refusal("model.wren", {}, "enable_io_txt_dump")
    assert refusal("model.wren", {}, WRENLITE_ISA="?").endswith(f"only: reference, {ISA}")


def test_a_build_for_an_onnx_model_with_a_loop_and_a_rare_type(checkout, tmp_path):
    model = parse("""looped (float[3] x) => (float[3] y) <int64 n = {3}> {
        y = Loop(n, , x) <body = pass (int64 i, bool go, float[3] a) => (bool on, float[3] d) {
            on = Identity(go)  b = Cast <to = 5> (a)  c = Cast <to = 1> (b)  d = Add(a, c)
        }> }""").SerializeToString()
    (tmp_path / "other.onnx").write_bytes(one_node("float", "Softmax(x)"))
    (tmp_path / "model.onnx").write_bytes(model)
    build = SmallBuild(checkout, tmp_path / "model.onnx")
    build.assert_runs("model.onnx", model, {"x": np.float32([1.5, -2.5, 7])})
    assert "Softmax 'y': this build of Wrenlite was made for" in build.refusal("other.onnx", {})
