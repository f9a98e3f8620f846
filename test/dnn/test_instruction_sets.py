"""Code for wide vectors must stay out of the way of processors that lack them."""

import platform
import shutil
import subprocess

import pytest
from support.abi import BUILD, ROOT
from support.isa import INSTRUCTION_SETS

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="checks x86-64 builds")


@pytest.mark.parametrize("name", [k for k, v in INSTRUCTION_SETS.items() if v == "x86_64"])
def test_inner_loops_define_nothing_that_other_code_could_be_linked_to(name):
    objects = list((BUILD / f"dnn/CMakeFiles/wrenlite_{name}.dir").rglob("*.o"))
    listing = subprocess.check_output(
        ["nm", "--defined-only", "--extern-only", "--demangle", *objects], text=True
    )
    functions = [line for line in listing.splitlines() if " T " in line or " W " in line]
    assert functions
    assert [line for line in functions if f"wrenlite::dnn::cpu::{name}::" not in line] == []


@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="qemu-user is not installed")
@pytest.mark.parametrize("processor", ["qemu64", "core2duo", "Haswell"])
def test_the_demo_runs_on_an_older_processor(processor):
    command = ["qemu-x86_64", "-cpu", processor, BUILD / "bin/load_and_run", "fashion.onnx"]
    command += ["--input=sample.png", "--labels=labels.txt", "--top=1", "--iter=1"]
    result = subprocess.run(
        command, cwd=ROOT / "example/classifier", capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "Ankle boot" in result.stdout
