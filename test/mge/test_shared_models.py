"""Public files from old releases. The expected values are those of their README."""

import numpy as np
import pytest
from support.lite import LiteError, Network, run

POINTS = np.float32([[0.5, 0.5], [0.5, -0.5], [0.1, -0.05]])


@pytest.mark.parametrize(
    ("name", "differ"),
    [("xornet_a", [0.000002, 0.999989, 0.516483]), ("xornet_b", [0.000070, 0.999904, 0.694017])],
)
def test_xor(shared, backend, name, differ):
    network = Network(shared / f"models/mge/{name}.mge")
    assert network.input_names == ["data"]
    assert network.input("data").shape == (12, 2)
    assert network.output_names == ["TRUE_DIV(EXP,Reduce)[152]"]
    (classes,) = network.run({"data": POINTS})
    np.testing.assert_allclose(classes, [[1 - p, p] for p in differ], rtol=0, atol=1e-5)


def test_filter_gradient(shared):
    ones = np.ones((8, 1, 32, 32), np.float32)
    (gradient,) = run(shared / "models/mge/conv_backward_filter.mge", {"arg_0": ones})
    each = [[1800, 1920, 1920], [1920, 2048, 2048], [1920, 2048, 2048]]
    np.testing.assert_array_equal(gradient, np.float32([[each]] * 5), strict=True)


def test_reshapes(shared):
    x = np.arange(24, dtype=np.float32).reshape(1, 2, 3, 4)
    (y,) = run(shared / "models/mge/reshape_chain.mge", {"data": x})
    np.testing.assert_array_equal(y, x.reshape(1, 2, 12), strict=True)


def test_faults(shared, backend):
    models = sorted(shared.glob("faults/mge/*.mge"))
    assert models
    for model in models:
        network, arrays = Network(model), np.load(model.with_suffix(".npz"))
        inputs, expected = (
            {key.removeprefix(role): arrays[key] for key in arrays if key.startswith(role)}
            for role in ("in/", "out/")
        )
        assert network.output_names == list(expected), model.name
        for actual, wanted in zip(network.run(inputs), expected.values(), strict=True):
            typical = max(1, np.median(np.abs(wanted)))
            is_half = model.stem.endswith("f16")
            tolerance = (0, 1e-2 * np.abs(wanted).max()) if is_half else (1e-3, 1e-4 * typical)
            np.testing.assert_allclose(actual, wanted, *tolerance, err_msg=model.name, strict=True)


def test_in_house_format_is_refused(shared):
    with pytest.raises(LiteError, match=r"in-house format.*open-source MegEngine"):
        Network(shared / "models/mge/unsupported_mgb0001.mge")
