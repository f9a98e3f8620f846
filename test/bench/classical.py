"""Times exports of scikit-learn, LightGBM and XGBoost beside ONNX Runtime.

Both run through InferenceSession.run, from arrays to new arrays. Each ratio is ONNX Runtime's time
over ours. "A row" is another in each call; "the same row" lets a branch predictor learn its paths.
"""

import argparse
import importlib
import itertools
import os
import re

from bench.engines import Loaded
from bench.timing import hold_to_avx2, race
from support.abi import LIBRARY

RUNTIMES = ["wrenlite", "onnxruntime"]
# The rows of a call, and how many different calls there are.
CALLS = {"a row": (1, 1000), "the same row": (1, 1), "10,000 rows": (10_000, 1)}


def load(runtime, workload, threads):
    path, x, rows, count = workload
    module = importlib.import_module(runtime)
    options = module.SessionOptions()
    options.intra_op_num_threads = threads
    run = module.InferenceSession(path, options).run
    feeds = [{"x": x[i * rows : (i + 1) * rows]} for i in range(count)]
    turns = itertools.cycle(feeds)
    return Loaded("", lambda: run(None, next(turns)), lambda: run(None, feeds[0]))


def is_right(contestant, contestants):
    return contestant.agrees_with(contestants["onnxruntime"].outputs)


def cell(workload, threads, rounds):
    results, _ = race(load, RUNTIMES, workload, threads, rounds, is_right)
    ours, theirs = (results[runtime] for runtime in RUNTIMES)
    if isinstance(ours, str) or isinstance(theirs, str):
        return f"{ours}, {theirs}"
    return f"{f'{ours * 1000:.1f} µs' if ours < 1 else f'{ours:.1f} ms'}, {theirs / ours:.1f}x"


def main():
    # Here, so that the contestants' processes do not load the libraries that train.
    from support.classical_exports import TIMED, exported

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the models that match")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--calls", choices=CALLS, nargs="+", default=CALLS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--avx2", action="store_true", help="as on a processor without AVX-512")
    options = parser.parse_args()
    os.environ |= {"WRENLITE_LIBRARY": str(LIBRARY), "ORT_DISABLE_TELEMETRY": "1"}
    if options.avx2:
        print(f"Held to AVX2: {hold_to_avx2()}\n")
    columns = list(itertools.product(options.threads, options.calls))
    print("| Model |", " | ".join(f"Threads: {threads}, {call}" for threads, call in columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in (name for name in TIMED if re.search(options.pattern, name)):
        path, x = exported(name)
        cells = [
            cell((path, x, *CALLS[call]), threads, options.rounds) for threads, call in columns
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
