"""Measures load to first result and peak memory beside ONNX Runtime, and the size of the arena."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from bench import models
from bench.compare import print_row
from bench.timing import TOLERANCE
from support.arena import arena_ratios
from support.isa import runnable_isas
from support.lite import Network

PERCENTILE = 25


def start(engine, path, folder):
    """Milliseconds, megabytes and the outputs of one start in a new process."""
    files = [folder / "inputs.npz", folder / "outputs.npz"]
    command = [sys.executable, Path(__file__).with_name("first_result.py"), engine, path, *files]
    milliseconds, megabytes = json.loads(subprocess.check_output(command))
    return milliseconds, megabytes, list(np.load(files[1]).values())


def measure(model, rounds, folder):
    """The times and peaks of ONNX Runtime, ONNX and prepacked .wren; and the arena's ratios."""
    np.savez(folder / "inputs.npz", **model.inputs)
    network = Network(model.path)
    network.run(model.inputs)
    network.save_prepacked(folder / "model.wren", runnable_isas()[-1])
    arena = arena_ratios(network, folder)
    network.destroy()

    ways = [("onnxruntime", model.path), ("wrenlite", model.path)]
    ways += [("wrenlite", folder / "model.wren")]
    # The first round brings the files into the page cache.
    starts = [[start(*way, folder) for way in ways] for _ in range(rounds + 1)]
    for _, _, outputs in starts[0][1:]:
        for got, wanted in zip(outputs, starts[0][0][2], strict=True):
            bound = TOLERANCE * max(np.abs(wanted).max(), 1e-3)
            np.testing.assert_allclose(got.ravel(), wanted.ravel(), 0, bound, err_msg=model.name)
    figures = np.array([[result[:2] for result in row] for row in starts[1:]])
    times = np.percentile(figures[..., 0], PERCENTILE, axis=0)
    return times, np.median(figures[..., 1], axis=0), arena


def main():
    parser = argparse.ArgumentParser(prog="bench_startup.sh", description=__doc__)
    parser.add_argument("models", nargs="*", default=list(models.SUITE))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    ways = ["ONNX Runtime", "From ONNX", "Prepacked"]
    print_row("Model", *(f"{way}, {unit}" for unit in ("ms", "MB") for way in ways), "Arena")
    print_row("---", *["---:"] * 7)
    ratios = []
    for name in options.models:
        with tempfile.TemporaryDirectory(dir=models.FOLDER.parent) as folder:
            times, peaks, arena = measure(models.load(name), options.rounds, Path(folder))
        ratios.append([*times / times[0], *peaks / peaks[0]])
        print_row(
            name,
            *(f"{figure:.1f}" for figure in (*times, *peaks)),
            "{:.2f} ({:.2f})".format(*arena),
        )
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print_row("Geometric mean of ratios", *(f"{mean:.2f}" for mean in means), "")


if __name__ == "__main__":
    main()
