"""Nothing that is done to a model's file, during or after a default load, changes results."""

import ctypes
import ctypes.util
import os
import struct
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support.abi import IS_SANITIZED, ROOT
from support.isa import runnable_isas
from support.lite import LiteError, Network
from support.mge_writer import Graph
from support.networks import CNN, expected_outputs, picture
from support.onnx_models import parse
from support.packing import pack
from support.prepacked import ALL_ISAS, forms_in, prepack, weights_start
from support.process import MB, in_forked_child, resident_bytes

LAYERS = 4
PR_SET_THP_DISABLE = 41
KINDS = ["onnx", "constants", "external", "wren", "prepacked", "packed", "mge 1", "mge 2"]


def weights(seed, side):
    """Small whole numbers, so that every order of summing gives the same result."""
    return np.random.default_rng(seed).integers(-2, 3, (LAYERS, side, side)).astype(np.float32)


def inputs(side, rows=1):
    return {"x": np.float32(np.arange(rows * side).reshape(rows, side) % 7)}


def expected(seed, side, rows=1):
    return (inputs(side, rows)["x"] @ weights(seed, side).sum(0)).tolist()


def onnx_model(seed, side, as_nodes=False):
    nodes = " ".join(f"x{i} = Max(x, zero) p{i} = MatMul(x{i}, w{i})" for i in range(LAYERS))
    model = parse(f"""m (float[N, {side}] x) => (float[N, {side}] y) <float zero = {{0}}>
        {{ {nodes} y = Sum({", ".join(f"p{i}" for i in range(LAYERS))}) }}""")
    for i, matrix in enumerate(weights(seed, side)):
        tensor = numpy_helper.from_array(matrix, f"w{i}")
        if as_nodes:
            model.graph.node.insert(0, helper.make_node("Constant", [], [f"w{i}"], value=tensor))
        else:
            model.graph.initializer.append(tensor)
    return model


@cache
def mge_graph(seed, side):
    graph = Graph()
    x = graph.input("x", inputs(side)["x"])
    total = None
    for matrix in weights(seed, side):
        product = graph.add("MatrixMul", [x, graph.constant(matrix)], ("MatrixMul", {}))
        add = ("Elemwise", {"mode": "ADD"})
        total = product if total is None else graph.add("Elemwise", [total, product], add)
    return graph, total


def write(kind, folder, seed, side):
    """Writes folder/model, and returns the path of the file that holds the weights."""
    folder.mkdir(exist_ok=True)
    path = folder / "model"
    model = onnx_model(seed, side, kind == "constants")
    if kind == "external":
        onnx.save(model, path, "protobuf", save_as_external_data=True, location="data")
        return folder / "data"
    if kind == "wren":
        Network(model.SerializeToString()).call("dump_layout_transform_model", path)
    elif kind == "prepacked":
        prepack(model.SerializeToString(), inputs(side), runnable_isas()[-1], path)
    elif kind.startswith("mge"):
        graph, output = mge_graph(seed, side)
        path.write_bytes(graph.v1(output) if kind == "mge 1" else graph.v2(output))
    else:
        path.write_bytes((pack if kind == "packed" else bytes)(model.SerializeToString()))
    return path


def result(network, side, rows=1):
    return network.run(inputs(side, rows))[0].tolist()


@pytest.mark.parametrize("change", ["overwritten", "emptied", "deleted"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_change_after_the_load_is_not_seen(tmp_path, kind, change):
    file, other = (write(kind, tmp_path / str(seed), seed, 96) for seed in (1, 2))
    network = Network(tmp_path / "1/model")
    if change == "deleted":
        file.unlink()
    else:
        file.write_bytes(other.read_bytes() if change == "overwritten" else b"")
    for rows in (1, 40):
        assert result(network, 96, rows) == expected(1, 96, rows)
    network.call("dump_layout_transform_model", tmp_path / "saved")
    assert result(Network(tmp_path / "saved"), 96) == expected(1, 96)


@pytest.mark.parametrize("truncates", [False, True], ids=["in place", "as cp does"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_change_during_the_load_gives_no_mixture(tmp_path, kind, truncates):
    side = 256
    files = [write(kind, tmp_path / str(seed), seed, side) for seed in (1, 2)]
    versions = [file.read_bytes() for file in files]
    allowed = [expected(seed, side) for seed in (1, 2)]
    stop = threading.Event()

    def keep_writing():
        pauses = np.random.default_rng(0)
        while not stop.wait(pauses.uniform(0, 0.002)):
            versions.reverse()
            with files[0].open("wb" if truncates else "r+b", buffering=0) as file:
                file.write(versions[0])

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        for _ in range(100):
            with suppress(LiteError):
                assert result(Network(tmp_path / "1/model"), side) in allowed
    finally:
        stop.set()
        writer.join()
    assert result(Network(tmp_path / "1/model"), side) in allowed


@pytest.mark.parametrize("kind", ["onnx", "constants", "packed", "mge 1", "mge 2"])
def test_a_damaged_structure_is_read_from_a_file_as_from_memory(tmp_path, kind):
    def outcome(model):
        with suppress(LiteError):
            return Network(model).run(inputs(64))[0].tobytes()

    path = write(kind, tmp_path, 1, 64)
    file = path.read_bytes()
    structure = np.ones(len(file), bool)
    for matrix in weights(1, 64):
        structure[file.index(matrix.tobytes()) :][: matrix.nbytes] = False
    random = np.random.default_rng(0)
    outcomes = set()
    for at in random.choice(np.flatnonzero(structure), 200):
        damaged = file[:at] + bytes([file[at] ^ 1 << random.integers(8)]) + file[at + 1 :]
        path.write_bytes(damaged)
        outcomes.add(from_memory := outcome(damaged))
        assert outcome(path) == from_memory, at
    assert None in outcomes
    assert len(outcomes) > 1


def test_compressed_weights_are_read_from_a_file(tmp_path):
    values = np.arange(20_000, dtype=np.float32)
    graph = Graph()
    operands = [graph.input("x", values), graph.constant(values, b"\0" + values.tobytes())]
    output = graph.add("Elemwise", operands, ("Elemwise", {"mode": "ADD"}))
    for model in (graph.v1(output), graph.v2(output)):
        (tmp_path / "model").write_bytes(model)
        (y,) = Network(tmp_path / "model", has_compression=True).run({"x": values})
        np.testing.assert_array_equal(y, 2 * values)


def test_weights_left_in_a_prepacked_file_are_the_old_ones_or_an_error(tmp_path):
    # Only a large picture needs Winograd's forms, which are made from the original weights.
    large, small = picture(64, 64), picture(2, 2)
    path = tmp_path / "model"
    file = prepack(CNN, small, runnable_isas()[-1], path)
    renamed_over = Network(path)
    (tmp_path / "new").write_bytes(file)
    (tmp_path / "new").replace(path)
    overwritten = Network(path)
    path.write_bytes(bytes(len(file)))

    with pytest.raises(LiteError, match="has changed since it was loaded"):
        overwritten.run(large)
    for network, x in [(overwritten, small), (renamed_over, large), (renamed_over, small)]:
        np.testing.assert_allclose(network.run(x)[0], expected_outputs(CNN, x)[0], 1e-4, 1e-4)


@pytest.mark.parametrize("source", ["path", "memory"])
def test_zeros_in_any_part_of_a_prepacked_file_are_noticed(tmp_path, source):
    file = prepack(CNN, picture(40, 40), ALL_ISAS, tmp_path / "model")
    places = [100, weights_start(file), *(form.start for form in forms_in(file))]
    for at in [*places, *range(0, len(file), 100_003)]:
        damaged = (file[:at] + bytes(30_000) + file[at + 30_000 :])[: len(file)]
        (tmp_path / "model").write_bytes(damaged)
        with pytest.raises(LiteError, match="checksum" if at else "not an ONNX"):
            Network(tmp_path / "model" if source == "path" else damaged)


def test_the_checksums_are_those_of_the_docs(tmp_path):
    xxh3 = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits_withSeed
    xxh3.restype = ctypes.c_uint64
    xxh3.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
    model = parse("m (float[50001] x) => (float[50001] y) { y = Add(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.arange(50001, dtype="f"), "w"))
    Network(model.SerializeToString()).call("dump_layout_transform_model", tmp_path / "model")
    file = (tmp_path / "model").read_bytes()

    def checksum(*parts):
        blocks = [(at, min(at + 2**17, end)) for at, end in parts for at in range(at, end, 2**17)]
        return sum(xxh3(file[at:end], end - at, at) for at, end in blocks) % 2**64

    version, structure_bytes, size, of_weights, of_structure = struct.unpack_from("<5Q", file, 8)
    start, end = weights_start(file), weights_start(file) + 4 * 50001
    assert (version, size) == (2, len(file))
    assert of_weights == checksum((start, end), (end, size))
    middle = 48 + structure_bytes
    assert of_structure == checksum((0, 40), (48, middle), (middle, start))


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer keeps freed memory")
@pytest.mark.parametrize("kind", KINDS)
def test_a_load_does_not_hold_the_weights_twice(tmp_path, kind):
    side = 512
    write(kind, tmp_path, 1, side)

    def load():
        libc = ctypes.CDLL(None)
        libc.prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)  # a huge page would be half of the weights
        Network(tmp_path / "model", optimize=False)  # brings the library's code into memory
        libc.malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
        before = resident_bytes("VmRSS")
        Network(tmp_path / "model", optimize=False)
        assert resident_bytes("VmHWM") - before < 4 * LAYERS * side**2 + MB

    in_forked_child(load)


def test_only_a_prepacked_file_stays_open(tmp_path):
    for kind in KINDS:
        write(kind, tmp_path / kind, 1, 96)
        before = len(os.listdir("/proc/self/fd"))
        network = Network(tmp_path / kind / "model")
        assert len(os.listdir("/proc/self/fd")) == before + (kind == "prepacked")
        network.destroy()
        assert len(os.listdir("/proc/self/fd")) == before


@pytest.mark.parametrize("kind", KINDS)
def test_any_file_can_be_mapped(tmp_path, kind):
    write(kind, tmp_path, 1, 96)
    assert result(Network().load_mapped(tmp_path / "model"), 96) == expected(1, 96)


@pytest.mark.parametrize(("shift", "is_in_place"), [(0, True), (8, True), (4, False)])
def test_borrowed_memory_is_used_where_it_lies_if_it_is_aligned(tmp_path, shift, is_in_place):
    file = write("wren", tmp_path, 1, 96).read_bytes()
    memory = np.zeros(len(file) + 128, np.uint8)
    model = memory[-memory.ctypes.data % 64 + shift :][: len(file)]
    model[:] = np.frombuffer(file, np.uint8)
    network = Network().load_borrowed(model)
    model[weights_start(file) :] = 0
    assert result(network, 96) == ([[0] * 96] if is_in_place else expected(1, 96))


def test_the_tool_maps_on_request_and_then_skips_the_checksum_of_the_weights(tmp_path, tool):
    file = write("wren", tmp_path, 1, 96).read_bytes()
    (tmp_path / "model").write_bytes(file[:-100] + bytes(100))
    assert "do not match their checksum" in tool.fail("model", "--iter=1")
    tool.run("model", "--iter=1", "--map_model")


@pytest.mark.parametrize("load", [Network.load, Network.load_mapped])
def test_a_prepacked_file_of_version_1_runs(load):
    network = Network()
    load(network, ROOT / "test/wren/version_1/prepacked.wren")
    assert result(network, 16) == expected(1, 16)
