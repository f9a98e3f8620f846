"""Programs outside the checkout build against the packages, and against the source."""

import shlex
import shutil

import pytest
from support.abi import BUILD, ROOT
from support.builds import copy_sources, setting
from support.commands import output_of
from support.tiny_models import DENSE


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return folder


@pytest.fixture(scope="module")
def prefix(packages):
    """The tarball, unpacked in a place that the build never knew."""
    (tarball,) = packages.glob("*.tar.gz")
    (packages / "unpacked").mkdir()
    output_of("tar", "-xf", tarball, "--strip-components=1", "-C", packages / "unpacked")
    return packages / "unpacked"


@pytest.fixture
def project(tmp_path):
    for name in ("api", "embed"):
        shutil.copytree(ROOT / "example" / name, tmp_path / name)
    (tmp_path / "model").write_bytes(DENSE)
    return tmp_path


def assert_runs_the_model(program, project, **variables):
    printed = output_of(program, project / "model", **variables)
    assert printed.split() == ["13", "0", "13", "0", "40", "0"]


def build_and_run_with_cmake(project, *options):
    build = project / "build"
    output_of("cmake", "-G", "Ninja", "-S", project / "embed", "-B", build, *options)
    output_of("cmake", "--build", build, "--target", "with_shared", "with_static")
    assert_runs_the_model(build / "with_shared", project)
    assert_runs_the_model(build / "with_static", project)
    assert "liblite" not in output_of("objdump", "-p", build / "with_static")


def test_the_cmake_package(prefix, project):
    build_and_run_with_cmake(project, f"-DCMAKE_PREFIX_PATH={prefix}")


@pytest.mark.parametrize("name", ["wrenlite", "wrenlite-static"])
def test_pkg_config(prefix, project, name):
    (description,) = prefix.rglob(f"{name}.pc")
    flags = output_of("pkg-config", "--cflags", "--libs", name, PKG_CONFIG_PATH=description.parent)
    output_of("cc", project / "api/own_buffers.c", "-o", project / "program", *shlex.split(flags))
    libraries = description.parent.parent if name == "wrenlite" else ""
    assert_runs_the_model(project / "program", project, LD_LIBRARY_PATH=libraries)


def test_the_debian_package_works_and_needs_only_the_runtimes(packages, project):
    (package,) = packages.glob("*.deb")
    needed = output_of("dpkg-deb", "--field", package, "Depends").split(",")
    assert {entry.split()[0] for entry in needed} == {"libc6", "libgcc-s1", "libstdc++6"}
    output_of("dpkg-deb", "--extract", package, project / "root")
    assert "Apache" in (project / "root/usr/share/doc/wrenlite/LICENSE").read_text()
    output_of(project / "root/usr/bin/load_and_run", project / "model", "--iter=1")
    build_and_run_with_cmake(project, f"-DCMAKE_PREFIX_PATH={project / 'root/usr'}")


@pytest.mark.rebuilds
def test_a_project_that_pulls_the_source_from_git(project):
    origin = copy_sources(project / "origin")
    author = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in (["init", "--initial-branch=main"], ["add", "."], [*author, "commit", "-m."]):
        output_of("git", *command, cwd=origin)

    # Seen from any folder at its top, the source has the paths that the cached objects know.
    source = project / "fetched/wrenlite-src"
    launcher = ["env", "-C", source / "docs", f"CCACHE_BASEDIR={project}", "CCACHE_NOHASHDIR=1"]
    options = [f"-DWRENLITE_WERROR={setting('WRENLITE_WERROR')}"]
    options += [f"-DFETCHCONTENT_BASE_DIR={source.parent}"]
    if shutil.which("ccache"):
        options += [f"-DCMAKE_CXX_COMPILER_LAUNCHER={';'.join(map(str, launcher))};ccache"]
    build_and_run_with_cmake(project, f"-DWRENLITE_GIT_URL=file://{origin}", *options)
