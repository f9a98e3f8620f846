"""Times a whole Python call on models so small that the call is nearly all there is."""

import os
import time

import numpy as np
import onnxruntime
from support.abi import LIBRARY
from support.tiny_models import model

os.environ["WRENLITE_LIBRARY"] = str(LIBRARY)
import wrenlite

MODELS = {
    "1 input, 1 output": model("(float[1, 4] a) => (float[1, 4] y) { y = Relu(a) }"),
    "3 inputs, 2 outputs": model("""(float[1, 4] a, float[1, 4] b, float[1, 4] c)
        => (float[1, 4] y, float[1, 4] z) { y = Add(a, b)  z = Mul(b, c) }"""),
}
ROUNDS, CALLS = 100, 200
PERCENTILE = 10


def microseconds(call, *arguments):
    start = time.perf_counter()
    for _ in range(CALLS):
        call(*arguments)
    return (time.perf_counter() - start) / CALLS * 1e6


def main():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    print("| Model | `Network.run` | `InferenceSession.run` | ONNX Runtime |\n|---|---|---|---|")
    for name, source in MODELS.items():
        network = wrenlite.load(source)
        feed = {port.name: np.ones(port.shape, port.dtype) for port in network.inputs}
        calls = [(network.run, feed)] + [
            (runtime.InferenceSession(source, options).run, None, feed)
            for runtime in (wrenlite, onnxruntime)
        ]
        rounds = [[microseconds(*call) for call in calls] for _ in range(ROUNDS)]
        times = np.percentile(rounds, PERCENTILE, axis=0)
        print(f"| {name} | {' | '.join(f'{each:.1f} µs' for each in times)} |")


if __name__ == "__main__":
    main()
