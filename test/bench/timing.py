"""Times runtimes in turns, each in a process of its own that is stopped between its turns."""

import contextlib
import multiprocessing
import os
import signal
import time

import numpy as np
from bench.engines import ENGINES

TURN_SECONDS = 0.15
PERCENTILE = 10
# Relative to the largest element of each output.
TOLERANCE = 1e-3
# One rounding that goes the other way spreads through a quantised model. So its error against
# float32 may be this many times ONNX Runtime's, and that of bfloat16 this share of the outputs.
QUANTIZED_ERROR_RATIO = 1.5
BFLOAT16_ERROR = 0.1
# Wrenlite on the float32 model that a quantised or bfloat16 one stands for.
FLOAT32 = "Our float32"
LOAD_SECONDS = 300


def serve(pipe, engine, model, threads):
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
    if engine == FLOAT32:
        engine, model = "Wrenlite", model.original
    loaded = ENGINES[engine](model, threads)
    loaded.run()
    pipe.send((loaded.version, loaded.outputs()))
    while pipe.recv():
        loaded.run()  # wakes the threads and refills the caches
        times = []
        end = time.perf_counter() + TURN_SECONDS
        while (start := time.perf_counter()) < end or len(times) < 3:
            loaded.run()
            times.append(time.perf_counter() - start)
        pipe.send(times)


class Contestant:
    def __init__(self, engine, model, threads):
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, engine, model, threads))
        self.process.start()
        theirs.close()
        self.times = []
        self.version, self.outputs = "", None
        with contextlib.suppress(EOFError):
            if self.pipe.poll(LOAD_SECONDS):
                self.version, self.outputs = self.pipe.recv()
                self.pause()

    def pause(self):
        """Otherwise its idle threads would spin during the next one's turn."""
        os.kill(self.process.pid, signal.SIGSTOP)

    def take_turn(self):
        os.kill(self.process.pid, signal.SIGCONT)
        self.pipe.send(True)
        self.times += self.pipe.recv()
        self.pause()

    def agrees_with(self, expected):
        return len(self.outputs) == len(expected) and all(
            got.size == wanted.size
            and np.abs(got.ravel() - wanted.ravel()).max()
            <= TOLERANCE * max(np.abs(wanted).max(), 1e-3)
            for got, wanted in zip(self.outputs, expected, strict=True)
        )

    def error_against(self, expected):
        """The root mean square, relative to that of the expected outputs."""
        got, wanted = (np.concatenate([x.ravel() for x in xs]) for xs in (self.outputs, expected))
        return float(np.linalg.norm(got - wanted) / np.linalg.norm(wanted))


def is_right(contestant, contestants, model):
    peer = contestants["ONNX Runtime"]
    if not model.original:
        return contestant.agrees_with(peer.outputs)
    exact = contestants[FLOAT32].outputs
    limit = BFLOAT16_ERROR if model.bfloat16 else QUANTIZED_ERROR_RATIO * peer.error_against(exact)
    return contestant.error_against(exact) <= limit


def compare(engines, model, threads, rounds):
    """Returns milliseconds, or a reason, for each engine; and the versions of those that loaded."""
    contestants = {}
    try:
        for engine in engines:
            contestants[engine] = Contestant(engine, model, threads)
        results = {
            engine: "cannot run" if contestant.outputs is None else "wrong"
            for engine, contestant in contestants.items()
            if contestant.outputs is None or not is_right(contestant, contestants, model)
        }
        running = {engine: c for engine, c in contestants.items() if engine not in results}
        for _ in range(rounds):
            for contestant in running.values():
                contestant.take_turn()
        for engine, contestant in running.items():
            results[engine] = 1000 * float(np.percentile(contestant.times, PERCENTILE))
        if model.original and "Wrenlite" in running:
            error = running["Wrenlite"].error_against(contestants[FLOAT32].outputs)
            results["Error"] = f"{error:.1%}"
        return results, {engine: c.version for engine, c in contestants.items() if c.version}
    finally:
        for contestant in contestants.values():
            contestant.process.kill()
            contestant.process.join()
