"""Times unmodified applications on Wrenlite and on ONNX Runtime, in turns, at their own threads."""

import argparse
import math
import time

import numpy as np
from integrations.programs import APPLICATIONS, Program

ENGINES = ("wrenlite", "onnxruntime")
TURN_SECONDS = 0.15
PERCENTILE = 10


def time_jobs(name, turns):
    """The seconds of a job in a program that is already running."""
    with Program(name, ENGINES[0]) as ours, Program(name, ENGINES[1]) as theirs:
        (first,), _ = ours.run()
        theirs.run()
        jobs = math.ceil(TURN_SECONDS / first)
        rounds = [[program.run(jobs)[0] for program in (ours, theirs)] for _ in range(turns)]
    return np.percentile(rounds, PERCENTILE, axis=(0, 2))


def time_starts(name, turns):
    """The seconds from starting Python to the first result."""

    def seconds(engine):
        start = time.perf_counter()
        with Program(name, engine) as program:
            program.run()
            return time.perf_counter() - start

    return np.min([[seconds(engine) for engine in ENGINES] for _ in range(turns)], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(APPLICATIONS))
    parser.add_argument("--turns", type=int, default=8)
    parser.add_argument("--start", action="store_true", help="time a whole start and first job")
    arguments = parser.parse_args()
    print("| Application | Wrenlite | ONNX Runtime | Ratio |\n|---|---|---|---|")
    for name in arguments.names or APPLICATIONS:
        ours, theirs = (time_starts if arguments.start else time_jobs)(name, arguments.turns)
        times = f"{ours * 1e3:.1f} ms | {theirs * 1e3:.1f} ms"
        print(f"| {name} | {times} | {theirs / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main()
