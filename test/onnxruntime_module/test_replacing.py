"""replace_onnxruntime() and python -m wrenlite, with and without the real package."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.tiny_models import DENSE

import wrenlite

APPLICATION = """
import importlib.metadata, importlib.util, multiprocessing, subprocess, sys

def engine():
    import onnxruntime
    return onnxruntime.InferenceSession.__module__.partition(".")[0]

if __name__ == "__main__":
    assert importlib.util.find_spec("onnxruntime")
    import onnxruntime.capi._pybind_state as state
    from onnxruntime import *
    from onnxruntime import __version__
    from onnxruntime.capi.onnxruntime_inference_collection import InferenceSession
    from onnxruntime.capi.onnxruntime_pybind11_state import NoSuchFile
    assert importlib.metadata.version("onnxruntime") == __version__ == get_version_string()
    assert state.NoSuchFile is NoSuchFile and NotImplemented is not state.NotImplemented
    assert InferenceSession("dense.onnx").run(None, {"x": [[1, 0, 0]]})[0].tolist() == [[1, 2]]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        in_pool = pool.apply(engine)
    code = "import application; print(application.engine(), end='')"
    in_child = subprocess.check_output([sys.executable, "-c", code], text=True)
    print(engine(), in_pool, in_child, sys.argv[1:], sys.flags.dont_write_bytecode)
    sys.exit(3)
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "application.py").write_text(APPLICATION)
    (tmp_path / "dense.onnx").write_bytes(DENSE)
    return tmp_path


@pytest.fixture
def bare_python(tmp_path):
    """An interpreter that has numpy, and no ONNX Runtime."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    (packages,) = tmp_path.glob("bare/lib/*/site-packages")
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / part.name).symlink_to(part)
    return tmp_path / "bare/bin/python"


def run(folder, *command, **options):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def output_of(folder, code, python=sys.executable, **options):
    result = run(folder, python, "-c", code, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.mark.parametrize(
    "launch",
    [("-B", "-m", "wrenlite", "application.py"), ("-Bmwrenlite", "-m", "application")],
    ids=["script", "module"],
)
def test_a_program_and_its_children_run_on_wrenlite(folder, bare_python, launch):
    python = sys.executable if "-B" in launch else bare_python
    result = run(folder, python, *launch, "-m", "two words")
    assert result.stdout == "wrenlite wrenlite wrenlite ['-m', 'two words'] 1\n", result.stderr
    assert result.returncode == 3


def test_the_launcher_says_what_it_cannot_do(folder):
    assert "usage" in run(folder, sys.executable, "-m", "wrenlite").stderr
    assert "usage" in run(folder, sys.executable, "-m", "wrenlite", "-I", "application.py").stderr
    sources = Path(wrenlite.__file__).parents[1]
    assert "PYTHONPATH" in run(sources, sys.executable, "-Em", "wrenlite", "app.py").stderr


def test_replacing_twice_changes_nothing_and_warns_of_nothing(folder):
    code = """
import os, sys, warnings, wrenlite
warnings.simplefilter("error")
wrenlite.replace_onnxruntime()
import onnxruntime as first
paths = sys.path[:], os.environ["PYTHONPATH"]
wrenlite.replace_onnxruntime()
import onnxruntime as second
print(first is second, paths == (sys.path, os.environ["PYTHONPATH"]))
assert first.OrtValue is wrenlite.OrtValue
"""
    assert output_of(folder, code) == "True True"


def test_the_real_one_is_replaced_with_a_warning_if_it_is_already_imported(folder):
    code = """
import warnings, onnxruntime as real, wrenlite
with warnings.catch_warnings(record=True) as caught:
    wrenlite.replace_onnxruntime()
from onnxruntime.capi.onnxruntime_pybind11_state import Fail
print(issubclass(Fail, wrenlite.Error), *(warning.message for warning in caught))
real.InferenceSession("dense.onnx")
"""
    assert output_of(folder, code).startswith("True onnxruntime was already imported")


def test_a_child_of_another_environment_finds_wrenlite_too(folder, bare_python):
    site = Path(wrenlite.__file__).with_name("_site")
    code = """
import onnxruntime
from onnxruntime.transformers.io_binding_helper import TypeHelper
print(TypeHelper.get_io_numpy_type_map(onnxruntime.InferenceSession("dense.onnx"))["y"].__name__)
"""
    environment = os.environ | {"PYTHONPATH": str(site)}
    assert output_of(folder, code, bare_python, env=environment) == "float32"


def test_the_real_packages_quantizer_calibrates_on_wrenlite(folder):
    code = """
import sys, numpy as np, wrenlite
wrenlite.replace_onnxruntime()
from onnxruntime import InferenceSession, quantization

class Samples(quantization.CalibrationDataReader):
    feeds = iter([{"x": np.eye(3, dtype=np.float32)}])
    def get_next(self):
        return next(self.feeds, None)

quantization.quantize_static("dense.onnx", "int8.onnx", Samples())
print(InferenceSession("int8.onnx").run(None, {"x": [[0, 1, 0]]})[0].round(1))
assert not any("pybind11_state.cpython" in str(module) for module in sys.modules.values())
"""
    assert output_of(folder, code) == "[[3. 4.]]"
