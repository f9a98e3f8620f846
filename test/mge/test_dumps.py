"""Graphs that the real MegEngine dumped must give what it computes."""

import numpy as np
import pytest
from support.lite import Network
from support.mge_dumps import NAMES, Dump
from support.steps import steps_of


def assert_matches(actual, expected, dump, label):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), label
    if expected.dtype.kind != "f":
        actual, expected, tolerance = actual.astype(int), expected.astype(int), (0, dump.steps)
    else:
        # An element that is small only because larger terms cancel has the error of those terms.
        peak = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
        is_half = dump.half or expected.dtype == np.float16
        tolerance = (0, 1e-2 * peak) if is_half else (1e-4, 1e-5 * peak)
    np.testing.assert_allclose(actual, expected, *tolerance, err_msg=label)


@pytest.mark.parametrize("name", NAMES)
def test_dump_gives_megengines_results(name):
    dump = Dump(name)
    network = Network(dump.model)
    assert dump.runs
    for run, (inputs, expected) in enumerate(dump.runs):
        for index, pair in enumerate(zip(network.run(inputs), expected, strict=True)):
            assert_matches(*pair, dump, f"run {run}, output {index}")


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("int8_cnn")])
def test_quantised_convolutions_run_on_integer_kernels(name, tmp_path):
    dump = Dump(name)
    steps = steps_of(Network(dump.model), dump.runs[0][0], tmp_path)
    assert "QuantizedProduct" in steps
    assert not {"Conv", "ConvChain", "IntegerConv"} & set(steps)


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("attention_masked-")])
def test_attention_runs_on_the_fused_kernel(name, tmp_path):
    dump = Dump(name)
    steps = steps_of(Network(dump.model), dump.runs[0][0], tmp_path)
    assert steps.count("FusedAttention") == 1
    assert "Softmax" not in steps
