"""The command line: running, timing lines, files written, and failures."""

import json
import os
import re
import struct
from ctypes import c_size_t

import numpy as np
import pytest
from support.abi import get
from support.dumps import read_binary_dump
from support.lite import Network
from support.mge_dumps import container
from support.mge_writer import Graph
from support.packing import encrypt_rc4
from support.tiny_models import DENSE, dense, identity
from support.tool import Tool

X = np.array([[1, 2, 3], [4, 5, -6]], np.float32)


@pytest.fixture
def tool(tmp_path):
    return Tool(tmp_path)


def test_the_timing_lines_are_megengines(tool):
    result = tool.run(DENSE, "--input", "[1,2,3]", "-iter=2", "--warmup-iter", "2")
    lines = [re.sub(r"^\[.*?\] ", "", line) for line in result.stderr.splitlines()]
    assert [re.sub(r"\d+\.\d{3}", "X", line) for line in lines] == [
        "load model: Xms",
        "=== prepare: Xms; going to warmup",
        "warm up 0  Xms",
        "warm up 1  Xms",
        "iter 0/2: e2e=X ms (host=X ms)",
        "iter 1/2: e2e=X ms (host=X ms)",
        "=== finished test #0: time=X ms avg_time=X ms standard_deviation=X ms min=X ms max=X ms",
        "=== total time: Xms",
    ]
    assert result.stdout == ""
    assert "standard_deviation=0.000 ms" in tool.run(DENSE, "--iter=1").stderr


@pytest.mark.parametrize(
    "flags",
    [
        "--lite --cpu --fast_run --enable_nchw44 --noconst_shape --workspace_limit 9 --verbose",
        "--mdl --cpu_default --weight-preprocess --layout_transform cpu --enable_ioc16",
        "--multithread 2",
        "--multithread_default 3",
        "--thread 3",
    ],
)
def test_ways_of_running_give_the_same_result(tool, flags):
    y = tool.output(DENSE, "--input", "[1,2,3],[4,5,-6]", *flags.split())
    np.testing.assert_array_equal(y, dense(X))


def test_each_copy_is_timed_and_threads_are_pinned(tool):
    core = min(os.sched_getaffinity(0))
    flags = f"--thread 3 --multithread 2 --multi_thread_core_ids {core},{core}"
    assert tool.run(DENSE, *flags.split()).stderr.count("=== total time") == 3


def test_each_stored_case_runs_and_a_failed_check_can_be_let_through(tool, tmp_path):
    weights, altered = (np.float32([2, 3, last]).tobytes() for last in (4, 5))
    # The model is now x0 * [2, 3, 5] + x1, which fails the stored case but passes an added one.
    file, case = container("cases_v2").replace(weights, altered), Graph()
    values = [case.constant(np.float32([row])) for row in ([1, 1, 1], [1, 2, 3], [3, 5, 8])]
    file = file[:8] + struct.pack("<I", 2) + file[12:] + case.v2(*values)
    flags = "--disable_assert_throw --iter=1 --warmup_iter=0 --bin_out_dump=."
    log = tool.run(file, *flags.split()).stderr
    assert re.findall(r"differs|test #\d", log) == ["differs", "test #0", "test #1"]
    assert read_binary_dump(tmp_path / "run1-var0")[1].tolist() == [[3, 5, 8]]


def test_model_info(tool):
    assert tool.run(DENSE, "--model_info").stdout.splitlines()[:6] == [
        "inputs:",
        "  x: float32 {?,3}",
        "outputs:",
        "  y: float32 {?,2}",
        "operators:",
        "  MatMul: 1",
    ]


def test_dumps_and_reports(tool, tmp_path):
    flags = "--iter 2 --io_dump text --bin_io_dump values --bin_out_dump outputs --profile profile"
    tool.run(DENSE, *flags.split(), "--get_static_mem_info", "memory")
    assert sorted(p.name for p in (tmp_path / "outputs").iterdir()) == [
        f"run{n}-var0" for n in range(3)
    ]
    assert list((tmp_path / "values").iterdir())
    assert json.loads((tmp_path / "profile").read_text())["graph_exec"]["operator"]
    assert json.loads((tmp_path / "memory/StaticMemoryInfo.json").read_text())["steps"]
    text = (tmp_path / "text").read_text()
    assert "produced" in text
    assert tool.run(DENSE, "--iter=2", "--io_dump_stdout").stdout == text
    assert text.splitlines()[0] in tool.run(DENSE, "--io_dump_stderr").stderr


def test_a_saved_model_runs_and_can_be_saved_over_while_loaded(tool, tmp_path):
    tool.run(DENSE, "--model_dump", "saved.wren")
    network = Network(tmp_path / "saved.wren")
    Network(identity("float[1]")).call("dump_layout_transform_model", tmp_path / "saved.wren")
    np.testing.assert_array_equal(network.run({"x": X})[0], dense(X))
    network.call("dump_layout_transform_model", tmp_path / "saved.wren")
    secret = encrypt_rc4((tmp_path / "saved.wren").read_bytes())
    y = tool.output(secret, "--cipher=RC4_default", "--input=[1,2,3],[4,5,-6]")
    np.testing.assert_array_equal(y, dense(X))


@pytest.mark.parametrize("cipher", ["NONE", "RC4_default"])
def test_packing_and_packing_again(tool, tmp_path, cipher):
    encrypt = encrypt_rc4 if cipher == "RC4_default" else bytes
    info = {"valid": True, "name": "n", "device": {"type": "CPU", "number_threads": 2}}
    (tmp_path / "info").write_bytes(encrypt(json.dumps(info).encode()))
    flags = f"--pack_info_json info --pack_info_cryption {cipher} --pack_model_cryption {cipher}"
    tool.run(encrypt(DENSE), "--packed_model_dump", "packed", *flags.split())
    (tmp_path / "cache").write_bytes(b"a cache")
    tool.run(tmp_path / "packed", "--packed_model_dump", "packed", "--pack_cache", "cache")

    assert b"a cache" in (tmp_path / "packed").read_bytes()
    network = Network(tmp_path / "packed")
    assert get("get_cpu_threads_number", c_size_t, network.handle) == 2
    np.testing.assert_array_equal(network.run({"x": X})[0], dense(X))


@pytest.mark.parametrize("scores", ["[0,2,1]", "[0.0900306,0.665241,0.244728]"])
def test_top_classes_from_logits_or_probabilities(tool, tmp_path, scores):
    (tmp_path / "labels").write_bytes("ant\r\nélan\r\ncat, big\r\n\r\n".encode("utf-8-sig"))
    flags = ["--input", scores, "--labels", "labels", "--top", "2"]
    assert tool.run(identity("float[1, 3]"), *flags).stdout.splitlines() == [
        "1.  66.52%  élan (class 1)",
        "2.  24.47%  cat, big (class 2)",
    ]
    assert "3 labels for 2 classes" in tool.fail(DENSE, *flags)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--no_such_flag", "unknown command line flag"),
        ("--iter -1", "--iter must be at least 0"),
        ("--thread 0", "--thread must be at least 1"),
        ("--multithread 2 --multi_thread_core_ids 0", "1 cores for 2 threads"),
        ("--multi_thread_core_ids 5000", "cannot run on core 5000"),
        ("--tensorrt", "--tensorrt is not supported"),
        ("--input [1,2] --thread 2", r"input 'x' has shape \{1,2\}"),
        ("--mean 0.5", "apply to pictures"),
        ("--profile absent/profile", "absent/profile"),
        ("extra", "unexpected argument 'extra'"),
        ("--pack_model_cryption AES_default --packed_model_dump p", "cannot decrypt"),
    ],
)
def test_failures_end_with_a_message_and_status_1(tool, flags, cause):
    assert re.search(cause, tool.fail(DENSE, *flags.split()))


def test_a_missing_or_foreign_model_and_no_arguments(tool, tmp_path):
    assert "No such file" in tool.fail(tmp_path / "absent")
    assert "not an ONNX" in tool.fail(b"Just some words.")
    assert "Usage" in tool.start([], status=255).stderr
    assert "--warmup_iter" in tool.start(["--help"], status=0).stdout
