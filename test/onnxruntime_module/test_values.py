"""OrtValue and IOBinding. Each test runs on ONNX Runtime too."""

import numpy as np
import pytest
from support.tiny_models import DENSE, SCALE_AND_SHIFT, SUM_AND_DIFFERENCE, dense

X = np.arange(12, dtype=np.float32).reshape(4, 3)
A, B = np.float32([[1, 2], [3, 4]]), np.ones((2, 2), np.float32)


def test_a_value_shares_its_arrays_memory(ort):
    array = X.copy()
    value = ort.OrtValue.ortvalue_from_numpy(array)
    assert (value.shape(), value.data_type(), value.element_type()) == ([4, 3], "tensor(float)", 1)
    assert (value.data_ptr(), value.tensor_size_in_bytes()) == (array.ctypes.data, 48)
    assert value.is_tensor() and value.has_value() and value.device_name() == "cpu"
    assert not (value.is_tensor_sequence() or value.is_sparse_tensor())
    value.update_inplace(-X)
    for view in (array, value.numpy(), np.asarray(value)):
        np.testing.assert_array_equal(view, -X)
    with pytest.raises(RuntimeError):
        value.update_inplace(X[:2])


@pytest.mark.parametrize("element_type", [np.int64, 7])
def test_a_new_value_takes_numpys_type_or_onnxs(ort, element_type):
    value = ort.OrtValue.ortvalue_from_shape_and_type([2, 5], element_type)
    assert (value.numpy().dtype, value.numpy().shape) == (np.int64, (2, 5))


def test_runs_take_and_give_values(ort):
    session, feed = ort.InferenceSession(DENSE), {"x": ort.OrtValue.ortvalue_from_numpy(X)}
    np.testing.assert_array_equal(session.run(None, feed), [dense(X)])
    (result,) = session.run_with_ort_values(["y"], feed)
    assert result.data_type() == "tensor(float)"
    np.testing.assert_array_equal(result.numpy(), dense(X))


def test_results_come_in_the_order_of_binding(ort):
    session = ort.InferenceSession(SUM_AND_DIFFERENCE)
    binding, total = session.io_binding(), np.zeros((2, 2), np.float32)
    binding.bind_cpu_input("a", A)
    binding.bind_ortvalue_input("b", ort.OrtValue.ortvalue_from_numpy(B))
    binding.bind_output("gap")
    binding.bind_ortvalue_output("sum", ort.OrtValue.ortvalue_from_numpy(total))
    binding.synchronize_inputs()
    session.run_with_iobinding(binding)
    binding.synchronize_outputs()
    np.testing.assert_array_equal(total, A + B)
    np.testing.assert_array_equal(binding.copy_outputs_to_cpu(), [A - B, A + B])
    assert binding.get_outputs()[1].data_ptr() == total.ctypes.data


def test_bound_pointers_are_read_and_written_in_each_run(ort):
    session = ort.InferenceSession(DENSE)
    binding, x, y = ort.IOBinding(session), X.copy(), np.zeros((4, 2), np.float32)
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_output("y", "cpu", 0, 1, y.shape, y.ctypes.data)
    for _ in range(2):
        x += 1
        session.run_with_iobinding(binding)
        np.testing.assert_array_equal(y, dense(x))
    binding.clear_binding_outputs()
    binding.bind_cpu_input("x", X[:0])
    binding.bind_output("y")
    session.run_with_iobinding(binding)
    assert binding.get_outputs()[0].shape() == [0, 2]


def test_an_output_may_be_bound_to_its_input_and_an_initializer_to_a_value(ort):
    session, state = ort.InferenceSession(SCALE_AND_SHIFT), X.copy()
    binding, value = session.io_binding(), ort.OrtValue.ortvalue_from_numpy(state)
    binding.bind_ortvalue_input("x", value)
    binding.bind_ortvalue_input("shift", ort.OrtValue.ortvalue_from_numpy(X[1]))
    binding.bind_ortvalue_output("y", value)
    session.run_with_iobinding(binding)
    np.testing.assert_array_equal(state, 2 * X + X[1])


@pytest.mark.parametrize(("shape", "dtype"), [((3, 2), "f4"), ((5, 2), "f4"), ((4, 2), "i4")])
def test_a_buffer_of_another_shape_or_type_is_refused(ort, shape, dtype):
    session, y = ort.InferenceSession(DENSE), np.zeros(shape, dtype)
    binding = session.io_binding()
    binding.bind_cpu_input("x", X)
    binding.bind_output("y", "cpu", 0, y.dtype, y.shape, y.ctypes.data)
    with pytest.raises(RuntimeError):
        session.run_with_iobinding(binding)


def test_wrong_bindings_are_refused(ort):
    session = ort.InferenceSession(DENSE)
    binding = session.io_binding()
    with pytest.raises(RuntimeError):
        binding.bind_cpu_input("z", X)
    with pytest.raises(ValueError, match="shape"):
        binding.bind_output("y", buffer_ptr=X.ctypes.data)
    with pytest.raises(ValueError, match="session"):
        ort.InferenceSession(DENSE).run_with_iobinding(binding)
