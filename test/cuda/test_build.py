"""Which toolkits build the module, which GPUs it has code for, and what the GPU suite checks."""

import re
from pathlib import Path

import pytest
from support.abi import BUILD, ROOT
from support.builds import setting
from support.commands import output_of
from support.cuda import MODULE, SIMULATOR, need_module


@pytest.fixture(scope="module")
def nvcc_commands(tmp_path_factory):
    """Configures the project with a toolkit that claims a version, and gives what it would run."""
    need_module(MODULE)
    if not (BUILD / "CMakeCache.txt").exists():
        pytest.skip("the build was made on another machine")
    folder = tmp_path_factory.mktemp("toolkit")
    (folder / "bin").mkdir()
    nvcc = folder / "bin/nvcc"
    for part in Path(setting("WRENLITE_NVCC")).parents[1].glob("[il]*"):
        (folder / part.name).symlink_to(part)

    def configure(version, *options):
        nvcc.write_text(
            f"#!/bin/sh\necho Cuda compilation tools, release {version}, V{version}.1\n"
        )
        nvcc.chmod(0o755)
        command = ["cmake", "-G", "Ninja", "-S", ROOT, "-B", folder / "build"]
        output_of(*command, f"-DWRENLITE_NVCC={nvcc}", "-UWRENLITE_CUDA_ARCHITECTURES", *options)
        commands = output_of("ninja", "-C", folder / "build", "-t", "commands")
        return "".join(line for line in commands.splitlines() if "launch.cu" in line)

    return configure


def test_a_toolkit_before_12_5_leaves_the_module_out(nvcc_commands):
    assert not nvcc_commands("12.4")


def test_each_architecture_gets_machine_code_and_ptx(nvcc_commands):
    def codes(*options):
        return set(re.findall(r",code=(\w+)", nvcc_commands("12.5", *options)))

    assert codes() == {f"{kind}_{number}" for kind in ("sm", "compute") for number in (75, 80, 90)}
    assert codes("-DWRENLITE_CUDA_ARCHITECTURES=87") == {"sm_87", "compute_87"}


def test_racecheck_covers_every_kernel_that_has_barriers(tmp_path):
    suite = (ROOT / "test/cuda/gpu_suite.sh").read_text()
    output_of(
        BUILD / "bin/test_dnn",
        re.search(r"local teams='(.*)'", suite)[1],
        WRENLITE_TEST_DEVICE="cuda",
        WRENLITE_CUDA_MODULE=need_module(SIMULATOR),
        SIMULATED_CUDA_TEAMS=tmp_path / "teams",
    )
    launches = [line.split() for line in (tmp_path / "teams").read_text().splitlines()]
    assert {int(kind) for kind, _ in launches} == set(range(int(launches[0][1])))
