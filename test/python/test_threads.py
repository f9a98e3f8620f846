"""Threads, signals, and runs that are stopped."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.process import in_forked_child
from support.tiny_models import DENSE, ENDLESS, NEGATIONS, dense, model

import wrenlite


def assert_still_works(network):
    assert network.run({"n": 3, "x": 2.0})["y"] == -2


def test_threads_that_share_a_network_each_get_their_own_results():
    network = wrenlite.load(DENSE, threads=2)

    def agrees(number):
        x = np.full((1 + number % 5, 3), number, np.float32)
        return np.array_equal(network.run({"x": x})["y"], dense(x))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(agrees, range(2000)))


PRODUCTS = model("""(float[N, N] x) => (float[N, N] y)
    { square = MatMul(x, x)  y = MatMul(square, x) }""")


def cubes_correctly(network, number, side=192):
    x = np.random.default_rng(number).integers(-2, 3, (side, side)).astype(np.float32)
    return np.array_equal(
        network.run({"x": x})["y"], np.einsum("ij,jk->ik", np.einsum("ij,jk->ik", x, x), x)
    )


@pytest.mark.parametrize("memory_limit", [None, 1 << 20])
def test_threads_share_the_workers_and_a_limit_that_fits_one_run(memory_limit):
    network = wrenlite.load(PRODUCTS, threads=3, memory_limit=memory_limit)
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(lambda number: cubes_correctly(network, number), range(60)))


def test_runs_of_one_network_overlap_each_with_its_own_clock():
    network = wrenlite.load(NEGATIONS, threads=2, timeout=60)
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(network.run, ENDLESS) for _ in range(2)]
        with pytest.raises(wrenlite.TimedOutError):
            network.run(ENDLESS, timeout=0.1)
        assert_still_works(network)
        in_forked_child(lambda: assert_still_works(network))
        assert not any(run.done() for run in runs)
        while not all(run.done() for run in runs):
            network.cancel()
            time.sleep(0.001)
    assert all(isinstance(run.exception(), wrenlite.CancelledError) for run in runs)


def test_other_threads_go_on_during_a_run_and_can_cancel_it():
    # If the run kept the GIL, it would end by its timeout instead.
    network = wrenlite.load(NEGATIONS, timeout=60)
    clone = network.clone()
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(network.run, ENDLESS)
        while not run.done():
            assert_still_works(clone)
            network.cancel()
            time.sleep(0.001)
    assert isinstance(run.exception(), wrenlite.CancelledError)
    assert_still_works(network)


def test_a_timeout_applies_to_its_own_run_only():
    network = wrenlite.load(NEGATIONS)
    with pytest.raises(wrenlite.TimedOutError, match="timed out") as raised:
        network.run(ENDLESS, timeout=1e-4)
    assert isinstance(raised.value, TimeoutError)
    assert network.run({"n": 1_000_001, "x": 2.0})["y"] == -2


@pytest.fixture
def alarms():
    """Calls a handler 20 times a second, by a signal."""
    earlier = signal.getsignal(signal.SIGALRM)

    def start(handler):
        signal.signal(signal.SIGALRM, lambda *_: handler())
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)

    yield start
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, earlier)


def test_signal_handlers_run_during_a_run_and_stop_it_only_by_raising(alarms):
    network = wrenlite.load(NEGATIONS, timeout=60)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(assert_still_works, network).result()
    calls = []

    def handler():
        calls.append(None)
        if len(calls) in (3, 6):
            raise ZeroDivisionError

    alarms(handler)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError) as raised:
            network.run(ENDLESS)
        assert raised.value.__context__ is None
    assert_still_works(network)


def start(program):
    prelude = f"import threading, time, wrenlite\nmodel, endless = {NEGATIONS!r}, {ENDLESS}\n"
    command = [sys.executable, "-c", f"{prelude}if True:{program}"]
    return subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_ctrl_c_stops_a_run_that_would_never_end():
    child = start("""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        network = wrenlite.load(model, threads=2)
        threading.Timer(0.2, print, ["running"], {"flush": True}).start()
        try:
            network.run(endless)
        except KeyboardInterrupt:
            print(network.run({"n": 1, "x": 5})["y"])""")
    try:
        assert child.stdout.readline() == "running\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60) == ("-5.0\n", "")
    finally:
        child.kill()


def test_the_interpreter_can_exit_while_a_daemon_thread_runs():
    child = start("""
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)
        network, lingers = wrenlite.load(model), Slow()
        result = network.run({"n": 1, "x": 5})
        threading.Thread(target=network.run, args=[endless], daemon=True).start()
        time.sleep(0.05)""")
    assert child.communicate(timeout=60) == ("", "")
    assert child.returncode == 0
