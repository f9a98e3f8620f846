"""Times the JavaScript package under node, in turns with the native library held to SSSE3."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from bench import engines, models, timing
from support.abi import BUILD

NATIVE, WASM = "Native baseline", "WebAssembly"
DEFAULT_MODELS = ["mobilenet_v2", "resnet18", "minilm_l6", "mobilenet_v2_int8"]


def in_node(model, threads, folder):
    """A run's time includes copying its arrays in and out, and a line each way through a pipe."""
    inputs = []
    for name, array in model.inputs.items():
        file = f"{folder}/input{len(inputs)}"
        array.tofile(file)
        inputs.append({"name": name, "dtype": array.dtype.name, "shape": array.shape, "file": file})
    entry = (BUILD / "wasm/npm/index.js").as_uri()
    job = dict(entry=entry, path=str(model.path), threads=threads, inputs=inputs, folder=folder)
    command = ["node", Path(__file__).with_suffix(".js"), json.dumps(job)]
    node = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    answer = json.loads(node.stdout.readline())
    outputs = [np.fromfile(f"{folder}/output{i}", type) for i, type in enumerate(answer["outputs"])]

    def run():
        node.stdin.write(b"\n")
        assert node.stdout.readline() == b"\n"

    return engines.Loaded(answer["version"], run, lambda: outputs)


def load(engine, model, threads):
    if engine == NATIVE:
        os.environ["WRENLITE_ISA"] = "baseline"
        return engines.wrenlite(model, threads)
    with tempfile.TemporaryDirectory() as folder:
        return in_node(model, threads, folder)


def is_right(contestant, contestants):
    return contestant.agrees_with(contestants[NATIVE].outputs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=DEFAULT_MODELS)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()
    print(f"| Model | {NATIVE} | {WASM} | Speed |\n|---|--:|--:|--:|")
    for name in options.models:
        arguments = [NATIVE, WASM], models.load(name), options.threads, options.rounds, is_right
        results, contestants = timing.race(load, *arguments)
        native, wasm = results[NATIVE], results[WASM]
        assert isinstance(wasm, float), f"{name}: {wasm}"
        print(f"| {name} | {native:.1f} ms | {wasm:.1f} ms | {native / wasm:.0%} |", flush=True)
    print(f"\nUnder node {contestants[WASM].version}.")


if __name__ == "__main__":
    main()
