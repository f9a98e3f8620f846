"""Tensors, with numpy as the model of what each call should do."""

from ctypes import c_int, c_size_t, c_ssize_t, c_void_p

import numpy as np
import pytest
from support import abi
from support.abi import LiteError, call, get
from support.lite import DTYPES, Tensor, layout_of


def numbered(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def sliced(tensor, *slices):
    columns = zip(*[(s.start, s.stop, s.step or 1) for s in slices], strict=True)
    arrays = [(c_ssize_t * len(slices))(*column) for column in columns]
    return Tensor(get("tensor_slice", c_void_p, tensor.handle, *arrays, len(slices)))


def reshape(tensor, *shape):
    call("tensor_reshape", tensor.handle, (c_int * len(shape))(*shape), len(shape))


def concat(tensors, axis):
    handles = (c_void_p * len(tensors))(*[tensor.handle for tensor in tensors])
    return Tensor(get("tensor_concat", c_void_p, handles, len(tensors), axis, 7, -1))


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=str)
def test_random_slices_read_write_and_clear_what_numpy_does(dtype):
    random = np.random.default_rng(1)
    for _ in range(40):
        expected = random.integers(0, 100, random.integers(1, 5, random.integers(1, 8)))
        expected = expected.astype(dtype)
        tensor = Tensor.of(expected)
        slices = tuple(
            slice(*random.choice([(-9, 9, 1), (1, 9, 1), (0, -1, 2), (9, -9, -1), (-1, 0, -2)]))
            for _ in range(random.integers(1, min(expected.ndim, 3) + 1))
        )
        view, part = sliced(tensor, *slices), expected[slices]
        np.testing.assert_array_equal(view.read(), part, strict=True)
        assert get("get_tensor_total_size_in_byte", c_size_t, view.handle) == part.nbytes
        assert get("is_memory_continue", c_int, view.handle) == part.flags.c_contiguous

        part[...] = random.integers(0, 100, part.shape)
        source = Tensor.of(part)
        call("tensor_copy", view.handle, source.handle)
        np.testing.assert_array_equal(tensor.read(), expected)
        part[...] = 0
        call("tensor_fill_zero", view.handle)
        np.testing.assert_array_equal(tensor.read(), expected)


def test_copies_between_overlapping_views():
    tensor = Tensor.of(numbered(4, 4))
    mirror = sliced(tensor, slice(9, -9, -1), slice(9, -9, -1))
    call("tensor_copy", tensor.handle, mirror.handle)
    np.testing.assert_array_equal(tensor.read(), numbered(4, 4)[::-1, ::-1])


def test_a_copy_needs_the_same_type_and_a_strided_target_the_same_shape():
    source, integers = Tensor.of(numbered(2, 3)), Tensor.make((2, 3), np.int32)
    with pytest.raises(LiteError, match="cannot copy float32 into a tensor of int32"):
        call("tensor_copy", integers.handle, source.handle)
    columns = sliced(Tensor.of(numbered(4, 4)), slice(0, 4), slice(0, 2))
    with pytest.raises(LiteError, match="strided"):
        call("tensor_copy", columns.handle, source.handle)
    empty = Tensor.make()
    with pytest.raises(LiteError, match="no layout"):
        call("tensor_copy", source.handle, empty.handle)


def test_memory_is_kept_while_the_layout_fits():
    tensor = Tensor.of(numbered(2, 8))
    address = tensor.address
    for shape, dtype in [((3,), np.float32), ((64,), np.int8), ((4, 4), np.float32)]:
        call("set_tensor_layout", tensor.handle, layout_of(shape, dtype))
        assert (tensor.address, tensor.shape) == (address, shape)
    call("set_tensor_layout", tensor.handle, layout_of((17,)))
    np.testing.assert_array_equal(tensor.read(), np.zeros(17))


def test_a_refused_layout_changes_nothing():
    row = sliced(Tensor.of(numbered(3, 4)), slice(1, 2))
    for layout, cause in [
        (layout_of((5,)), "cannot grow"),
        (layout_of((2**40, 2**40)), "too large|too many"),
        (abi.Layout(ndim=8), "at most 7"),
        (abi.Layout((1,), 1, 6), "ambiguous"),
        (abi.Layout((1,), 1, 9), "not a LiteDataType"),
    ]:
        with pytest.raises(LiteError, match=cause):
            call("set_tensor_layout", row.handle, layout)
        np.testing.assert_array_equal(row.read(), [[4, 5, 6, 7]])


def test_borrowed_memory_is_never_overrun_or_silently_left():
    array, tensor, larger = numbered(4), Tensor.make((4,)), Tensor.of(numbered(5))
    with pytest.raises(LiteError, match=r"has 15 bytes, but float32 ?\{4\} needs 16"):
        call("reset_tensor_memory", tensor.handle, array.ctypes.data, 15)
    call("reset_tensor_memory", tensor.handle, array.ctypes.data, 16)
    assert tensor.address == array.ctypes.data
    with pytest.raises(LiteError, match="has 16 bytes"):
        call("tensor_copy", tensor.handle, larger.handle)


def test_reshape():
    tensor = Tensor.of(numbered(4, 6))
    address = tensor.address
    reshape(tensor, 2, -1, 3)
    assert (tensor.shape, tensor.address) == ((2, 4, 3), address)
    for shape in [(5, -1), (-1, -1), (0, -1), (25,), ()]:
        with pytest.raises(LiteError, match="cannot reshape"):
            reshape(tensor, *shape)
    with pytest.raises(LiteError, match="strided"):
        reshape(sliced(tensor, slice(0, 2), slice(0, 2)), -1)


def test_a_sharer_takes_the_strides_and_outlives_its_source():
    sharer, source = Tensor.make(), sliced(Tensor.of(numbered(3, 4)), slice(0, 3), slice(1, 3))
    call("tensor_share_memory_with", sharer.handle, source.handle)
    assert sharer.address == source.address
    del source
    np.testing.assert_array_equal(sharer.read(), numbered(3, 4)[:, 1:3])


def test_the_address_of_an_element():
    tensor = Tensor.make((3, 4, 5), np.int64)

    def address(*index):
        array = (c_size_t * len(index))(*index)
        return get("get_tensor_memory_with_index", c_void_p, tensor.handle, array, len(index))

    assert address(2, 1) - tensor.address == 8 * np.ravel_multi_index((2, 1, 0), (3, 4, 5))
    with pytest.raises(LiteError, match="index 4 is outside axis 1"):
        address(0, 4)
    with pytest.raises(LiteError, match="too long"):
        address(0, 0, 0, 0)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_concat(axis):
    whole = numbered(4, 4, 4)
    view = sliced(Tensor.of(whole), *[slice(0, 4, 2 if a == axis else 1) for a in range(3)])
    joined = concat([view, Tensor.of(-whole)], axis)
    expected = np.concatenate([whole.take([0, 2], axis), -whole], axis)
    np.testing.assert_array_equal(joined.read(), expected)
    with pytest.raises(LiteError, match="cannot join"):
        concat([view, Tensor.of(whole)], (axis + 1) % 3)


def test_a_description_reads_back():
    tensor = Tensor(get("make_tensor", c_void_p, abi.TensorDesc(1, layout_of((2,)), 0, 3)))
    getters = ["is_pinned_host", "get_tensor_device_type", "get_tensor_device_id"]
    assert [get(name, c_int, tensor.handle) for name in getters] == [1, 0, 3]
