"""Times models of one operator beside ONNX Runtime, at two sizes, and lists the worst first.

Each ratio is our time over ONNX Runtime's, so lower is better.

  C API   LITE_forward, with inputs and outputs in place, against the faster of run_with_iobinding
          and run. All are called from Python, which costs ONNX Runtime a microsecond or so more.
  Python  InferenceSession.run of both packages, from arrays to new arrays.

In a channels-last case, Wrenlite has the image as it is between two convolutions, and ONNX Runtime
has it planar. Cases are named by their small size.
"""

import argparse
import functools
import importlib
import math
import os
import re
import sys
import time
from ctypes import c_void_p
from dataclasses import dataclass

import numpy as np
import onnxruntime
from bench.sweep_case import GROWTH
from bench.sweep_graphs import Folder
from support import abi
from support.lite import Network, layout_of

os.environ["WRENLITE_LIBRARY"] = str(abi.LIBRARY)
import wrenlite

FAMILIES = ["elements", "axes", "windows", "products", "quantized", "sampling", "graphs"]
TURN_SECONDS = 0.001
PERCENTILE = 10
# Of an element plus the mean one.
TOLERANCE = 1e-3
# Leaving a cache can double the time per element, for the peer too.
GROWTH_ALLOWED = 2
RANDOM = re.compile("Random|Bernoulli|Multinomial")


class NoPeerError(Exception):
    """ONNX Runtime cannot run the case."""


@dataclass(frozen=True)
class Times:
    """Seconds, through the C API and through Python."""

    ours: float
    ours_in_python: float
    peer: float
    peer_in_python: float

    @property
    def ratio(self):
        return self.ours / min(self.peer, self.peer_in_python)

    @property
    def python_ratio(self):
        return self.ours_in_python / self.peer_in_python


def in_sequence(calls):
    return calls[0] if len(calls) == 1 else lambda: [call() for call in calls]


def open_session(package, workload, threads):
    options = package.SessionOptions()
    options.intra_op_num_threads = threads
    return package.InferenceSession(workload.model, options)


def python_call(session, workload):
    return in_sequence([functools.partial(session.run, None, feed) for feed in workload.feeds])


def bound_call(session, workload):
    calls = []
    for feed in workload.feeds:
        binding = session.io_binding()
        for name, array in feed.items():
            binding.bind_cpu_input(name, array)
        for output in session.get_outputs():
            binding.bind_output(output.name)
        calls.append(functools.partial(session.run_with_iobinding, binding))
    return in_sequence(calls)


def c_call(network, workload):
    """Only a workload of several feeds pays for pointing the inputs at them."""
    forward = functools.partial(abi.library().LITE_forward, c_void_p(network.handle))
    if len(workload.feeds) == 1:
        return forward

    def run(bindings):
        for tensor, layout, address in bindings:
            abi.library().LITE_reset_tensor(c_void_p(tensor.handle), layout, address)
        forward()

    def bindings(feed):
        return [
            (network.input(name), layout_of(a.shape or (1,), a.dtype), c_void_p(a.ctypes.data))
            for name, a in feed.items()
        ]

    return in_sequence([functools.partial(run, bindings(feed)) for feed in workload.feeds])


def take_turn(call):
    call()  # wakes the threads and refills the caches
    times = []
    end = time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < end or not times:
        call()
        times.append(time.perf_counter() - start)
    return times


def require_agreement(case, outputs, expected):
    """Bytes that were computed in floats may be one step apart."""
    for place, (got, wanted) in enumerate(zip(outputs, expected, strict=True)):
        if case.channels_last and place == 0:
            got = np.moveaxis(got, -1, 1)
        wanted = np.atleast_1d(wanted)
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), f"{got.dtype}{got.shape}"
        if RANDOM.match(str(case)) or np.array_equal(got, wanted):
            continue
        if wanted.dtype.kind == "f":
            tolerance = max(TOLERANCE, 4 * np.finfo(wanted.dtype).eps)
            allowed = tolerance * (np.abs(wanted) + np.abs(wanted).mean(dtype="f8"))
        else:
            allowed = wanted.itemsize == 1 and bool(re.search("Resize|Linear", str(case)))
        differing = np.count_nonzero(~(np.abs(got.astype("f8") - wanted) <= allowed))
        assert not differing, f"{differing} of {got.size} elements of output {place} differ"


def measure(case, threads, rounds):
    ours, theirs = case.workloads()
    network = Network(threads=threads)
    network.call("set_cpu_inplace_mode")
    network.load(ours.model)
    outputs = [network.run(feed) for feed in ours.feeds]
    try:
        peer = open_session(onnxruntime, theirs, threads)
        expected = [peer.run(None, feed) for feed in theirs.feeds]
    except Exception as error:
        raise NoPeerError(str(error)) from error
    for got, wanted in zip(outputs, expected, strict=True):
        require_agreement(case, got, wanted)

    our_calls = c_call(network, ours), python_call(open_session(wrenlite, ours, threads), ours)
    turns = []
    for _ in range(rounds):
        peer = peer or open_session(onnxruntime, theirs, threads)
        peer_turns = [take_turn(call(peer, theirs)) for call in (bound_call, python_call)]
        if threads > 1:
            peer = None  # or its idle threads would spin during our turn
        turns.append([*map(take_turn, our_calls), *peer_turns])
    return Times(*(np.percentile(np.concatenate(t), PERCENTILE) for t in zip(*turns, strict=True)))


def all_cases():
    """Yields each case's name, and the case at each of its sizes."""
    for family in FAMILIES:
        table = importlib.import_module(f"bench.sweep_{family}")
        for small, large in zip(table.cases(1), table.cases(GROWTH), strict=True):
            yield f"{family}: {small}", [small] if isinstance(small, Folder) else [small, large]


def accepted_operators():
    """From the manual's table, which is written from the importer's rules."""
    table = (abi.ROOT / "docs" / "onnx.md").read_text().split("## Operators")[1].split("\n\n")[1]
    for row in table.splitlines()[2:]:
        _, family, names, _ = row.split("|")
        prefix = "ms." if "com.microsoft" in family else ""
        yield from (prefix + name for name in names.replace(",", " ").split())


def geometric_mean(values):
    return math.exp(np.mean(np.log(values)))


def print_list(title, lines):
    if lines:
        print(f"\n{title}:", *lines, sep="\n  ")


def print_ratios(results, top):
    print(f"{'C API':>13} {'Python':>13} {'Our µs':>15}\n{'  small  large' * 2}   small   large")
    worst_first = sorted(results, key=lambda name: -max(t.ratio for t in results[name]))
    for name in worst_first[:top]:
        small, large = results[name][0], results[name][-1]
        ratios = small.ratio, large.ratio, small.python_ratio, large.python_ratio
        times = f"{small.ours * 1e6:8.0f}{large.ours * 1e6:8.0f}"
        print("".join(f"{ratio:7.2f}" for ratio in ratios) + f"{times}  {name}")
    print(f"\n{'Geometric mean':14}  C API Python  Cases  Over 2")
    for family in [*FAMILIES, ""]:
        cases = [sizes for name, sizes in results.items() if name.startswith(family)]
        if times := [t for sizes in cases for t in sizes]:
            means = [
                geometric_mean([getattr(t, r) for t in times]) for r in ("ratio", "python_ratio")
            ]
            slow = sum(any(t.ratio > 2 for t in sizes) for sizes in cases)
            print(f"{family or 'all':14}{means[0]:7.2f}{means[1]:7.2f}{len(cases):7}{slow:8}")


def superlinear(results):
    for name, sizes in results.items():
        ours, peer = sizes[-1].ours / sizes[0].ours, sizes[-1].peer / sizes[0].peer
        if ours > GROWTH_ALLOWED * max(GROWTH, peer):
            yield f"{ours:.0f} times as long (ONNX Runtime {peer:.0f}): {name}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", help="regular expressions for the cases' names")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3, help="turns for each runtime")
    parser.add_argument("--top", type=int, help="list only so many of the worst")
    parser.add_argument("--list", action="store_true", help="name the cases, and run none")
    arguments = parser.parse_args()
    onnxruntime.set_default_logger_severity(4)

    cases = dict(all_cases())
    chosen = [name for name in cases if re.search("|".join(arguments.patterns), name)]
    if not chosen:
        parser.error("no case matches")
    if arguments.list:
        print(*chosen, sep="\n")
        return 0
    results, failures, peerless = {}, [], []
    for name in chosen:
        try:
            results[name] = [measure(c, arguments.threads, arguments.rounds) for c in cases[name]]
        except NoPeerError as error:
            peerless.append(f"{name}: {str(error)[-120:].strip()}")
        except (abi.LiteError, AssertionError) as error:
            failures.append(f"{name}: {error}")

    print_ratios(results, arguments.top)
    print_list(f"For {GROWTH} times the work", list(superlinear(results)))
    print_list("ONNX Runtime cannot run", peerless)
    print_list("Refused, or not as in ONNX Runtime", failures)
    if not arguments.patterns:
        covered = set().union(*(sizes[0].operators for sizes in cases.values()))
        print_list("Accepted, but in no case", sorted(set(accepted_operators()) - covered))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
