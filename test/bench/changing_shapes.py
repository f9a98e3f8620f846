"""Times work whose shapes change on every call, through each runtime's Python package."""

import argparse
import fnmatch
import os
import time

import numpy as np
from bench import timing
from bench.engines import Loaded
from bench.shape_workloads import GENAI, PEERS, STREAM, WORKLOADS, Calls, open_session
from support.abi import LIBRARY

os.environ["WRENLITE_LIBRARY"] = str(LIBRARY)
ENGINES = ["Wrenlite", STREAM, *PEERS, GENAI]


def load(engine, workload, threads):
    run, last = workload.start(engine, threads), []

    def keep():
        last[:] = run()

    return Loaded("", keep, lambda: last)


def planning_microseconds(workload, threads):
    """What a call with a shape never seen takes beyond the same call again, in the median."""
    if not isinstance(workload, Calls) or len(workload.feeds) < 10:
        return ""

    def seconds(run, feed):
        start = time.perf_counter()
        run(feed)
        return time.perf_counter() - start

    times = []
    for _ in range(10):
        run = open_session("Wrenlite", workload.path, threads)
        times.append([[seconds(run, feed), seconds(run, feed)] for feed in workload.feeds])
    new, again = np.percentile(times, timing.PERCENTILE, axis=0).T
    return f"{np.median(new - again) * 1e6:.0f}"


def row(workload, threads, rounds):
    engines = [engine for engine in ENGINES if engine in workload.engines]

    def is_right(contestant, contestants):
        return contestant.agrees_with(contestants["ONNX Runtime"].outputs, workload.tolerance)

    results, contestants = timing.race(load, engines, workload, threads, rounds, is_right)
    times = {engine: ms for engine, ms in results.items() if not isinstance(ms, str)}
    best = min((times[peer] for peer in (*PEERS, GENAI) if peer in times), default=np.nan)
    ours = [engine for engine in ["Wrenlite", STREAM] if engine in times]
    cells = [f"{times[e]:.3g}" if e in times else results.get(e, "") for e in ENGINES]
    ratios = "; ".join(f"{best / times[engine]:.2f}" for engine in ours)
    peaks = "; ".join(f"{contestants[e].peak_bytes >> 20}" for e in engines if e in times)
    return [*cells, ratios, planning_microseconds(workload, threads), peaks]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help=f"patterns for {list(WORKLOADS)}")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    columns = ["Work (ms)", "Threads", *ENGINES, "Over best peer", "Planning (µs)", "Peaks (MB)"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name, make in WORKLOADS.items():
        if not any(fnmatch.fnmatch(name, pattern) for pattern in arguments.names):
            continue
        workload = make()
        for threads in arguments.threads:
            cells = row(workload, threads, arguments.rounds)
            print(f"| {name} | {threads} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
