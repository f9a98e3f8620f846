"""The packages as users get them, each running its manual's first program outside the checkout.

build_scripts/test.sh packages runs this.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import classifier
from support.abi import BUILD, ROOT


@pytest.fixture
def run(tmp_path):
    """Runs a command in a folder that has only the model, and returns what it prints."""
    shutil.copy(classifier.MODEL, tmp_path)
    inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "WRENLITE_LIBRARY")}

    def run(*command, **variables):
        return subprocess.check_output(command, cwd=tmp_path, env=inherited | variables, text=True)

    return run


def first_program(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1]


def assert_are_the_probabilities(printed):
    numbers = np.array(re.findall(r"[\d.]+(?:e-\d+)?", printed), float)
    np.testing.assert_allclose(numbers, classifier.probabilities(np.full(784, 0.5)), atol=1e-5)


def check_pip_install(run, requirement):
    run(sys.executable, "-m", "venv", "fresh")
    run("fresh/bin/pip", "install", "--quiet", "--no-compile", requirement)
    assert_are_the_probabilities(
        run("fresh/bin/python", "-c", first_program("python.md", "python"))
    )
    picture = ["--input", classifier.FOLDER / "sample.png", "--labels", classifier.LABELS]
    assert "Ankle boot" in run("fresh/bin/load_and_run", "fashion.onnx", *picture, "--top", "1")


def test_the_wheel(run, tmp_path):
    run(ROOT / "build_scripts/build_wheel.sh", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert "-py3-none-manylinux_2_28_" in wheel.name
    check_pip_install(run, wheel)
    assert list(tmp_path.glob("fresh/lib/*/site-packages/wrenlite/py.typed"))
    assert list(tmp_path.glob("fresh/lib/*/site-packages/wrenlite/libwrenlite_quantize.so"))
    assert list(tmp_path.glob("fresh/lib/*/site-packages/wrenlite/_site/*/capi/libonnxruntime.so*"))
    program = (
        "import importlib.metadata, onnxruntime\n"
        "assert importlib.metadata.version('onnxruntime') == onnxruntime.__version__\n"
        "print(onnxruntime.InferenceSession('fashion.onnx').get_inputs()[0].name)"
    )
    assert run("fresh/bin/python", "-m", "wrenlite", "-c", program).strip() == "picture"
    assert list(tmp_path.glob("fresh/**/wrenlite/_site/onnxruntime/capi/libonnxruntime.so"))


THROWER = """#include <cstdio>
#include "lite/network.h"
int main() {
  try {
    lite::Network().load_model("absent.onnx");
  } catch (const std::exception& error) {
    std::puts(error.what());
  }
}
"""


def test_the_release_runs_on_glibc_2_28(run, tmp_path):
    run(ROOT / "build_scripts/package.sh")
    (package,) = (BUILD / "package").glob("*.deb")
    assert "libc6 (>= 2.28)" in run("dpkg-deb", "--field", package, "Depends")
    (tarball,) = (BUILD / "package").glob("*.tar.gz")
    run("tar", "-xf", tarball, "--strip-components=1")
    toolchain = Path(os.environ["WRENLITE_CACHE"]) / "conda-manylinux"
    (loader,) = toolchain.glob("*/sysroot/lib64/ld-2.28.so")
    on_glibc_2_28 = [loader, "--library-path", f"lib:{loader.parent}:{toolchain / 'lib'}"]
    for binary in ("bin/load_and_run", "lib/liblite_shared.so"):
        assert not re.search(r"libstdc\+\+|RPATH|RUNPATH", run("readelf", "--dynamic", binary))

    picture = ["--input", classifier.FOLDER / "sample.png", "--labels", classifier.LABELS]
    tool = [*on_glibc_2_28, "bin/load_and_run", "fashion.onnx", "--multithread=2"]
    assert "Ankle boot" in run(*tool, *picture, "--top", "1")

    source = first_program("../README.md", "c").replace("example/classifier/", "")
    (tmp_path / "app.c").write_text(source)
    (compiler,) = toolchain.glob("bin/*-linux-gnu-gcc")
    run(compiler, "app.c", "-Iinclude", "-Llib", "-llite_shared", "-o", "app")
    assert_are_the_probabilities(run(*on_glibc_2_28, "./app"))

    # The library has a C++ runtime of its own, whose exceptions this machine's must catch.
    (tmp_path / "thrower.cpp").write_text(THROWER)
    run("c++", "thrower.cpp", "-Iinclude", "-Llib", "-llite_shared", "-o", "thrower")
    assert "absent.onnx" in run("./thrower", LD_LIBRARY_PATH="lib")


def test_pip_from_git(run):
    check_pip_install(run, f"git+{ROOT.as_uri()}")


@pytest.fixture
def cargo_project(run, tmp_path):
    run("cargo", "init", "--quiet", "--vcs=none", "--name=app")
    with (tmp_path / "Cargo.toml").open("a") as manifest:
        manifest.write(f'wrenlite = {{ git = "{ROOT.as_uri()}" }}\n')
    (tmp_path / "src/main.rs").write_text(first_program("rust.md", "rust"))
    return {"CARGO_HOME": str(tmp_path / "cargo-home")}


def test_cargo_from_git_builds_a_program_that_stands_alone(run, cargo_project):
    run("cargo", "build", "--quiet", **cargo_project, PKG_CONFIG_LIBDIR="/nowhere")
    assert not re.search("lite|mbed", run("ldd", "target/debug/app"))
    assert_are_the_probabilities(run("target/debug/app"))


def test_cargo_finds_an_installed_library(run, cargo_project, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", "installed")
    (package,) = tmp_path.glob("installed/**/wrenlite.pc")
    run("cargo", "build", "--quiet", **cargo_project, PKG_CONFIG_PATH=str(package.parent))
    libraries = {"LD_LIBRARY_PATH": str(package.parents[1])}
    assert str(tmp_path / "installed") in run("ldd", "target/debug/app", **libraries)
    assert_are_the_probabilities(run("target/debug/app", **libraries))
