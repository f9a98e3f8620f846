"""CMake takes a dependency that is installed and recent enough, and otherwise its source."""

import json
import subprocess
import tarfile

import pytest
from support.abi import ROOT

PROJECT = """cmake_minimum_required(VERSION 3.21)
project(user NONE)
include({module})
declare_dependency(sample nobody/sample 0123abc libsample-dev)
use_headers(sample include sample/sample.h PACKAGE sample 2.1 sample::sample)
get_target_property(folder third_party::sample INTERFACE_INCLUDE_DIRECTORIES)
file(COPY ${{folder}}/sample/sample.h DESTINATION ${{PROJECT_BINARY_DIR}})
wrenlite_install_notices(notices)
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def configure(tmp_path):
    """Configures a project with one dependency, of which there is an archive."""
    module = json.dumps(str(ROOT / "third_party/find_or_fetch.cmake"))
    write(tmp_path / "CMakeLists.txt", PROJECT.format(module=module))
    write(tmp_path / "source/include/sample/sample.h", "fetched")
    write(tmp_path / "source/LICENSE", "its licence")
    write(tmp_path / "source/CMakeLists.txt", "message(FATAL_ERROR)")
    (tmp_path / "archives").mkdir()
    with tarfile.open(tmp_path / "archives/Sample-0123abc.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "source", "sample-0123abc")

    def configure(*options):
        command = ["cmake", "-B", "build", "-DWRENLITE_ARCHIVES=archives", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return configure


def install(prefix, version):
    write(prefix / "include/sample/sample.h", "installed")
    package = prefix / "share/sample"
    write(package / "sample-config-version.cmake", f"set(PACKAGE_VERSION {version})")
    write(
        package / "sample-config.cmake",
        "add_library(sample::sample INTERFACE IMPORTED)\n"
        f'target_include_directories(sample::sample INTERFACE "{prefix}/include")',
    )


@pytest.mark.parametrize(
    ("version", "options", "expected"),
    [
        ("2.1", [], "installed"),
        ("11.0", [], "installed"),
        ("2.0.9", [], "fetched"),
        (None, [], "fetched"),
        ("2.1", ["-DWRENLITE_FETCH_ALL=ON"], "fetched"),
        ("2.1", ["-DCMAKE_SYSTEM_NAME=Generic"], "fetched"),
    ],
)
def test_which_copy_is_used(configure, tmp_path, version, options, expected):
    if version:
        install(tmp_path / "prefix", version)
    result = configure(f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}", *options)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "build/sample.h").read_text() == expected


def test_the_licence_of_a_fetched_one_is_installed(configure, tmp_path):
    configure()
    subprocess.run(["cmake", "--install", "build", "--prefix", "out"], cwd=tmp_path, check=True)
    assert (tmp_path / "out/notices/sample/LICENSE").read_text() == "its licence"


def test_a_missing_archive_is_named_with_its_address(configure, tmp_path):
    (tmp_path / "archives/Sample-0123abc.tar.gz").rename(tmp_path / "archives/samples.tar.gz")
    result = configure()
    assert result.returncode != 0
    assert "https://github.com/nobody/sample/archive/0123abc.tar.gz" in result.stderr
