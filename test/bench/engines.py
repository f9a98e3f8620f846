"""Each runtime at its best float32 settings, with its inputs in place before the clock starts."""

import functools
import importlib.metadata
import subprocess
import sys
from collections.abc import Callable
from ctypes import c_void_p
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Loaded:
    version: str
    run: Callable[[], object]
    # After a run: the outputs, in the model's order.
    outputs: Callable[[], list[np.ndarray]]


def wrenlite(model, threads):
    from support import abi
    from support.lite import Network

    network = Network(threads=threads)
    # Runs on the calling thread, as the peers do.
    network.call("set_cpu_inplace_mode")
    network.load(model.path)
    network.run(model.inputs)
    forward = functools.partial(abi.library().LITE_forward, c_void_p(network.handle))
    return Loaded("", forward, lambda: [network.output(n).read() for n in network.output_names])


def onnxruntime(model, threads):
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = ort.InferenceSession(model.path, options, providers=["CPUExecutionProvider"])
    binding = session.io_binding()
    for name, array in model.inputs.items():
        binding.bind_cpu_input(name, array)
    for output in session.get_outputs():
        binding.bind_output(output.name)
    return Loaded(ort.__version__, lambda: session.run_with_iobinding(binding), binding.copy_outputs_to_cpu)


def openvino(model, threads):
    sys.modules["openvino_telemetry"] = None  # its importer then falls back on a silent stub
    import openvino as ov

    core = ov.Core()
    graph = core.read_model(model.path)
    graph.reshape({name: list(x.shape) for name, x in model.inputs.items() if x.ndim > 0})
    settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY",
                "INFERENCE_NUM_THREADS": threads, "CPU_DENORMALS_OPTIMIZATION": "YES"}
    request = core.compile_model(graph, "CPU", settings).create_infer_request()
    request.infer(model.inputs)
    return Loaded(importlib.metadata.version("openvino"), lambda: request.infer(share_outputs=True),
                  lambda: [tensor.data for tensor in request.output_tensors])


def converted(model, name, command):
    """Runs a peer's converter once, in a folder of its own, and returns the folder."""
    from bench.models import FOLDER

    folder = FOLDER / f"{model.name}-{name}-{importlib.metadata.version(name)}"
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / "model.onnx").symlink_to(model.path)
        subprocess.run(command, cwd=folder, capture_output=True, check=False)
    return folder


def ncnn(model, threads):
    import ncnn as nc

    kinds = {"float32": "f32", "int64": "i64"}
    shapes = ",".join(f"{list(x.shape)}{kinds[x.dtype.name]}" for x in model.inputs.values())
    pnnx = Path(sys.executable).parent / "pnnx"
    folder = converted(model, "pnnx", [pnnx, "model.onnx", f"inputshape={shapes}".replace(" ", ""), "fp16=0"])
    net = nc.Net()
    net.opt.num_threads = threads
    for option in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_packed", "bf16_storage"):
        setattr(net.opt, f"use_{option}", False)
    if net.load_param(str(folder / "model.ncnn.param")) or net.load_model(str(folder / "model.ncnn.bin")):
        raise RuntimeError("conversion failed")
    arrays = [x.astype(np.int32) if x.dtype == np.int64 else x.copy() for x in model.inputs.values()]
    inputs = [nc.Mat(x[0] if len(x) == 1 else x).clone() for x in arrays]
    results = []

    def run():
        with net.create_extractor() as extractor:
            for index, mat in enumerate(inputs):
                extractor.input(f"in{index}", mat)
            results[:] = [extractor.extract(f"out{i}")[1] for i in range(len(net.output_names()))]

    return Loaded(importlib.metadata.version("ncnn"), run, lambda: list(map(np.array, results)))


def mnn(model, threads):
    import MNN
    import onnx

    # The converter's own entry point, without the wrapper that reports usage.
    convert = "import sys, _tools; _tools.mnnconvert(sys.argv)"
    arguments = ["-f", "ONNX", "--modelFile", "model.onnx", "--MNNModel", "model.mnn"]
    path = converted(model, "MNN", [sys.executable, "-c", convert, *arguments]) / "model.mnn"
    names = [output.name for output in onnx.load(model.path).graph.output]
    runtime = MNN.nn.create_runtime_manager(({"backend": 0, "numThread": threads, "precision": "high"},))
    module = MNN.nn.load_module_from_file(str(path), list(model.inputs), names, runtime_manager=runtime, shape_mutable=False)
    inputs = [
        MNN.expr.const(x, list(x.shape), MNN.expr.NCHW, MNN.expr.float) if x.dtype == np.float32
        else MNN.expr.const(x.ravel().tolist(), list(x.shape), MNN.expr.NCHW, MNN.expr.int)
        for x in model.inputs.values()
    ]
    results = []

    def run():
        results[:] = module.forward(inputs)

    def outputs():
        return [np.array(MNN.expr.convert(y, MNN.expr.NCHW).read_as_tuple()) for y in results]

    return Loaded(importlib.metadata.version("MNN"), run, outputs)


ENGINES = {"Wrenlite": wrenlite, "ONNX Runtime": onnxruntime, "OpenVINO": openvino, "ncnn": ncnn, "MNN": mnn}
