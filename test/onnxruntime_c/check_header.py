"""Against ONNX Runtime's own headers and library, which are installed in ONNXRUNTIME_PREFIX.

With a sanitized build as WRENLITE_BUILD_DIR, the program is built with the same sanitizers.
"""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from support.abi import BUILD, ROOT
from support.commands import output_of
from support.onnx_models import with_weights
from support.tiny_models import NEGATIONS

HERE = Path(__file__).parent
PREFIX = Path(os.environ["ONNXRUNTIME_PREFIX"])
HEADERS = next(PREFIX.rglob("onnxruntime_c_api.h")).parent
SANITIZERS = re.search(r"WRENLITE_SANITIZE:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]


def test_our_table_agrees_with_the_header():
    includes = [f"-I{ROOT / folder}" for folder in (".", "lite/include", "lite-c/include")]
    output_of(
        "c++", "-std=c++20", "-fsyntax-only", *includes, f"-I{HEADERS}", HERE / "abi_check.cpp"
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With the program, which is linked with the real library, and its models."""
    folder = tmp_path_factory.mktemp("client")
    compiler = ["c++"]
    if SANITIZERS == "thread":
        compiler += ["-fsanitize=thread"]
    elif SANITIZERS:
        runtime = output_of("clang", "-print-runtime-dir").strip()
        compiler = ["clang++", f"-fsanitize={SANITIZERS}", "-fno-sanitize-recover=all"]
        compiler += ["-shared-libsan", f"-Wl,-rpath,{runtime}"]
    link = PREFIX / "lib/libonnxruntime.so", "-Wl,--allow-shlib-undefined", "-pthread"
    output_of(
        *compiler, f"-I{HEADERS}", "-std=c++17", HERE / "client.cpp", *link, "-o", folder / "client"
    )
    dense = with_weights(
        "dense (float[rows, 64] x) => (float[rows, 64] y) { sums = MatMul(x, w)  y = Relu(sums) }",
        w=np.triu(np.ones((64, 64), np.float32)),
    )
    onnx.helper.set_model_props(dense, {"rate": "16000"})
    onnx.save(dense, folder / "dense.onnx")
    (folder / "negations.onnx").write_bytes(NEGATIONS)
    return folder


def test_a_program_passes_on_our_library(folder):
    shutil.copy(BUILD / "lib/libonnxruntime.so", folder / "libonnxruntime.so.1")
    assert output_of("./client", cwd=folder, LD_LIBRARY_PATH=folder).startswith("Wrenlite")


@pytest.mark.skipif(SANITIZERS == "thread", reason="the real library is not built with it")
def test_it_passes_on_the_real_one(folder):
    # Its detection of the processor leaks 32 bytes.
    real = {"LD_LIBRARY_PATH": PREFIX / "lib", "ASAN_OPTIONS": "detect_leaks=0"}
    assert output_of("./client", cwd=folder, **real).startswith("ORT")
