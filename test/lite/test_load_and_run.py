"""The command line: running, timing lines, files written, and failures."""

import contextlib
import json
import os
import re
import struct
import subprocess
import time
from ctypes import c_size_t

import numpy as np
import pytest
from support.abi import ROOT, get
from support.dumps import read_binary_dump
from support.lite import Network
from support.mge_dumps import container
from support.mge_writer import Graph
from support.packing import encrypt_rc4
from support.tiny_models import DENSE, dense, identity

X = np.array([[1, 2, 3], [4, 5, -6]], np.float32)


def test_the_timing_lines_are_megengines(tool):
    result = tool.run(DENSE, "--input", "[1,2,3]", "-iter=2", "--warmup-iter", "2")
    lines = [re.sub(r"^\[.*?\] ", "", line) for line in result.stderr.splitlines()]
    assert [re.sub(r"\d+\.\d{3}", "X", line) for line in lines[:8]] == [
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
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_top_classes_from_logits_or_probabilities(tool, tmp_path, scores, newline):
    (tmp_path / "labels").write_text("ant\nélan\ncat, big\n\n", "utf-8-sig", newline=newline)
    flags = ["--input", scores, "--labels", "labels", "--top", "2"]
    assert tool.run(identity("float[1, 3]"), *flags).stdout.splitlines() == [
        "1.  66.52%  élan (class 1)",
        "2.  24.47%  cat, big (class 2)",
    ]
    [[first, _]] = tool.findings(identity("float[1, 3]"), *flags)["classes"]
    assert first == {"class": 1, "probability": pytest.approx(0.665241), "label": "élan"}
    assert "3 labels for 2 classes" in tool.fail(DENSE, *flags)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--no_such_flag", "unknown command line flag"),
        ("--json --io_dump_stdout", "both need stdout"),
        ("--report absent/report.html", "absent/report.html"),
        ("--trace ./model", "is the model itself"),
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


def test_the_help_is_short_and_the_full_help_is_the_manuals_list(tool):
    short = tool.start(["--help"], status=0).stdout
    assert len(short.splitlines()) <= 50
    assert max(map(len, short.splitlines())) <= 100
    assert "--verify" in short
    full = tool.start(["--helpfull"], status=0).stdout
    assert "\nOther\n" not in full, "give the new flag a group in help.cpp"
    flags = set(re.findall(r"^  (--\w+)", full, re.M))
    assert "--warmup_iter" in flags
    assert flags <= set(re.findall(r"--\w+", (ROOT / "docs/load_and_run.md").read_text()))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("--verfy", "verify"), ("-modelinfo", "model_info"), ("--warmup=2", "warmup_iter"),
     ("--iterations", "iter"), ("--jsno", "json"), ("--enable-nchw45", "enable_nchw4")],
)  # fmt: skip
def test_a_mistyped_flag_gets_a_suggestion(tool, typed, meant):
    assert tool.fail(DENSE, "--input", "-1,2,3", typed).endswith(f"did you mean --{meant}?")


def test_percentiles_throughput_and_memory(tool):
    result = tool.run(DENSE, "--json", "--iter=50", "--thread=2")
    findings = json.loads(result.stdout)
    [test] = findings["tests"]
    latency, runs = test["latency_ms"], test["latency_ms"]["runs"]
    logged = [float(time) for time in re.findall(r"e2e=(\S+)", result.stderr)]
    np.testing.assert_allclose(sorted(runs), sorted(logged), atol=0.00051)
    assert len(runs) == 100
    for percent in (50, 90, 99):
        assert latency[f"p{percent}"] == pytest.approx(np.percentile(runs, percent), abs=2e-6)
    # Neither copy can have finished before its runs had.
    assert 0 < test["runs_per_second"] <= 100 / max(sum(runs[:50]), sum(runs[50:])) * 1000
    assert re.search(r"latency: median .* runs/s on 2 networks", result.stderr)

    large = tool.findings(identity("float[10000000]"))
    assert large["peak_memory_bytes"] > 80e6 > findings["peak_memory_bytes"] > 0


def test_a_terminal_gets_a_progress_bar_that_is_gone_at_the_end(tool):
    tool.run(DENSE, "--iter=0")
    ours, theirs = os.openpty()
    with subprocess.Popen([tool.program, "model", "--iter=5000"], cwd=tool.folder, stderr=theirs):
        os.close(theirs)
        shown = b""
        while b"iter 0/" not in shown:
            shown += os.read(ours, 100)
        # The terminal fills up meanwhile, so the run cannot end before it counts as a long one.
        time.sleep(0.6)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert re.search(rb"timing \[#+\.*\] \d+/5000", shown)
    lines = [line.rsplit(b"\r\x1b[K")[-1] for line in shown.split(b"\r\n")[:-1]]
    assert all(re.match(rb"\[[\d:]+ wrenlite info\] ", line) for line in lines)
    assert sum(b"e2e=" in line for line in lines) == 5000
