"""Inputs and outputs, and what networks share."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from ctypes import CFUNCTYPE, c_char_p, c_int, c_size_t, c_void_p

import numpy as np
import onnx
import pytest
from support import abi
from support.abi import LiteError, call, get
from support.lite import DTYPES, Network, Tensor, layout_of, run
from support.tiny_models import DENSE, SUM_AND_DIFFERENCE, dense, identity, model


def batch(size):
    return np.random.default_rng(size).integers(-9, 9, (size, 3)).astype(np.float32)


def forward(network):
    network.call("forward")
    network.call("wait")


def columns(tensor, first, last):
    start, end = (c_size_t * 2)(0, first), (c_size_t * 2)(tensor.shape[0], last)
    return Tensor(get("tensor_slice", c_void_p, tensor.handle, start, end, None, 2))


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=str)
def test_every_type_goes_in_and_out(dtype):
    name = onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(dtype)).lower()
    network = Network(identity(f"{name}[3]"))
    assert (network.input("x").dtype, network.output("y").dtype) == (dtype, dtype)
    x = np.array([0, 1, 100]).astype(dtype)
    np.testing.assert_array_equal(network.run({"x": x})[0], x, strict=True)


def test_a_scalar_has_the_shape_1_outside_and_rank_0_inside():
    network = Network(
        model("""(int64 i, float[3, 2] x) => (float[2] row, float top)
        { row = Gather(x, i)  top = ReduceMax<keepdims = 0>(x) }""")
    )
    assert (network.input("i").shape, network.output("top").shape) == ((1,), (1,))
    row, top = network.run({"i": np.int64(1), "x": np.float32([[1, 2], [3, 4], [6, 5]])})
    assert (row.tolist(), top.tolist()) == ([3, 4], [6])


def test_open_extents_start_as_1_unless_configured():
    assert Network(DENSE).output("y").shape == (1, 2)
    network = Network(DENSE, inputs=[abi.Port(b"x", 1, 0, layout_of((5, 3)))])
    assert (network.input("x").shape, network.output("y").shape) == ((5, 3), (5, 2))


def test_an_input_of_open_rank_has_to_be_given_a_layout():
    network = Network(identity("float[]"))
    with pytest.raises(LiteError, match="input 'x': the tensor has no layout yet"):
        network.call("forward")
    assert network.run({"x": batch(2)})[0].shape == (2, 3)


def test_an_output_that_depends_on_data_has_no_layout_until_a_run():
    network = Network(model("(float[3] x) => (int64[1, N] y) { y = NonZero(x) }"))
    assert network.output("y").shape == ()
    for x in np.float32([[0, 1, 2], [0, 0, 0], [1, 1, 1]]):
        np.testing.assert_array_equal(network.run({"x": x})[0], np.nonzero(x), strict=True)


def test_shapes_change_between_runs_and_outputs_stay_put_unless_they_grow():
    network = Network(DENSE)
    addresses = set()
    for size in (9, 2, 0, 9):
        np.testing.assert_array_equal(network.run({"x": batch(size)})[0], dense(batch(size)))
        addresses.add(network.output("y").address)
    assert len(addresses) == 1


def test_the_callers_memory_at_any_alignment():
    x, y = (np.zeros(1 + 16 * n, np.uint8)[1:].view(np.float32).reshape(4, n) for n in (3, 2))
    x[...] = batch(4)
    network = Network(DENSE)
    network.input("x").borrow(x)
    network.output("y").borrow(y)
    forward(network)
    np.testing.assert_array_equal(y, dense(x))


def test_an_output_buffer_that_is_too_small_is_an_error():
    network, y = Network(DENSE), np.zeros((2, 2), np.float32)
    network.output("y").borrow(y)
    with pytest.raises(LiteError, match=r"output 'y': the buffer given has 16 bytes.* needs 24"):
        network.run({"x": batch(3)})
    network.run({"x": batch(2)})
    np.testing.assert_array_equal(y, dense(batch(2)))


def test_an_input_that_outgrows_its_buffer_needs_another():
    network, small, large = Network(DENSE), batch(1), batch(2)
    x = network.input("x")
    x.borrow(small)
    call("set_tensor_layout", x.handle, layout_of((2, 3)))
    with pytest.raises(LiteError, match="input 'x': the buffer given has 12 bytes"):
        network.call("forward")
    call("reset_tensor_memory", x.handle, large.ctypes.data, large.nbytes)
    np.testing.assert_array_equal(network.run({})[0], dense(large))


def test_strided_inputs_and_outputs():
    network, table = Network(DENSE), Tensor.of(np.hstack([batch(4), np.ones((4, 3), np.float32)]))
    for tensor, view in [
        (network.input("x"), columns(table, 0, 3)),
        (network.output("y"), columns(table, 3, 5)),
    ]:
        call("tensor_share_memory_with", tensor.handle, view.handle)
    forward(network)
    expected = np.hstack([batch(4), dense(batch(4)), np.ones((4, 1))])
    np.testing.assert_array_equal(table.read(), expected)


def test_an_output_fed_back_as_an_input():
    network = Network(SUM_AND_DIFFERENCE)
    network.input("b").write(np.ones((2, 2), np.float32))
    call("tensor_share_memory_with", network.input("a").handle, network.output("sum").handle)
    for step in range(3):
        total, gap = network.run({})
        assert (total[0, 0], gap[0, 0]) == (step + 1, step - 1)


def test_a_shape_only_output_gets_no_values():
    network = Network(DENSE, outputs=[abi.Port(b"y", 1, 1)])
    y = np.full((8, 2), 7, np.float32)
    network.output("y").borrow(y)
    assert network.run({"x": batch(5)})[0].shape == (5, 2)
    assert (y == 7).all()


def test_configured_outputs_are_listed_first_but_indices_follow_the_model():
    network = Network(SUM_AND_DIFFERENCE, outputs=[abi.Port(b"gap")])
    assert (network.input_names, network.output_names) == (["a", "b"], ["gap", "sum"])
    assert get("get_output_name", c_char_p, network.handle, 0) == b"sum"
    with pytest.raises(LiteError, match="no output 2: the model has 2"):
        get("get_output_name", c_char_p, network.handle, 2)


def test_a_discrete_input_is_the_concatenation_of_its_pieces():
    network = Network(
        DENSE, inputs=[abi.Port(b"x", 1, 0, layout_of((3, 3)))], discrete_input_name="x"
    )

    def piece(index):
        return Tensor(get("get_discrete_tensor", c_void_p, network.handle, "x", index, abi.INPUT))

    for index, row in enumerate(batch(3)):
        assert piece(index).shape == (1, 3)
        piece(index).write(row[None])
    np.testing.assert_array_equal(network.run({})[0], dense(batch(3)))
    with pytest.raises(LiteError, match="no piece 3"):
        piece(3)


def test_io_info_is_kept_once_per_distinct_result(tmp_path):
    (tmp_path / "model").write_bytes(DENSE)
    config = abi.library().default_config().contents
    first = get("get_model_io_info_by_path", abi.NetworkIO, tmp_path / "model", config)
    other, again = (
        get("get_model_io_info_by_memory", abi.NetworkIO, data, len(data), config)
        for data in (SUM_AND_DIFFERENCE, DENSE)
    )
    assert bytes(first) == bytes(again)
    assert [port.name for port in other.outputs[: other.output_size]] == [b"sum", b"gap"]
    assert (first.inputs[0].name, bytes(first.inputs[0].layout)) == (b"x", bytes(layout_of((1, 3))))
    assert bytes(first.outputs[0].layout) == bytes(layout_of((1, 2)))


def test_the_model_buffer_is_not_needed_after_loading():
    buffer, network = ctypes.create_string_buffer(DENSE), Network()
    network.call("load_model_from_mem", buffer, len(DENSE))
    ctypes.memset(buffer, 0, len(DENSE))
    np.testing.assert_array_equal(network.run({"x": batch(2)})[0], dense(batch(2)))


def test_handles_stay_connected_when_a_model_is_loaded_again():
    network = Network(identity("float[2]"))
    x, y = network.input("x"), network.output("y")
    network.load(DENSE)
    x.write(batch(2))
    forward(network)
    np.testing.assert_array_equal(y.read(), dense(batch(2)))


@pytest.mark.parametrize("share_memory", [False, True])
def test_networks_that_share_run_from_many_threads_and_outlive_their_source(share_memory):
    source, networks = Network(DENSE), [Network(threads=1 + i % 2) for i in range(4)]
    for network in networks:
        if share_memory:
            network.call("share_runtime_memroy", source.handle)
        network.call("shared_weight_with_network", source.handle)
    source.destroy()

    def work(network):
        for size in range(1, 30):
            np.testing.assert_array_equal(network.run({"x": batch(size)})[0], dense(batch(size)))
            call("try_coalesce_all_free_memory")

    with ThreadPoolExecutor(len(networks)) as pool:
        list(pool.map(work, networks))


class CountingAllocator:
    def __init__(self):
        self.blocks, self.is_exhausted = {}, False
        self.allocate = CFUNCTYPE(c_void_p, c_int, c_int, c_size_t, c_size_t)(self._allocate)
        self.free = CFUNCTYPE(None, c_int, c_int, c_void_p)(lambda *a: self.blocks.pop(a[2]))

    def _allocate(self, _device, _id, size, alignment):
        if self.is_exhausted:
            return None
        block = np.empty(size + alignment, np.uint8)
        address = -(-block.ctypes.data // alignment) * alignment
        self.blocks[address] = block
        return address

    def network(self):
        network = Network()
        network.call("set_memory_allocator", self.allocate, self.free)
        return network


def test_an_allocator_supplies_tensors_and_working_memory_and_gets_all_back():
    allocator = CountingAllocator()
    first, second = allocator.network(), allocator.network()
    second.call("share_runtime_memroy", first.handle)
    second.load(DENSE)
    first.load(DENSE)
    for network in (first, second):
        np.testing.assert_array_equal(network.run({"x": batch(2)})[0], dense(batch(2)))
    assert first.output("y").address in allocator.blocks
    assert len(allocator.blocks) == 2 + 2 + 1
    call("try_coalesce_all_free_memory")
    assert len(allocator.blocks) == 2 + 2

    allocator.is_exhausted = True
    with pytest.raises(LiteError, match="out of memory"):
        forward(first)
    allocator.is_exhausted = False
    np.testing.assert_array_equal(first.run({})[0], dense(batch(2)))
    first.destroy()
    second.destroy()
    assert not allocator.blocks


def test_settings_read_back():
    network = Network(threads=3)
    network.call("set_device_id", 4)
    network.call("set_stream_id", 5)
    network.load(DENSE)
    getters = ["get_device_id", "get_stream_id", "get_device_type", "is_cpu_inplace_mode"]
    assert [get(name, c_int, network.handle) for name in getters] == [4, 5, 0, 0]
    assert get("get_cpu_threads_number", c_size_t, network.handle) == 3
    with pytest.raises(LiteError, match="at most 1024 threads"):
        run(DENSE, {}, threads=2**32 + 1)
