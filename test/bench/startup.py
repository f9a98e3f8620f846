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
WAYS = ["ONNX Runtime", "ONNX", ".wren", "Prepacked", "Prepacked, mapped"]


def start(engine, path, folder):
    """Milliseconds, megabytes and the outputs of one start in a new process."""
    files = [folder / "inputs.npz", folder / "outputs.npz"]
    command = [sys.executable, Path(__file__).with_name("first_result.py"), engine, path, *files]
    milliseconds, megabytes = json.loads(subprocess.check_output(command))
    return milliseconds, megabytes, list(np.load(files[1]).values())


def measure(model, rounds, folder):
    """The times and peaks of each of the WAYS, and the arena's ratios."""
    np.savez(folder / "inputs.npz", **model.inputs)
    network = Network(model.path)
    network.run(model.inputs)
    network.call("dump_layout_transform_model", folder / "plain.wren")
    network.save_prepacked(folder / "prepacked.wren", runnable_isas()[-1])
    arena = arena_ratios(network, folder)
    network.destroy()

    ways = [("onnxruntime", model.path), ("wrenlite", model.path)]
    ways += [("wrenlite", folder / "plain.wren"), ("wrenlite", folder / "prepacked.wren")]
    ways += [("mapped", folder / "prepacked.wren")]
    # The first round brings the files into the page cache.
    starts = [[start(*way, folder) for way in ways] for _ in range(rounds + 1)]
    for _, _, outputs in starts[0][1:]:
        for got, wanted in zip(outputs, starts[0][0][2], strict=True):
            bound = TOLERANCE * max(np.abs(wanted).max(), 1e-3)
            np.testing.assert_allclose(got.ravel(), wanted.ravel(), 0, bound, err_msg=model.name)
    figures = np.array([[result[:2] for result in row] for row in starts[1:]])
    times = np.percentile(figures[..., 0], PERCENTILE, axis=0)
    return times, np.median(figures[..., 1], axis=0), arena


def print_table(title, rows, **more_columns):
    print_row(title, *WAYS, *more_columns)
    print_row("---", *["---:"] * (len(WAYS) + len(more_columns)))
    for name, figures in rows.items():
        more = (column[name] for column in more_columns.values())
        print_row(name, *(f"{figure:.1f}" for figure in figures), *more)
    ratios = np.array([figures / figures[0] for figures in rows.values()])
    means = (f"{statistics.geometric_mean(column):.2f}" for column in ratios.T)
    print_row("Geometric mean of ratios", *means, *[""] * len(more_columns))


def main():
    parser = argparse.ArgumentParser(prog="bench.sh startup", description=__doc__)
    parser.add_argument("models", nargs="*", default=list(models.SUITE))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    results = {}
    for name in options.models:
        with tempfile.TemporaryDirectory(dir=models.FOLDER.parent) as folder:
            results[name] = measure(models.load(name), options.rounds, Path(folder))
    print_table("Time, ms", {name: times for name, (times, _, _) in results.items()})
    print()
    print_table(
        "Peak memory, MB",
        {name: peaks for name, (_, peaks, _) in results.items()},
        Arena={name: "{:.2f} ({:.2f})".format(*arena) for name, (_, _, arena) in results.items()},
    )


if __name__ == "__main__":
    main()
