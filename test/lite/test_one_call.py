"""What wrenlite_run promises to C callers and the bindings never ask of it."""

from ctypes import byref, c_size_t, c_void_p

import numpy as np
import pytest
from support.lite import Network
from support.tiny_models import DENSE, dense

from wrenlite._abi import WrenliteArray, free, last_error, library

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def run(network, array, output, counts=(1, 1)):
    inputs, outputs = (item and byref(item) for item in (array, output))
    handle = c_void_p(network.handle)
    return library.wrenlite_run(handle, inputs, c_size_t(counts[0]), outputs, c_size_t(counts[1]))


def array_of(x, **changes):
    fields = {"data": x.ctypes.data, "rank": x.ndim, "shape": x.shape}
    return WrenliteArray(**fields | changes)


def test_a_run_gives_aligned_memory_and_leaves_the_networks_tensors_alone():
    network, output = Network(DENSE), WrenliteArray()
    (before,) = network.run({"x": X[:1] + 1})
    assert run(network, array_of(X), output) == 0
    assert (output.data % 64, output.shape[: output.rank]) == (0, [2, 2])
    free(output.data)
    free(None)
    network.call("forward")
    network.call("wait")
    np.testing.assert_array_equal(before, dense(X[:1] + 1))
    np.testing.assert_array_equal(network.output("y").read(), before)


@pytest.mark.parametrize(
    ("array", "counts", "message"),
    [
        (array_of(X), (0, 1), "1 inputs and 1 outputs, not 0 and 1"),
        (array_of(X), (1, 2), "1 inputs and 1 outputs, not 1 and 2"),
        (None, (1, 1), "the array of inputs is null"),
        (array_of(X, data=None), (1, 1), "input 'x': its memory is null"),
        (array_of(X, rank=9), (1, 1), "input 'x': its rank is 9"),
        (array_of(X, rank=-1), (1, 1), "input 'x': its rank is -1"),
        (array_of(X, shape=(-2, 3)), (1, 1), "input 'x': "),
        (array_of(X, shape=(2**62, 3)), (1, 1), "input 'x': "),
        (array_of(X, data_type=99), (1, 1), "99 is not a LiteDataType"),
        (array_of(X, data_type=2), (1, 1), "input 'x' must be float32, not int32"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_argument_is_refused_and_the_outputs_stay_as_they_were(array, counts, message):
    output = WrenliteArray(data=1234)
    assert run(Network(DENSE), array, output, counts) == -1
    assert message in str(last_error())
    assert output.data == 1234


def test_a_network_needs_a_model_to_run():
    assert run(Network(), array_of(X), WrenliteArray()) == -1
    assert "no model loaded" in str(last_error())
