"""Threads leave the host alone: before a load, while idle, and across fork and dlclose."""

import ctypes
import os
import re
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from support import abi
from support.commands import output_of
from support.lite import LiteError, Network
from support.networks import CNN, expected_outputs, picture
from support.process import in_forked_child, threads

INPUTS = picture(48, 48)


@pytest.fixture(scope="module")
def check():
    (expected,) = expected_outputs(CNN, INPUTS)
    return lambda network: np.testing.assert_allclose(network.run(INPUTS)[0], expected, 1e-4, 1e-4)


def in_new_process(script, *arguments):
    start = f"import _ctypes, ctypes, os, sys; lite = ctypes.CDLL({str(abi.LIBRARY)!r})\n"
    return output_of(sys.executable, "-I", "-S", "-c", start + script, *arguments).strip()


def test_opening_the_library_constructs_nothing_and_starts_no_thread():
    assert "_GLOBAL__sub_I" not in output_of("nm", abi.LIBRARY)
    script = """
lite.LITE_make_default_network(ctypes.byref(ctypes.c_void_p()))
print(len(os.listdir("/proc/self/task")))"""
    assert in_new_process(script) == "1"


def test_the_library_destroys_nothing_at_exit():
    assert "atexit" not in output_of("nm", "--dynamic", abi.LIBRARY)


def test_idle_threads_sleep_and_end_with_their_network(check):
    before = threads()
    network = Network(CNN, threads=3)
    check(network)
    ours = threads() - before
    assert len(ours) == 3

    def activity():
        statuses = [Path(f"/proc/self/task/{thread}/status").read_text() for thread in ours]
        return [re.findall(r"State:\s(\w)|switches:\s(\d+)", status) for status in statuses]

    deadline = time.monotonic() + 30
    while not all(status[0][0] == "S" for status in activity()):
        assert time.monotonic() < deadline, "a thread never went to sleep"
        time.sleep(0.01)
    time.sleep(0.05)
    asleep = activity()
    time.sleep(0.3)
    assert activity() == asleep

    network.destroy()
    while threads() & ours:
        assert time.monotonic() < deadline, "a thread outlived its network"


def test_the_count_of_cores_follows_the_affinity():
    def count_with_one_core():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        assert abi.get("get_device_count", ctypes.c_size_t, 0) == 1

    in_forked_child(count_with_one_core)


@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize("count", [1, 3])
def test_a_forked_child_can_use_or_destroy_a_network(check, count, inplace):
    network = Network(threads=count)
    if inplace:
        network.call("set_cpu_inplace_mode")
    network.load(CNN)
    check(network)

    def use():
        check(network)
        assert len(threads()) == count + (not inplace)
        in_forked_child(lambda: check(network))
        network.destroy()

    in_forked_child(use)
    in_forked_child(network.destroy)
    check(network)


def test_a_network_that_was_running_at_the_fork_can_only_be_destroyed(check):
    network = Network(CNN, threads=2)
    running, forked = threading.Event(), threading.Event()

    @ctypes.CFUNCTYPE(ctypes.c_int)
    def hold():
        running.set()
        return not forked.wait(60)

    def child():
        with pytest.raises(LiteError, match="was running when this process was forked"):
            network.call("wait")
        network.destroy()
        check(Network(CNN, threads=2))

    network.call("set_async_callback", hold)
    network.input("x").write(INPUTS["x"])
    network.call("forward")
    assert running.wait(60)
    try:
        in_forked_child(child)
    finally:
        forked.set()
        network.call("wait")


def test_a_child_can_log_although_another_thread_was_logging_at_the_fork():
    script = """
import signal, threading
lite.LITE_set_log_level(2)
os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
def fail_for_ever():
    while True:
        lite.LITE_forward(None)
threading.Thread(target=fail_for_ever, daemon=True).start()
for _ in range(1000):
    if os.fork() == 0:
        signal.alarm(10)
        os._exit(lite.LITE_forward(None) + 1)
    if status := os.wait()[1]:
        break
print(status)"""
    assert in_new_process(script) == "0"


def test_dlclose_with_threads_at_work_is_safe(tmp_path):
    (tmp_path / "model").write_bytes(CNN)
    script = """
import time
network = ctypes.c_void_p()
assert lite.LITE_make_default_network(ctypes.byref(network)) == 0
assert lite.LITE_set_cpu_threads_number(network, 3) == 0
assert lite.LITE_load_model_from_path(network, sys.argv[1].encode()) == 0
assert lite.LITE_forward(network) == 0
_ctypes.dlclose(lite._handle)
time.sleep(0.1)
if os.fork() == 0:
    os._exit(0)
print(os.wait()[1], "liblite_shared" in open("/proc/self/maps").read())"""
    assert in_new_process(script, tmp_path / "model") == "0 True"
