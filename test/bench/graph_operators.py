"""Times TopK, Argsort and CumSum on a million floats, in turns with ONNX Runtime and numpy."""

import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from bench.engines import ENGINES
from bench.model import Model

ROUNDS = 20
PERCENTILE = 10
SHAPES = [(1, 1_000_000), (1000, 1000)]


def top_k(k):
    def with_numpy(x):
        best = np.argpartition(x, -k)[:, -k:]
        values = np.take_along_axis(x, best, 1)
        return np.take_along_axis(best, np.argsort(-values), 1)

    return f"(float[] y, int64[] i) <int64[1] k = {{{k}}}> {{ y, i = TopK(x, k) }}", with_numpy


def argsort(length):
    # ONNX sorts by taking all. Unlike numpy's default, that is stable and gives the values too.
    nodes = "{ y, i = TopK<largest = 0>(x, k) }"
    return f"(float[] y, int64[] i) <int64[1] k = {{{length}}}> {nodes}", np.argsort


def cumsum(axis):
    text = f"(float[] y) <int64 axis = {{{axis}}}> {{ y = CumSum(x, axis) }}"
    return text, lambda x: np.cumsum(x, axis)


def cases():
    for shape in SHAPES:
        yield "TopK, k = 10", shape, top_k(10)
        yield f"TopK, k = {shape[1] // 10:,}", shape, top_k(shape[1] // 10)
        yield "Argsort", shape, argsort(shape[1])
        yield "CumSum", shape, cumsum(1)
    yield "CumSum down the columns", SHAPES[1], cumsum(0)


def milliseconds(runs):
    times = np.empty((ROUNDS, len(runs)))
    for turn, index in np.ndindex(times.shape):
        start = time.perf_counter()
        runs[index]()
        times[turn, index] = time.perf_counter() - start
    return 1000 * np.percentile(times, PERCENTILE, axis=0)


def compare(shape, text, with_numpy, folder):
    x = np.random.default_rng(0).standard_normal(shape, np.float32)
    model = Model("operator", Path(folder) / "model.onnx", {"x": x})
    header = '<ir_version: 8, opset_import: ["" : 17]> graph (float[M, N] x) => '
    onnx.save(onnx.parser.parse_model(header + text), model.path)
    ours, theirs = (ENGINES[name](model, 1) for name in ("Wrenlite", "ONNX Runtime"))
    times = milliseconds([ours.run, theirs.run, lambda: with_numpy(x)])
    for got, expected in zip(ours.outputs(), theirs.outputs(), strict=True):
        np.testing.assert_array_equal(got, expected)
    return times


def main():
    print("| Milliseconds | Shape | Wrenlite | ONNX Runtime | numpy | Speed-up |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")
    for name, shape, case in cases():
        with tempfile.TemporaryDirectory() as folder:
            ours, *peers = compare(shape, *case, folder)
        cells = " | ".join(f"{value:.2f}" for value in (ours, *peers, min(peers) / ours))
        print(f"| {name} | {shape[0]:,} x {shape[1]:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
