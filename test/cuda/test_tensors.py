"""Device and pinned tensors, on their own and as a network's inputs and outputs."""

import ctypes
import threading
from ctypes import CFUNCTYPE, byref, c_int, c_size_t, c_void_p

import numpy as np
import pytest
from support import abi
from support.abi import LiteError, call, get
from support.cuda import CUDA
from support.lite import Network, Tensor, layout_of
from support.tiny_models import DENSE, dense, model

pytestmark = pytest.mark.usefixtures("gpu")

X = np.array([[1, 2, 3], [4, 5, -6]], np.float32)
PLACES = {"host": {}, "device": {"device_type": CUDA}, "pinned": {"device_type": CUDA, "pinned": 1}}


def copy(target, source):
    call("tensor_copy", target.handle, source.handle)
    return target


def placed(array, place="device"):
    return copy(Tensor.make(**PLACES[place]), Tensor.of(array))


def place_of(tensor):
    device, pinned = (
        get(n, c_int, tensor.handle) for n in ("get_tensor_device_type", "is_pinned_host")
    )
    return "host" if device != CUDA else "pinned" if pinned else "device"


def sliced(tensor, *ranges):
    bounds = [
        (c_size_t * len(ranges))(*(n % 2**64 for n in row)) for row in zip(*ranges, strict=True)
    ]
    return Tensor(get("tensor_slice", c_void_p, tensor.handle, *bounds, len(ranges)))


def on_device(*names):
    return [abi.Port(name.encode(), is_host=0) for name in names]


@pytest.mark.parametrize("place", PLACES)
def test_a_tensor_starts_as_zeros_in_its_place(place):
    tensor = Tensor.make((2, 3), **PLACES[place])
    assert place_of(tensor) == place_of(sliced(tensor, (0, 1, 1))) == place
    assert not tensor.read().any()


@pytest.mark.parametrize("dtype", ["u1", "f2", "i8"])
@pytest.mark.parametrize("source", PLACES)
@pytest.mark.parametrize("target", PLACES)
def test_strided_views_are_copied_and_zeroed_between_any_two_places(source, target, dtype):
    values = np.arange(1, 49).astype(dtype).reshape(6, 8)
    expected = values[::-1].copy()
    origin, tensor = placed(values, source), placed(expected, target)
    copy(sliced(tensor, (1, 6, 2), (2, 6, 1)), sliced(origin, (5, 2, -1), (0, 8, 2)))
    expected[1:6:2, 2:6] = values[5:2:-1, 0:8:2]
    corners = sliced(tensor, (0, 6, 3), (1, 8, 5))
    call("tensor_fill_zero", corners.handle)
    expected[0:6:3, 1:8:5] = 0
    np.testing.assert_array_equal(tensor.read(), expected)


def test_views_of_one_device_tensor_may_overlap():
    tensor = placed(np.arange(9, dtype=np.int32))
    copy(sliced(tensor, (1, 9, 1)), sliced(tensor, (0, 8, 1)))
    assert tensor.read().tolist() == [0, 0, 1, 2, 3, 4, 5, 6, 7]


def test_a_concatenation_is_in_the_place_of_its_first_part():
    for places in (["device", "host"], ["pinned", "device"], ["host", "device"]):
        parts = [placed(X, place) for place in places]
        handles, result = (c_void_p * 2)(*(part.handle for part in parts)), c_void_p()
        call("tensor_concat", handles, 2, 1, 7, c_int(-1), byref(result))
        joined = Tensor(result.value)
        assert place_of(joined) == places[0]
        np.testing.assert_array_equal(joined.read(), np.hstack([X, X]))


def test_host_and_device_tensors_cannot_share_memory():
    for places in (["host", "device"], ["device", "pinned"]):
        target, source = (placed(X, place) for place in places)
        with pytest.raises(LiteError, match="both are on the host, or both on one GPU"):
            call("tensor_share_memory_with", target.handle, source.handle)


def test_inputs_and_outputs_are_pinned_unless_they_ask_for_the_device():
    network = Network(DENSE, outputs=on_device("y"))
    assert get("get_device_type", c_int, network.handle) == CUDA
    assert (place_of(network.input("x")), place_of(network.output("y"))) == ("pinned", "device")
    np.testing.assert_array_equal(network.run({"x": X})[0], dense(X))


def test_the_callers_device_memory_works_at_any_alignment_and_can_change():
    network = Network(DENSE, inputs=on_device("x"), outputs=on_device("y"))
    for offset in (0, 1, 4):
        x = X * (offset + 1)
        memory = placed(np.frombuffer(bytes(offset) + x.tobytes() + bytes(16), np.uint8))
        result = memory.address + offset + x.nbytes
        call("reset_tensor", network.input("x").handle, layout_of((2, 3)), memory.address + offset)
        call("reset_tensor", network.output("y").handle, layout_of((2, 2)), result)
        network.run({})
        assert memory.read()[-16:].tobytes() == dense(x).astype(np.float32).tobytes()


def test_state_is_fed_back_through_one_device_tensor():
    doubling = model("(float[2, 3] x) => (float[2, 3] y) { y = Add(x, x) }")
    network, state = Network(doubling, inputs=on_device("x"), outputs=on_device("y")), placed(X)
    for port in (network.input("x"), network.output("y")):
        call("tensor_share_memory_with", port.handle, state.handle)
    for _ in range(3):
        network.run({})
    np.testing.assert_array_equal(state.read(), 8 * X)


def test_a_shape_can_come_from_a_device_input():
    reshaping = model("(float[2, 3] x, int64[2] to) => (float[A, B] y) { y = Reshape(x, to) }")
    network = Network(reshaping, inputs=on_device("x", "to"))
    copy(network.input("x"), Tensor.of(X))
    for shape in ([3, 2], [1, 6], [3, 2]):
        copy(network.input("to"), Tensor.of(np.array(shape)))
        np.testing.assert_array_equal(network.run({})[0], X.reshape(shape))


def test_the_pieces_of_a_discrete_input_can_be_on_the_device():
    port = abi.Port(b"x", is_host=0, layout=layout_of((2, 3)))
    network = Network(DENSE, inputs=[port], discrete_input_name="x")
    for i, row in enumerate(X):
        piece = Tensor(get("get_discrete_tensor", c_void_p, network.handle, "x", i, abi.INPUT))
        copy(piece, Tensor.of(row[None]))
    np.testing.assert_array_equal(network.run({})[0], dense(X))


def test_an_asynchronous_callback_sees_the_finished_outputs():
    network, seen, done = Network(DENSE, outputs=on_device("y")), [], threading.Event()

    @CFUNCTYPE(c_int)
    def on_async():
        seen.append(network.output("y").read())
        done.set()
        return 0

    network.call("set_async_callback", on_async)
    for factor in (1, 2, 3):
        done.clear()
        network.input("x").write(factor * X)
        network.call("forward")
        assert done.wait(60)
        network.call("wait")
    np.testing.assert_array_equal(seen, [dense(factor * X) for factor in (1, 2, 3)])


def test_the_callers_allocator_is_asked_for_device_memory_only():
    # The allocator runs inside a run, so it hands out memory that it already has.
    pool = [Tensor.make((8 << 20,), np.uint8, device_type=CUDA) for _ in range(2)]
    free, requests = [tensor.address for tensor in pool], []

    @CFUNCTYPE(c_void_p, c_int, c_int, c_size_t, c_size_t)
    def allocate(device_type, device_id, size, _):
        requests.append((device_type, device_id))
        return free.pop() if size <= 8 << 20 else None

    @CFUNCTYPE(None, c_int, c_int, c_void_p)
    def release(_type, _id, address):
        free.append(address)

    network = Network(outputs=on_device("y"))
    network.call("set_memory_allocator", allocate, ctypes.cast(release, c_void_p))
    network.load(DENSE)
    np.testing.assert_array_equal(network.run({"x": X})[0], dense(X))
    network.destroy()
    assert requests == [(CUDA, 0)] * 2
    assert len(free) == 2
