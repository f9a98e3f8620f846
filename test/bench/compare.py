"""Times Wrenlite beside other runtimes, after checking all outputs against ONNX Runtime's."""

import argparse
import json
import re
import statistics
import subprocess
import sys
from pathlib import Path

from bench import models, timing
from bench.engines import ENGINES
from support.abi import BUILD


def cell(result):
    return result if isinstance(result, str) else f"{result:#.3g}".rstrip(".")


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def print_table(names, engines, threads, rounds):
    """Returns the peers' versions, and whether Wrenlite was right on every model."""
    print(f"\n{threads} thread{'s' * (threads > 1)}, milliseconds:\n")
    print_row("Model", *engines, "Speed-up")
    print_row("---", *["---:"] * (len(engines) + 1))
    versions, speedups = {}, []
    for name in names:
        results, found = timing.compare(engines, models.load(name), threads, rounds)
        versions |= found
        ours = results["Wrenlite"]
        best = min(t for e, t in results.items() if e != "Wrenlite" and not isinstance(t, str))
        if not isinstance(ours, str):
            speedups.append(best / ours)
        print_row(name, *(cell(results[e]) for e in engines), "" if isinstance(ours, str) else f"{best / ours:.2f}")
    if speedups:
        print_row("Geometric mean", *[""] * len(engines), f"{statistics.geometric_mean(speedups):.2f}")
    return versions, len(speedups) == len(names)


def describe_processor():
    gemm = json.loads(subprocess.run([BUILD / "bin/gemm_bench"], capture_output=True, check=True).stdout)
    name = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1]
    return (
        f"{name or 'This processor'}, {gemm['isa']}: one core peaks at {gemm['peak_gflops']:.0f} GFLOP/s, "
        f"and a product of two {gemm['size']}x{gemm['size']} matrices reaches "
        f"{gemm['gemm_gflops'] / gemm['peak_gflops']:.0%} of that."
    )


def main():
    peers = [engine for engine in ENGINES if engine not in ("Wrenlite", "ONNX Runtime")]
    parser = argparse.ArgumentParser(prog="bench.sh", description=__doc__)
    parser.add_argument("models", nargs="*", help=f"from: {' '.join(models.SUITE | models.OTHERS)}")
    parser.add_argument("--others", action="store_true", help="the models outside the main suite")
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers, help="besides ONNX Runtime")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()
    names = options.models or list(models.OTHERS if options.others else models.SUITE)

    print(describe_processor())
    versions, all_right = {}, True
    for threads in options.threads:
        found, right = print_table(names, ["Wrenlite", "ONNX Runtime", *options.peers], threads, options.rounds)
        versions |= found
        all_right &= right
    print("\nPeers: " + ", ".join(f"{engine} {version}" for engine, version in versions.items()) + ".")
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
