"""The files that a network writes about its runs."""

import json
import re

import numpy as np
import pytest
from support.abi import LiteError
from support.dumps import read_binary_dump
from support.lite import Network
from support.tiny_models import DENSE, dense, model

X = np.array([[1, 2, 3], [4, 5, -6]], np.float32)
CHAIN = model("""(float[2, 3] x) => (float[2, 3] y)
    { a = Softmax(x)  b = Softmax<axis = 0>(a)  y = Add(a, b) }""")


def test_the_profile_links_steps_values_and_times(tmp_path):
    network = Network(DENSE.replace(b"product", b"<\"\\\xff'&>"), optimize=False)
    network.call("enable_profile_performance", tmp_path / "profile.json")
    network.run({"x": X})
    profile = json.loads((tmp_path / "profile.json").read_text())
    graph, profiler = profile["graph_exec"], profile["profiler"]
    first, second = (graph["operator"][step] for step in graph["comp_seq"])
    assert first["type"] == "MatMul"
    assert first["output"] == second["input"]
    assert graph["var"][first["output"][0]]["name"] == "<\"\\\ufffd'&>"
    assert profiler["opr_footprint"][first["id"]]["in_shapes"] == [[2, 3], [3, 2]]
    for step in graph["comp_seq"]:
        [times] = profiler["device"][step].values()
        assert times["start"] < times["end"]


def test_a_shorter_profile_leaves_nothing_of_the_one_before(tmp_path):
    network = Network(DENSE)
    network.call("enable_profile_performance", tmp_path / "profile.json")
    for rows, steps in [(1000, 1), (0, 0)]:
        network.run({"x": np.ones((rows, 3), np.float32)})
        profile = json.loads((tmp_path / "profile.json").read_text())
        assert len(profile["graph_exec"]["comp_seq"]) == steps


def test_the_text_dump_summarises_each_value_of_each_run(tmp_path):
    network = Network(DENSE, optimize=False)
    network.call("enable_io_txt_dump", tmp_path / "dump.txt")
    for _ in range(2):
        network.run({"x": X})
    text = (tmp_path / "dump.txt").read_text()
    assert re.findall(r"var\d+ produced: name=(\w+)", text) == ["product", "y"] * 2
    y = dense(X)
    statistics = f"mean={y.mean():.3g} l2={np.sqrt((y * y).mean()):.3g} sd={y.std(ddof=1):.3g}"
    assert text.endswith(f" val: [22, 0, 0, 64]min=0 max=64 {statistics}\n")


def test_the_binary_dump_holds_each_value(tmp_path):
    network = Network(DENSE, optimize=False)
    network.call("enable_io_bin_dump", tmp_path / "values")
    network.run({"x": X})
    values = dict(read_binary_dump(path) for path in (tmp_path / "values").iterdir())
    values = {name.split()[0]: array.tolist() for name, array in values.items()}
    assert values == {"var=product": [[22, -8], [-11, 64]], "var=y": dense(X).tolist()}


def test_the_memory_report_keeps_live_values_apart_and_leaves_outputs_alone(tmp_path):
    network = Network(CHAIN)
    [before] = network.run({"x": X})
    network.input("x").write(-X)
    network.call("get_static_memory_alloc_info", tmp_path / "logs/new")
    np.testing.assert_array_equal(network.output("y").read(), before)
    report = json.loads((tmp_path / "logs/new/StaticMemoryInfo.json").read_text())
    a, b = sorted(report["values"], key=lambda value: value["name"])
    assert [(v["bytes"], v["first_step"], v["last_step"]) for v in (a, b)] == [
        (24, 0, 2),
        (24, 1, 2),
    ]
    assert abs(a["offset"] - b["offset"]) >= 24
    assert max(a["offset"], b["offset"]) + 24 <= report["arena_bytes"]


@pytest.mark.parametrize(
    "name", ["enable_profile_performance", "enable_io_txt_dump", "enable_io_bin_dump"]
)
def test_a_path_that_cannot_be_written_is_refused_at_once(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(LiteError, match=r"cannot.*file/below"):
        Network().call(name, tmp_path / "file/below")
