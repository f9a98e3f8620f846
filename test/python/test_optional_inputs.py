"""Inputs that have an initializer as their default."""

import itertools

import numpy as np
import pytest
from support import abi
from support.lite import Network, layout_of
from support.tiny_models import SCALE_AND_SHIFT, model

import wrenlite

X = np.ones((2, 3), np.float32)


def test_more_choices_than_are_kept_each_give_their_own_result():
    network = wrenlite.load(
        model("""(float a, float b, float c) => (float y)
            <float a = {1}, float b = {10}, float c = {100}> { y = Sum(a, b, c) }""")
    )
    assert [port.name for port in network.optional_inputs] == ["a", "b", "c"]
    choices = [names for count in range(4) for names in itertools.combinations("abc", count)]
    for names in choices * 2:
        values = {"a": 1, "b": 10, "c": 100} | dict.fromkeys(names, 1000)
        assert network.run(dict.fromkeys(names, 1000))["y"] == sum(values.values())


def test_a_default_is_a_constant_that_is_folded(tmp_path):
    network = wrenlite.load(
        model("""(float[2] x, float[2] w) => (float[2] y)
            <float[2] w = {4, 9}> { root = Sqrt(w)  y = Mul(x, root) }""")
    )
    assert network.run({"x": [1, 1], "w": [1, 16]})["y"].tolist() == [1, 4]
    assert network.run({"x": [1, 1]})["y"].tolist() == [2, 3]
    network.save(tmp_path / "model.wren")
    assert np.float32([2, 3]).tobytes() in (tmp_path / "model.wren").read_bytes()


def test_a_clone_takes_them_after_its_original_and_its_bytes_are_gone():
    source = bytearray(SCALE_AND_SHIFT)
    with wrenlite.load(source) as original:
        clone = original.clone()
    source[:] = bytes(len(source))
    assert clone.run({"x": X, "scale": 0})["y"].tolist() == [[10, 20, 30]] * 2


def test_a_file_that_has_been_written_to_is_not_read_again(tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(SCALE_AND_SHIFT)
    network = wrenlite.load(path)
    with path.open("ab") as file:
        file.write(b"\0")
    with pytest.raises(wrenlite.ModelError, match="changed while it was in use"):
        network.run({"x": X, "scale": 0})
    assert network.run({"x": X})["y"].tolist() == [[12, 22, 32]] * 2


def test_they_are_checked_like_other_inputs():
    network = wrenlite.load(SCALE_AND_SHIFT)
    with pytest.raises(wrenlite.InputError, match="'shift' must have the shape"):
        network.run({"x": X, "shift": [1, 2]})
    with pytest.raises(wrenlite.InputError, match="'x' is missing"):
        network.run({"shift": [1, 2, 3]})


def test_a_lite_network_takes_the_one_that_its_io_names():
    network = Network(SCALE_AND_SHIFT, inputs=[abi.Port(b"shift", 1, 0, layout_of((3,)))])
    assert network.input_names == ["x", "shift"]
    assert network.run({"x": X, "shift": X[0]})[0].tolist() == [[3, 3, 3]] * 2
