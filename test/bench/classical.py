"""Times exports of scikit-learn, LightGBM and XGBoost beside ONNX Runtime.

Both run through InferenceSession.run, in turns, from arrays to new arrays. Each ratio is ONNX
Runtime's time over ours. Single rows differ from call to call, as a service's do.
"""

import argparse
import itertools
import os
import re
import time

import numpy as np
from support.abi import LIBRARY
from support.classical_exports import TIMED, exported

os.environ["WRENLITE_LIBRARY"] = str(LIBRARY)
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

import wrenlite

TURN_SECONDS = 0.02
PERCENTILE = 10


def open_session(runtime, model, threads):
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Otherwise ONNX Runtime's idle threads would spin during our turn.
    options.add_session_config_entry(
        "session.force_spinning_stop", "1" if runtime is onnxruntime else "0"
    )
    return runtime.InferenceSession(model, options)


def seconds_per_call(session, feeds):
    start = time.perf_counter()
    for calls, fed in enumerate(itertools.cycle(feeds), 1):
        session.run(None, fed)
        if (elapsed := time.perf_counter() - start) > TURN_SECONDS:
            return elapsed / calls
    raise AssertionError("there are no feeds")


def cell(sessions, feeds, rounds):
    ours, theirs = (session.run(None, feeds[0]) for session in sessions)
    np.testing.assert_allclose(ours[-1], theirs[-1], 1e-3, 1e-3)
    turns = [[seconds_per_call(session, feeds) for session in sessions] for _ in range(rounds)]
    our_time, their_time = np.percentile(turns, PERCENTILE, axis=0)
    shown = f"{our_time * 1e6:.1f} µs" if our_time < 1e-3 else f"{our_time * 1e3:.1f} ms"
    return f"{shown}, {their_time / our_time:.1f}x"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the models that match")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rows", type=int, nargs="+", default=[1, 10_000])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--same-row", action="store_true", help="which branch predictors learn")
    options = parser.parse_args()
    columns = list(itertools.product(options.threads, options.rows))
    print(
        "| Model |",
        " | ".join(f"{rows:,} rows, {threads} threads" for threads, rows in columns),
        "|",
    )
    print("|---" * (len(columns) + 1) + "|")
    for name in (name for name in TIMED if re.search(options.pattern, name)):
        model, x = exported(name)
        cells = []
        for threads in options.threads:
            sessions = [
                open_session(runtime, model, threads) for runtime in (wrenlite, onnxruntime)
            ]
            for rows in options.rows:
                count = 1 if options.same_row else min(len(x) // rows, 1000)
                feeds = [{"x": x[i * rows : (i + 1) * rows]} for i in range(count)]
                cells.append(cell(sessions, feeds, options.rounds))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
