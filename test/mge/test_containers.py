"""Names, order, compression, and files that are not quite models."""

import gzip
import struct

import numpy as np
import pytest
from support.lite import LiteError, Network, run
from support.mge_dumps import container
from support.mge_writer import Graph
from support.tool import Tool

ROW = np.float32([[1, 2, 3]])
ADD = ("Elemwise", {"mode": "ADD"})


@pytest.mark.parametrize(("name", "output"), [("unnamed", "output_0"), ("all_named_v1", "y0")])
def test_output_names(name, output):
    network = Network(container(name))
    assert network.output_names == [output]
    assert network.run({"x0": ROW, "x1": ROW})[0].tolist() == [[3, 8, 15]]


def test_inputs_are_in_upstreams_order():
    assert (
        Network(container("many_inputs")).input_names
        == container("many_inputs_order").decode().split()
    )


def test_bytes_after_the_graph_are_ignored():
    appended = container("all_named_v1") + container("many_inputs")
    assert run(appended, {"x0": ROW, "x1": ROW})[0].tolist() == [[3, 8, 15]]


def test_aliases_replace_the_outputs():
    graph = Graph()
    x = graph.input("x", ROW)
    twice = graph.add("Elemwise", [x, x], ADD)
    aliases = [{"original_id": 100 + twice, "name": "b"}, {"original_id": 100 + x, "name": "a"}]
    network = Network(graph.v2(x, twice, aliases=aliases))
    assert network.output_names == ["b", "a"]
    assert [y.tolist() for y in network.run({"x": ROW})] == [[[2, 4, 6]], [[1, 2, 3]]]


@pytest.mark.parametrize("name", ["cases_v1", "cases_v2"])
def test_stored_cases_are_checked(tmp_path, name):
    file = container(name)
    with pytest.raises(LiteError, match=r"mgbtest0.*load_and_run"):
        Network(file)
    Tool(tmp_path).run(file, "--iter=1")
    weights = np.float32([2, 3, 4]).tobytes()
    assert file.count(weights) == 1
    altered = file.replace(weights, np.float32([2, 3, 5]).tobytes())
    assert "differs from its expected value" in Tool(tmp_path).fail(altered, "--iter=1")


@pytest.mark.parametrize("version", [Graph.v1, Graph.v2])
def test_compressed_weights(version):
    graph = Graph()
    header = struct.pack("<ff", 0.5, -1)
    constants = [
        graph.constant(ROW, b"\0" + ROW.tobytes()),
        graph.constant(ROW, b"\1" + header + bytes([0, 3, 255])),
        graph.constant(ROW, b"\2" + header + struct.pack("<3H", 1, 300, 65535)),
    ]
    model = version(graph, graph.add("Concat", constants, ("Axis", {})))
    assert run(model, {}, has_compression=1)[0].tolist() == [
        [1, 2, 3],
        [-1, 0.5, 126.5],
        [-0.5, 149, 32766.5],
    ]
    with pytest.raises(LiteError, match="set has_compression"):
        Network(model)
    with pytest.raises(LiteError, match="not compressed"):
        Network(container("unnamed"), has_compression=1)


@pytest.mark.parametrize("version", [Graph.v1, Graph.v2])
def test_one_message_lists_all_unsupported_operators(version):
    graph = Graph()
    x = graph.input("x", ROW)
    for name in ["Flip", "TensorRTRuntimeOpr", "PoolingBackward", "Flip", "Invented"]:
        x = graph.add(name, [x])
    x = graph.add("dynamic", [x], blobs=[{"data": list(b"MyOperator")}])
    with pytest.raises(LiteError) as refusal:
        Network(version(graph, x))
    for part in [
        "Flip",
        "TensorRTRuntimeOpr (it holds code",
        "PoolingBackward (it is for training)",
        "MyOperator",
        "an unknown one",
    ]:
        assert str(refusal.value).count(part) == 1


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (container("checkpoint"), r"Python checkpoint.*dump\(\)"),
        (container("traced_module"), r"TracedModule.*dump\(\)"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull"),
        (b"mgb0000a" + bytes(40), "in-house"),
        (b"PK\3\4" + bytes(40), "zip archive"),
        (gzip.compress(container("unnamed")), "gzip"),
        (b'{"layers": []}', "JSON"),
        (b"<!DOCTYPE html>\n<html>", "HTML"),
        (b"{" + bytes(range(128, 200)), "if it is encrypted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_foreign_files_are_explained(file, message):
    with pytest.raises(LiteError, match=message):
        Network(file)
