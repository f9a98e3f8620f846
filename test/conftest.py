import os
import shutil

import pytest
from support.abi import LIBRARY, ROOT
from support.cuda import use_gpu
from support.isa import runnable_isas
from support.tool import Tool

# As in build_scripts/common.sh, for when pytest is run by hand.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# The Python package runs from its sources, on the library of the build. So do child processes.
os.environ["WRENLITE_LIBRARY"] = str(LIBRARY)
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(ROOT / "lite-c/bindings/python"), os.environ.get("PYTHONPATH")])
)


def pytest_generate_tests(metafunc):
    if "isa" in metafunc.fixturenames:
        metafunc.parametrize("isa", runnable_isas(), indirect=True)
    if "backend" in metafunc.fixturenames:
        metafunc.parametrize("backend", [*runnable_isas(), "cuda"], indirect=True)


@pytest.fixture
def isa(request, monkeypatch):
    """Repeats the test with each instruction set. It applies to models loaded in the test."""
    monkeypatch.setenv("WRENLITE_ISA", request.param)
    return request.param


@pytest.fixture
def backend(request, monkeypatch):
    """As `isa`, and then once more on a GPU."""
    if request.param == "cuda":
        use_gpu(monkeypatch)
    else:
        monkeypatch.setenv("WRENLITE_ISA", request.param)
    return request.param


@pytest.fixture
def tool(tmp_path):
    """load_and_run, in the test's own folder."""
    return Tool(tmp_path)


@pytest.fixture(scope="session")
def shared():
    """The folder of published models and cases that lies beside the project."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        reason = "the test data in ../shared is missing"
        if os.environ.get("WRENLITE_REQUIRE_SHARED") == "1":
            pytest.fail(reason)
        pytest.skip(reason)
    return folder


@pytest.fixture(scope="session")
def chromium():
    """Skips the test if there is no browser, unless one is required."""
    if not shutil.which("chromium"):
        reason = "chromium is not installed"
        if os.environ.get("WRENLITE_REQUIRE_BROWSER") == "1":
            pytest.fail(reason)
        pytest.skip(reason)
