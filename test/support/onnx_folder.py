"""Runs folders in ONNX's test layout: model.onnx beside test_data_set_K/{input,output}_N.pb.

As a program, it reports on the folders that it is given:

    PYTHONPATH=test python -m support.onnx_folder [--rtol R] [--atol A] FOLDER...
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from support.lite import LiteError, Network


def read_tensors(folder, role):
    paths = sorted(folder.glob(f"{role}_*.pb"), key=lambda path: int(path.stem.split("_")[1]))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def assert_matches(actual, expected, rtol, atol, name="output"):
    """The same type and shape; floats within the tolerance, NaN matching NaN; the rest exactly."""
    expected = np.atleast_1d(expected)
    assert actual.dtype == expected.dtype, f"{name} is {actual.dtype}, not {expected.dtype}"
    assert actual.shape == expected.shape, f"{name} is {actual.shape}, not {expected.shape}"
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected, err_msg=name)
    else:
        np.testing.assert_allclose(
            actual.astype("f8"), expected.astype("f8"), rtol, atol, err_msg=name
        )


def run_folder(folder, *, backwards=False, **settings):
    """Yields (name, actual, expected) for each output of each data set, all on one network."""
    network = Network(folder / "model.onnx", **settings)
    data_sets = sorted(folder.glob("test_data_set_*"), reverse=backwards)
    assert data_sets, f"{folder} has no data sets"
    for data_set in data_sets:
        inputs = dict(zip(network.input_names, read_tensors(data_set, "input"), strict=True))
        names = [f"{folder.name}/{data_set.name}: {name}" for name in network.output_names]
        yield from zip(names, network.run(inputs), read_tensors(data_set, "output"), strict=True)


def check_folder(folder, rtol, atol, **settings):
    for name, actual, expected in run_folder(folder, **settings):
        assert_matches(actual, expected, rtol, atol, name)


def main():
    parser = argparse.ArgumentParser(description="Checks folders in ONNX's test layout.")
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--rtol", type=float, default=1e-3)
    parser.add_argument("--atol", type=float, default=1e-7)
    arguments = parser.parse_args()
    counts = {"passed": 0, "refused": 0, "wrong": 0}
    for folder in arguments.folders:
        try:
            check_folder(folder, arguments.rtol, arguments.atol)
            counts["passed"] += 1
        except (LiteError, AssertionError) as error:
            verdict = "refused" if isinstance(error, LiteError) else "wrong"
            counts[verdict] += 1
            print(f"{folder.name}: {verdict}: {' '.join(str(error).split())[:300]}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.items()))
    return 1 if counts["refused"] or counts["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
