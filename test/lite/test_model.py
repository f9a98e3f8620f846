"""WrenliteModel, wrenlite_run_into and the kinds of errors, as C callers see them."""

import time
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_double, c_size_t, c_void_p

import numpy as np
import pytest
from support.lite import Network
from support.tiny_models import DENSE, NEGATIONS, SUM_AND_PICK, UNKNOWN_OPERATOR, dense

from wrenlite._abi import (
    InterruptCallback,
    WrenliteArray,
    WrenliteOutput,
    WrenliteRunOptions,
    WrenliteSettings,
    free,
    library,
)

OTHER, BAD_INPUT, BAD_MODEL, UNSUPPORTED, OUT_OF_MEMORY, TIMED_OUT, CANCELLED = range(7)
DATA_TYPES = {"float32": 0, "int64": 8}
X = np.arange(6, dtype=np.float32).reshape(2, 3)
A, B = np.float32([1, 2]), np.float32([10, 20])
ENDLESS = [np.array(2**62), np.array(1, np.float32)]


def kind_of(status):
    assert status == -1
    return library.wrenlite_get_last_error_kind()


def try_open(source, handle, **settings):
    return library.wrenlite_open_memory(source, len(source), WrenliteSettings(**settings), handle)


@pytest.fixture(params=["model", "network"])
def open_model(request):
    """Gives either kind of handle."""
    handles, networks = [], []

    def open_one(source):
        if request.param == "network":
            networks.append(Network(source))
            return c_void_p(networks[-1].handle)
        handles.append(c_void_p())
        assert try_open(source, handles[-1]) == 0
        return handles[-1]

    yield open_one
    for handle in handles:
        assert library.wrenlite_close(handle) == 0


def into(index, array=None):
    if array is None:
        return WrenliteOutput(index)
    return WrenliteOutput(index, array.ctypes.data, array.nbytes)


def run(handle, inputs, outputs, **options):
    """Replaces the items of `outputs` with what the call made of them."""
    arrays = (WrenliteArray * len(inputs))(
        *(WrenliteArray(x.ctypes.data, DATA_TYPES[x.dtype.name], x.ndim, x.shape) for x in inputs)
    )
    structs = (WrenliteOutput * len(outputs))(*outputs)
    lists = arrays, c_size_t(len(arrays)), structs, c_size_t(len(structs))
    status = library.wrenlite_run_into(handle, *lists, byref(WrenliteRunOptions(**options)))
    outputs[:] = structs
    return status


def test_outputs_go_to_the_callers_memory_in_the_order_asked(open_model):
    model, picked = open_model(SUM_AND_PICK), np.zeros(1, np.float32)
    total, again = np.zeros((2, 3), np.float32)
    outputs = [into(1, picked), into(0, total), into(0, again)]
    assert run(model, [A, B, np.array(1)], outputs) == 0
    assert (picked.tolist(), total.tolist(), again.tolist()) == ([2], [11, 22, 0], [11, 22, 0])
    assert [each.result.shape[: each.result.rank] for each in outputs] == [[], [2], [2]]
    assert all(each.result.data == each.memory for each in outputs)


def test_an_output_that_is_not_chosen_is_not_computed(open_model):
    model, state = open_model(SUM_AND_PICK), A.copy()
    inputs = [state, B, np.array(7)]
    assert kind_of(run(model, inputs, [into(1)])) == BAD_INPUT
    assert run(model, inputs, []) == 0
    for _ in range(2):
        assert run(model, inputs, [into(0, state)]) == 0
    assert state.tolist() == [21, 42]


def test_memory_that_is_too_small_is_refused_unless_the_run_may_allocate(open_model):
    model, small = open_model(DENSE), np.zeros(3, np.float32)
    outputs = [into(0, small)]
    assert kind_of(run(model, [X], outputs)) == BAD_INPUT
    assert b"needs 16 bytes, but its memory has 12" in library.LITE_get_last_error()
    assert outputs[0].result.data is None
    assert run(model, [X], outputs, may_allocate=True) == 0
    assert outputs[0].result.data not in (None, outputs[0].memory)
    free(outputs[0].result.data)
    assert not small.any()


def test_wrong_outputs_are_refused(open_model):
    model, memory = open_model(SUM_AND_PICK), np.zeros(2, np.float32)
    for outputs, message in [
        ([into(2)], b"there is no output 2: the model has 2"),
        ([into(0, memory), into(1, memory)], b"overlap"),
    ]:
        assert kind_of(run(model, [A, B, np.array(0)], outputs)) == BAD_INPUT
        assert message in library.LITE_get_last_error()


def test_a_failed_load_has_the_kind_of_its_cause():
    for source, settings, kind in [
        (DENSE[:-9], {}, BAD_MODEL),
        (UNKNOWN_OPERATOR, {}, UNSUPPORTED),
        (DENSE, {"precision": 2}, UNSUPPORTED),
        (DENSE, {"threads": 10**6}, BAD_INPUT),
        (DENSE, {"memory_limit": 1}, OUT_OF_MEMORY),
    ]:
        assert kind_of(try_open(source, c_void_p(), **settings)) == kind


def test_a_kind_survives_the_context_that_a_file_adds(tmp_path):
    network, path = Network(), tmp_path / "model"
    for source, kind in [(DENSE[:-9], BAD_MODEL), (UNKNOWN_OPERATOR, UNSUPPORTED)]:
        path.write_bytes(source)
        assert kind_of(library.wrenlite_open(bytes(path), None, c_void_p())) == kind
        status = library.LITE_load_model_from_path(c_void_p(network.handle), bytes(path))
        assert kind_of(status) == kind


def test_a_failed_call_has_the_kind_of_its_cause(open_model, tmp_path):
    model = open_model(NEGATIONS)
    assert kind_of(run(model, ENDLESS, [into(0)], timeout=1e-3)) == TIMED_OUT
    stop = InterruptCallback(lambda _: 1)
    assert kind_of(run(model, ENDLESS, [into(0)], interrupt=stop)) == CANCELLED
    assert kind_of(run(model, ENDLESS[::-1], [into(0)])) == BAD_INPUT
    nowhere = bytes(tmp_path / "no/model.wren")
    assert kind_of(library.wrenlite_save(model, nowhere, None, None, 0, None)) == OTHER
    assert library.wrenlite_set_memory_limit(model, c_size_t(1)) == 0
    assert kind_of(run(model, ENDLESS, [into(0)])) == OUT_OF_MEMORY


def test_a_model_is_no_network_and_a_closed_one_is_refused():
    model, clone, y = c_void_p(), c_void_p(), np.zeros((2, 2), np.float32)
    assert try_open(DENSE, model) == library.wrenlite_clone(model, clone) == 0
    assert kind_of(library.LITE_forward(model)) == BAD_INPUT
    assert library.wrenlite_close(model) == 0
    assert kind_of(run(model, [X], [into(0, y)])) == BAD_INPUT
    assert run(clone, [X], [into(0, y)]) == library.wrenlite_close(clone) == 0
    np.testing.assert_array_equal(y, dense(X))


def test_a_new_timeout_reaches_every_run_in_progress():
    model = c_void_p()
    assert try_open(NEGATIONS, model) == 0
    started = set()

    def run_endlessly(number):
        note = InterruptCallback(lambda _: started.add(number) or 0)
        return kind_of(run(model, ENDLESS, [into(0)], interrupt=note, timeout=60))

    with ThreadPoolExecutor(3) as pool:
        kinds = pool.map(run_endlessly, range(3))
        while len(started) < 3:
            time.sleep(0.01)
        assert library.wrenlite_set_timeout(model, c_double(1e-3)) == 0
        assert list(kinds) == [TIMED_OUT] * 3
    assert run(model, ENDLESS, [into(0)]) == -1
    assert library.LITE_get_last_error() == b"timed out after 0.001 s"
    library.wrenlite_close(model)
