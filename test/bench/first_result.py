"""One start of one runtime, in a process of its own: first_result.py ENGINE MODEL INPUTS OUTPUTS.

Prints the milliseconds from load to first result, and the megabytes that the peak adds to what the
process held before. Neither counts loading the runtime's library.
"""

import re
import sys
import time
from pathlib import Path

import numpy as np


def wrenlite(mapped=False):
    from support import abi
    from support.lite import Network

    abi.library()

    def start(path, inputs):
        network = Network()
        network.call("set_cpu_inplace_mode")
        (network.load_mapped if mapped else network.load)(path)
        return network, network.run(inputs)

    return start


def onnxruntime():
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3

    def start(path, inputs):
        session = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        return session, session.run(None, inputs)

    return start


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def main(engine, model, inputs_file, outputs_file):
    engines = {"wrenlite": wrenlite, "mapped": lambda: wrenlite(True), "onnxruntime": onnxruntime}
    start = engines[engine]()
    inputs = dict(np.load(inputs_file))
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    held = megabytes("VmRSS")
    began = time.perf_counter()
    _loaded, outputs = start(model, inputs)
    print([1000 * (time.perf_counter() - began), megabytes("VmHWM") - held])
    np.savez(outputs_file, *outputs)


if __name__ == "__main__":
    main(*sys.argv[1:])
