"""Times a short call on a session that another thread keeps busy with long ones."""

import os
import threading
import time

import numpy as np
import onnx
import onnxruntime
from support.abi import LIBRARY
from support.tiny_models import model

os.environ["WRENLITE_LIBRARY"] = str(LIBRARY)
import wrenlite

WIDTH, LAYERS = 512, 8
SHORT_ROWS, LONG_ROWS = 16, 8192
ROUNDS, CALLS = 3, 40


def perceptron():
    layers = " ".join(f"p{i} = MatMul(x{i}, w{i}) x{i + 1} = Relu(p{i})" for i in range(LAYERS))
    text = f"(float[N, {WIDTH}] x0) => (float[N, {WIDTH}] x{LAYERS}) {{ {layers} }}"
    source = onnx.load_from_string(model(text))
    weights = np.random.default_rng(0).normal(0, 0.06, (LAYERS, WIDTH, WIDTH)).astype("f4")
    for i, matrix in enumerate(weights):
        source.graph.initializer.append(onnx.numpy_helper.from_array(matrix, f"w{i}"))
    return source.SerializeToString()


def milliseconds(session, rows):
    feed = {"x0": np.ones((rows, WIDTH), "f4")}
    start = time.perf_counter()
    session.run(None, feed)
    return (time.perf_counter() - start) * 1e3


def short_calls_beside_long_ones(session):
    is_done, long = threading.Event(), []

    def keep_busy():
        while not is_done.is_set():
            long.append(milliseconds(session, LONG_ROWS))

    thread = threading.Thread(target=keep_busy)
    thread.start()
    short = []
    for _ in range(CALLS):
        time.sleep(0.005)
        short.append(milliseconds(session, SHORT_ROWS))
    is_done.set()
    thread.join()
    return np.median(short), np.percentile(short, 95), min(long)


def main():
    print("| Runtime | Short call, median | 95th percentile | Long call |\n|---|---|---|---|")
    sessions = {
        each.__name__: each.InferenceSession(perceptron()) for each in (wrenlite, onnxruntime)
    }
    rounds = [[*map(short_calls_beside_long_ones, sessions.values())] for _ in range(ROUNDS)]
    for name, times in zip(sessions, np.min(rounds, axis=0), strict=True):
        print(f"| {name} | {' | '.join(f'{each:.1f} ms' for each in times)} |")


if __name__ == "__main__":
    main()
