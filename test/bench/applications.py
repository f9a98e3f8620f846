"""Times unmodified applications on Wrenlite and on ONNX Runtime, in turns, at their own threads."""

import argparse
import contextlib
import math
import time

import numpy as np
from integrations.programs import APPLICATIONS, Program

ENGINES = ("wrenlite", "onnxruntime")
TURN_SECONDS = 0.15
PERCENTILE = 10


def measure(name, turns):
    """For each engine, the seconds from its start to its first result, and those of a later job."""
    with contextlib.ExitStack() as stack:
        programs, first, times = [], [], [[], []]
        for engine in ENGINES:
            start = time.perf_counter()
            programs.append(stack.enter_context(Program(name, engine)))
            (seconds,), _ = programs[-1].run()
            first.append(time.perf_counter() - start)
        jobs = math.ceil(TURN_SECONDS / seconds)
        for _ in range(turns):
            for program, own in zip(programs, times, strict=True):
                own += program.run(jobs)[0]
    return first, np.percentile(times, PERCENTILE, axis=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(APPLICATIONS))
    parser.add_argument("--turns", type=int, default=8)
    arguments = parser.parse_args()
    print("| Application | Wrenlite | ONNX Runtime | Ratio | Ratio to the first result |")
    print("|---|---|---|---|---|")
    for name in arguments.names or APPLICATIONS:
        first, (ours, theirs) = measure(name, arguments.turns)
        times = f"{ours * 1e3:.0f} ms | {theirs * 1e3:.0f} ms"
        print(f"| {name} | {times} | {theirs / ours:.2f} | {first[1] / first[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
