"""Times Wrenlite beside other runtimes, after checking all outputs against ONNX Runtime's."""

import argparse
import contextlib
import json
import re
import statistics
import subprocess
import sys
from pathlib import Path

from bench import chart, models, timing
from bench.engines import ENGINES
from support.abi import BUILD


def cell(result):
    return result if isinstance(result, str) else f"{result:#.3g}".rstrip(".")


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def speedup(results):
    """Over the fastest peer; None if Wrenlite has no time."""
    times = {
        engine: t for engine, t in results.items() if engine in ENGINES and not isinstance(t, str)
    }
    ours = times.pop("Wrenlite", None)
    return min(times.values()) / ours if ours else None


def measure_table(names, engines, threads, options, peak, versions):
    """Prints each row as it is measured, and adds the peers' versions to `versions`."""
    print(f"\n{threads} thread{'s' * (threads > 1)}, milliseconds:\n")
    last_columns = ["Over float32", "Error"] if timing.FLOAT32 in engines else ["Share of peak"]
    print_row("Model", *engines, "Speed-up", *last_columns)
    print_row("---", *["---:"] * (len(engines) + 1 + len(last_columns)))
    table = {}
    for name in names:
        model = models.load(name)
        results, found = timing.compare(engines, model, threads, options.rounds, options.busy)
        table[name] = results
        versions |= found
        ratios = []
        if speedup(results) and model.original:
            gain = results[timing.FLOAT32] / results["Wrenlite"]
            ratios = [f"{speedup(results):.2f}", f"{gain:.2f}", results["Error"]]
        elif speedup(results):
            rate = models.count_operations(model) / results["Wrenlite"] / 1e6
            ratios = [f"{speedup(results):.2f}", f"{rate / peak / threads:.0%}"]
        print_row(name, *(cell(results[engine]) for engine in engines), *ratios)
    if speedups := list(filter(None, map(speedup, table.values()))):
        print_row(
            "Geometric mean", *[""] * len(engines), f"{statistics.geometric_mean(speedups):.2f}", ""
        )
    return table


def measure_peak():
    gemm = json.loads(subprocess.check_output([BUILD / "bin/gemm_bench"]))
    name = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1]
    print(
        f"{name or 'This processor'}, {gemm['isa']}: one core peaks at {gemm['peak_gflops']:.0f} "
        f"GFLOP/s, and a product of two {gemm['size']}x{gemm['size']} matrices reaches "
        f"{gemm['gemm_gflops'] / gemm['peak_gflops']:.0%} of that."
    )
    return gemm["peak_gflops"]


def main():
    peers = [engine for engine in ENGINES if engine not in ("Wrenlite", "ONNX Runtime")]
    parser = argparse.ArgumentParser(prog="bench.sh", description=__doc__)
    parser.add_argument("models", nargs="*", help=f"from: {' '.join(models.ALL)}")
    parser.add_argument("--suite", choices=models.SUITES, default="main")
    parser.add_argument(
        "--peers", nargs="*", choices=peers, default=peers, help="besides ONNX Runtime"
    )
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--avx2", action="store_true", help="hold the runtimes to AVX2")
    parser.add_argument(
        "--busy", action="store_true", help="mean times, with another program on one of the cores"
    )
    parser.add_argument("--chart", type=Path, help="draw the results into this SVG or PNG file")
    options = parser.parse_args()
    names = options.models or list(models.SUITES[options.suite])

    engines = ["Wrenlite", "ONNX Runtime", *options.peers]
    reduced = {models.load(name).original is not None for name in names}
    if len(reduced) > 1:
        parser.error("float32 models need a table of their own")
    if True in reduced:
        # The other peers would need converters and quantisers of their own.
        engines = [e for e in engines if e in ("Wrenlite", "ONNX Runtime", "OpenVINO")]
        engines.append(timing.FLOAT32)
    elif names[0] in models.SUITES["everyday"]:
        # The converter for MegEngine knows few of their operators.
        engines = [e for e in engines if e != "MegEngine"]
        engines.insert(1, timing.PYTHON)

    if options.avx2:
        print(f"Held to AVX2: {timing.hold_to_avx2()}.")
    peak = measure_peak()
    versions = {}
    with contextlib.ExitStack() as conditions:
        if options.busy:
            conditions.enter_context(timing.one_busy_core(max(2, *options.threads)))
        tables = {
            n: measure_table(names, engines, n, options, peak, versions) for n in options.threads
        }
    print("\nPeers: " + ", ".join(f"{engine} {versions[engine]}" for engine in versions) + ".")
    if options.chart:
        chart.draw(tables, options.chart)
    return 0 if all(speedup(row) for table in tables.values() for row in table.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
