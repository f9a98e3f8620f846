"""The files that the library writes are replaced whole, or not at all."""

import contextlib
import os
import resource

import numpy as np
import pytest
from support.abi import call
from support.lite import LiteError, Network
from support.tiny_models import DENSE, dense

X = np.ones((1, 3), np.float32)


@contextlib.contextmanager
def full_disk():
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def write_profile(network, folder):
    network.call("enable_profile_performance", folder / "file")
    network.run({"x": X})


WRITERS = {
    "model": lambda network, folder: network.call("dump_layout_transform_model", folder / "file"),
    "cache": lambda _, folder: call("dump_persistent_cache", folder / "file"),
    "memory report": lambda network, folder: network.call("get_static_memory_alloc_info", folder),
    "profile": write_profile,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_full_disk_is_an_error_that_leaves_the_old_file(tmp_path, kind):
    network = Network(DENSE)
    WRITERS[kind](network, tmp_path)
    (path,) = tmp_path.iterdir()
    old = path.read_bytes()
    with pytest.raises(LiteError, match="cannot write"), full_disk():
        WRITERS[kind](network, tmp_path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == old
    np.testing.assert_array_equal(network.run({"x": X})[0], dense(X))


def test_a_full_disk_during_a_run_leaves_the_profile_of_the_run_before(tmp_path):
    network = Network(DENSE)
    write_profile(network, tmp_path)
    old = (tmp_path / "file").read_bytes()
    with pytest.raises(LiteError, match="cannot write"), full_disk():
        network.run({"x": np.ones((20, 3), np.float32)})
    assert (tmp_path / "file").read_bytes() == old
    with (tmp_path / "file").open("rb") as opened_before:
        network.run({"x": np.ones((20, 3), np.float32)})
        assert opened_before.read() == old
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
    assert (tmp_path / "file").read_bytes() != old


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_keeps_its_owner(tmp_path, kind):
    network = Network(DENSE)
    WRITERS[kind](network, tmp_path)
    (path,) = tmp_path.iterdir()
    os.chown(path, 1234, 5678)
    WRITERS[kind](network, tmp_path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)
