"""Callbacks, asynchronous runs, and the threads that they happen on."""

import threading
from ctypes import CFUNCTYPE, POINTER, c_int, c_size_t, c_void_p

import numpy as np
import pytest
from support import abi
from support.abi import LiteError, call
from support.lite import Network, Tensor, layout_of
from support.tiny_models import DENSE, dense

X = np.array([[1, 2, 3], [4, 5, -6]], np.float32)
TIMEOUT = 60
TENSORS = (POINTER(abi.Port), POINTER(c_void_p), c_size_t)


@pytest.fixture
def network():
    loaded = Network(DENSE)
    loaded.input("x").write(X)
    yield loaded
    loaded.destroy()


def set_callback(network, name, function, parameters=(), data=()):
    def wrapper(*arguments):
        function(*arguments)
        return 0

    pointer = CFUNCTYPE(c_int, *parameters, *[c_void_p] * len(data))(wrapper)
    # Keeps the function pointer alive.
    setattr(network, name, pointer)
    network.call(f"set_{name}{'_with_userdata' if data else ''}", pointer, *data)


@pytest.mark.parametrize("data", [(), (1234,)])
def test_start_and_finish_come_once_per_run_on_the_callers_thread(network, data):
    seen = []

    def start(ports, tensors, count, *given):
        seen.append((ports[0].name, count, given, threading.get_ident()))
        Tensor(tensors[0]).write(-X)

    def finish(ports, tensors, count, *given):
        seen.append((ports[0].name, count, given, threading.get_ident()))
        seen.append(Tensor(tensors[0]).read().tolist())

    set_callback(network, "start_callback", start, TENSORS, data)
    set_callback(network, "finish_callback", finish, TENSORS, data)
    network.run({})
    network.call("wait")
    here = threading.get_ident()
    assert seen == [(b"x", 1, data, here), (b"y", 1, data, here), dense(-X).tolist()]


def test_a_run_ends_without_wait_and_forward_does_not_block_on_it(network):
    may_go_on, done, seen = threading.Event(), threading.Event(), []

    def on_async(data):
        may_go_on.wait(TIMEOUT)
        seen.append((data, threading.get_ident(), network.output("y").read().tolist()))

    set_callback(network, "async_callback", on_async, data=(7,))
    set_callback(network, "finish_callback", lambda *_: done.set(), TENSORS)
    network.call("forward")
    assert not seen
    may_go_on.set()
    assert done.wait(TIMEOUT)
    network.call("wait")
    [(data, thread, y)] = seen
    assert (data, y) == (7, dense(X).tolist())
    assert thread != threading.get_ident()


def test_a_failed_asynchronous_run_calls_back_and_leaves_no_stale_result(network):
    events = []
    set_callback(network, "async_callback", lambda: events.append(network.output("y").shape))
    set_callback(network, "finish_callback", lambda *_: events.append("finish"), TENSORS)
    too_small = np.zeros((1, 2), np.float32)
    network.output("y").borrow(too_small)
    network.call("forward")
    with pytest.raises(LiteError, match="output 'y': the buffer given"):
        network.call("wait")
    call("set_tensor_layout", network.output("y").handle, layout_of((2, 2)))
    assert network.output("y").address != too_small.ctypes.data
    np.testing.assert_array_equal(network.run({"x": X})[0], dense(X))
    assert events == [(), (2, 2), "finish"]


def test_a_callback_can_wait_and_start_the_next_run(network):
    results = []

    def on_async():
        network.call("wait")
        results.append(network.output("y").read().tolist())
        if len(results) < 5:
            network.input("x").write(X * (len(results) + 1))
            network.call("forward")

    set_callback(network, "async_callback", on_async)
    network.call("forward")
    network.call("wait")
    assert results == [dense(X * n).tolist() for n in range(1, 6)]


def test_a_callback_can_destroy_its_network(network):
    done = threading.Event()
    set_callback(network, "async_callback", lambda: (network.destroy(), done.set()))
    network.call("forward")
    assert done.wait(TIMEOUT)
    with pytest.raises(LiteError, match="destroyed"):
        network.call("wait")


def test_destroying_waits_for_the_run_and_its_callbacks(network):
    results = []
    set_callback(network, "async_callback", lambda: results.append(network.output("y").read()))
    network.call("forward")
    network.destroy()
    np.testing.assert_array_equal(results, [dense(X)])


def test_inplace_mode_finishes_in_forward_and_cannot_be_asynchronous():
    network = Network()
    network.call("set_cpu_inplace_mode")
    network.load(DENSE)
    network.input("x").write(X)
    network.call("forward")
    np.testing.assert_array_equal(network.output("y").read(), dense(X))
    with pytest.raises(LiteError, match="inplace mode"):
        set_callback(network, "async_callback", lambda: None)


@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize("threads", [1, 3])
def test_the_affinity_callback_visits_each_thread(threads, inplace):
    network, seen = Network(threads=threads), {}
    if inplace:
        network.call("set_cpu_inplace_mode")
    network.load(DENSE)

    def note(index):
        seen[index] = threading.get_ident()

    set_callback(network, "runtime_thread_affinity", note, (c_int,))
    assert sorted(seen) == list(range(threads))
    assert len(set(seen.values())) == threads
    assert (seen[threads - 1] == threading.get_ident()) == inplace
    np.testing.assert_array_equal(network.run({"x": X})[0], dense(X))
