"""After its first run, a model of fixed shape neither allocates nor calls the system."""

import signal
import subprocess
from pathlib import Path

import pytest
from support.abi import LIBRARY, ROOT
from support.commands import output_of
from support.networks import mobilenet_v2


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("quiet") / "quiet_runs"
    includes = [f"-I{ROOT / folder}/include" for folder in ("lite", "lite-c")]
    source = Path(__file__).with_name("quiet_runs.c")
    output_of("cc", source, "-o", path, *includes, LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}")
    return path


@pytest.fixture
def cnn(tmp_path):
    (tmp_path / "cnn.onnx").write_bytes(mobilenet_v2())
    return tmp_path / "cnn.onnx"


def assert_quiet(program, model):
    in_the_first_run, in_later_runs = map(int, output_of(program, model).split())
    assert in_the_first_run > 0
    assert in_later_runs == 0


def test_a_cnn(program, cnn):
    assert_quiet(program, cnn)


@pytest.mark.parametrize("name", ["gtcrn_stream", "dtln_stage1", "ultraface_rfb320"])
def test_published_models(program, shared, name):
    assert_quiet(program, shared / "models/onnx" / name / "model.onnx")


def test_a_system_call_would_be_noticed(program, cnn):
    assert subprocess.run([program, cnn, "afresh"], cwd=cnn.parent).returncode == -signal.SIGSYS
