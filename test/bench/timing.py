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
LOAD_SECONDS = 300


def serve(pipe, engine, model, threads):
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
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


def compare(engines, model, threads, rounds):
    """Returns milliseconds, or a reason, for each engine; and the versions of those that loaded."""
    contestants = {}
    try:
        for engine in engines:
            contestants[engine] = Contestant(engine, model, threads)
        expected = contestants["ONNX Runtime"].outputs
        results = {
            engine: "cannot run" if contestant.outputs is None else "wrong"
            for engine, contestant in contestants.items()
            if contestant.outputs is None or not contestant.agrees_with(expected)
        }
        running = {engine: c for engine, c in contestants.items() if engine not in results}
        for _ in range(rounds):
            for contestant in running.values():
                contestant.take_turn()
        for engine, contestant in running.items():
            results[engine] = 1000 * float(np.percentile(contestant.times, PERCENTILE))
        return results, {engine: c.version for engine, c in contestants.items() if c.version}
    finally:
        for contestant in contestants.values():
            contestant.process.kill()
            contestant.process.join()
