"""Choosing algorithms by timing, and the files that keep the choices."""

import json
import struct

import numpy as np
import pytest
from support.abi import call
from support.lite import Network
from support.tiny_models import model
from support.tool import Tool

# Weights that look trained, as others are only ever summed directly.
WEIGHTS = np.random.default_rng(0).normal(size=(32, 32 * 9)).astype(np.float32)
CONV = model(f"""(float[1, 32, 12, W] x) => (float[1, 32, 10, V] y)
    <float[32, 32, 3, 3] w = {{{",".join(map(str, WEIGHTS.flat))}}}> {{ y = Conv(x, w) }}""")
HEURISTIC, PROFILE = 1, 2
FOREIGN = {b"plat=cpu": {b"\0key": b"hours of tuning"}}


@pytest.fixture(autouse=True)
def fastest_kernels(monkeypatch):
    monkeypatch.delenv("WRENLITE_ISA", raising=False)


def to_file(item):
    head = struct.pack("<I", len(item))
    if isinstance(item, bytes):
        return head + item
    return head + b"".join(to_file(key) + to_file(value) for key, value in item.items())


def read_cache(path):
    with path.open("rb") as file:

        def read(depth):
            [count] = struct.unpack("<I", file.read(4))
            return {read(0): read(depth - 1) for _ in range(count)} if depth else file.read(count)

        return read(2)


@pytest.mark.parametrize("sync", [0, 1])
def test_a_policy_set_after_loading_measures_and_keeps_inputs_and_megengines_entries(
    tmp_path, sync
):
    path, width = tmp_path / "cache", 20 + sync
    path.write_bytes(to_file(FOREIGN))
    network = Network(CONV)
    call("set_persistent_cache", path, sync)

    def is_recorded():
        if not sync:
            call("dump_persistent_cache", path)
        return any(b",10,%d}" % (width - 2) in key for key in read_cache(path).get(b"wrenlite", {}))

    network.input("x").write(np.ones((1, 32, 12, width), np.float32))
    for policy in (HEURISTIC, HEURISTIC | PROFILE, PROFILE):
        network.call("set_network_algo_policy", policy)
        network.call("set_network_algo_fastrun_config", 0, 0)
        np.testing.assert_allclose(network.run({})[0].T - WEIGHTS.sum(1)[:, None], 0, atol=2e-4)
        assert is_recorded() == (policy == PROFILE)
    call("dump_persistent_cache", tmp_path / "copy")
    call("set_persistent_cache", tmp_path / "absent", 0)
    assert read_cache(tmp_path / "copy") == read_cache(path)
    assert read_cache(path).items() > FOREIGN.items()


def test_load_and_run_follows_a_cache_whether_it_is_named_or_packed(tmp_path):
    tool, path = Tool(tmp_path), tmp_path / "cache"

    def algorithms(source, *flags):
        tool.run(source, "--input={1,32,12,12}", "--iter=0", "--profile=profile", *flags)
        steps = json.loads((tmp_path / "profile").read_text())["profiler"]["opr_footprint"]
        return tuple(step["param"]["algorithm"] for step in steps.values())

    path.write_bytes(to_file(FOREIGN)[:-1])
    algorithms(CONV, "--fast_run", "--fast_run_algo_policy=cache")
    [problem] = read_cache(path)[b"wrenlite"]
    seen = set()
    for choice in (b"tile 1", b"tile 4"):
        path.write_bytes(to_file({b"wrenlite": {problem: choice}}))
        named = algorithms(CONV, "--fast_run_algo_policy=cache", "--packed_model_dump=packed")
        assert algorithms(tmp_path / "packed") == named
        seen.add(named)
    assert len(seen) == 2
