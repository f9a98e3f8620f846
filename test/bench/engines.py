"""Each runtime at its best settings, with its inputs in place before the clock starts."""

import functools
import importlib.metadata
import os
import subprocess
import sys
from collections.abc import Callable
from ctypes import c_void_p
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from support import abi
from support.lite import Network

BFLOAT16 = 1


@dataclass(frozen=True)
class Loaded:
    version: str
    run: Callable[[], object]
    # After a run: the outputs, in the model's order.
    outputs: Callable[[], list[np.ndarray]]


def through_lite_api(network, path, model, version):
    # Runs on the calling thread, as the other peers do.
    network.call("set_cpu_inplace_mode")
    network.load(path)
    network.run(model.inputs)
    forward = functools.partial(abi.library().LITE_forward, c_void_p(network.handle))
    return Loaded(
        version, forward, lambda: [network.output(n).read() for n in network.output_names]
    )


def wrenlite(model, threads):
    network = Network(threads=threads)
    if model.bfloat16:
        assert abi.library().wrenlite_set_precision(c_void_p(network.handle), BFLOAT16) == 0
    return through_lite_api(network, model.path, model, "")


def wrenlite_in_python(model, threads):
    """As a Python user calls it: each run takes the inputs and returns new arrays."""
    os.environ["WRENLITE_LIBRARY"] = str(abi.LIBRARY)
    import wrenlite as package

    network = package.load(model.path, threads=threads)
    return Loaded(
        "", lambda: network.run(model.inputs), lambda: list(network.run(model.inputs).values())
    )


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
    return Loaded(
        ort.__version__, lambda: session.run_with_iobinding(binding), binding.copy_outputs_to_cpu
    )


def openvino(model, threads):
    sys.modules["openvino_telemetry"] = None  # its importer then falls back on a silent stub
    import openvino as ov

    core = ov.Core()
    graph = core.read_model(model.path)
    graph.reshape({name: list(x.shape) for name, x in model.inputs.items() if x.ndim > 0})
    settings = {
        "INFERENCE_PRECISION_HINT": "bf16" if model.bfloat16 else "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "CPU_DENORMALS_OPTIMIZATION": "YES",
    }
    request = core.compile_model(graph, "CPU", settings).create_infer_request()
    request.infer(model.inputs)
    return Loaded(
        importlib.metadata.version("openvino"),
        lambda: request.infer(share_outputs=True),
        lambda: [tensor.data for tensor in request.output_tensors],
    )


def converted(model, tool, command, prepare=None):
    """Runs a peer's converter once, in a folder of its own, and returns the folder."""
    from bench.exporting import FOLDER

    folder = FOLDER / f"{model.name}-{tool}"
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / "model.onnx").symlink_to(model.path)
        if prepare:
            prepare(folder)
        subprocess.run(command, cwd=folder, capture_output=True, check=False)
    return folder


def ncnn(model, threads):
    import ncnn as nc

    kinds = {"float32": "f32", "int64": "i64"}
    shapes = ",".join(f"{list(x.shape)}{kinds[x.dtype.name]}" for x in model.inputs.values())
    pnnx = Path(sys.executable).parent / "pnnx"
    folder = converted(
        model,
        f"pnnx-{importlib.metadata.version('pnnx')}",
        [pnnx, "model.onnx", f"inputshape={shapes}".replace(" ", ""), "fp16=0"],
    )
    net = nc.Net()
    net.opt.num_threads = threads
    for option in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_packed", "bf16_storage"):
        setattr(net.opt, f"use_{option}", False)
    if net.load_param(str(folder / "model.ncnn.param")) or net.load_model(
        str(folder / "model.ncnn.bin")
    ):
        raise RuntimeError("conversion failed")
    arrays = [
        x.astype(np.int32) if x.dtype == np.int64 else x.copy() for x in model.inputs.values()
    ]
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
    path = (
        converted(
            model,
            f"MNN-{importlib.metadata.version('MNN')}",
            [sys.executable, "-c", convert, *arguments],
        )
        / "model.mnn"
    )
    names = [output.name for output in onnx.load(model.path).graph.output]
    runtime = MNN.nn.create_runtime_manager(
        ({"backend": 0, "numThread": threads, "precision": "high"},)
    )
    module = MNN.nn.load_module_from_file(
        str(path), list(model.inputs), names, runtime_manager=runtime, shape_mutable=False
    )
    inputs = [
        MNN.expr.const(x, list(x.shape), MNN.expr.NCHW, MNN.expr.float)
        if x.dtype == np.float32
        else MNN.expr.const(x.ravel().tolist(), list(x.shape), MNN.expr.NCHW, MNN.expr.int)
        for x in model.inputs.values()
    ]
    results = []

    def run():
        results[:] = module.forward(inputs)

    def outputs():
        return [np.array(MNN.expr.convert(y, MNN.expr.NCHW).read_as_tuple()) for y in results]

    return Loaded(importlib.metadata.version("MNN"), run, outputs)


def megengine(model, threads):
    """Its own Lite library, which has our ABI, with its kernels chosen by timing."""
    import onnx
    import onnxruntime as ort

    def fold_constants(folder):
        fixed = onnx.load(model.path)
        (array,) = model.inputs.values()
        for dim, extent in zip(
            fixed.graph.input[0].type.tensor_type.shape.dim, array.shape, strict=True
        ):
            dim.dim_value = extent
        options = ort.SessionOptions()
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folder / "folded.onnx")
        ort.InferenceSession(fixed.SerializeToString(), options)

    environment = Path(os.environ["WRENLITE_CACHE"]) / "python-megengine"
    (abi.LIBRARY,) = environment.glob("lib/*/site-packages/megenginelite/libs/liblite*")
    version = (
        next(environment.glob("lib/*/site-packages/[Mm]eg[Ee]ngine-*-info"))
        .stem.split("-")[1]
        .removesuffix(".dist")
    )
    command = [
        environment / "bin/python",
        Path(__file__).with_name("to_megengine.py"),
        "folded.onnx",
        "model.mge",
    ]
    folder = converted(model, f"megengine-{version}", command, fold_constants)

    options = abi.library().default_config().contents.options
    # Turns on weight_preprocess. enable_nchw88 stays off: version 1.13.0 crashes with it on Zen 5.
    options.before[0] = 1
    network = Network(threads=threads)
    network.call("set_network_algo_policy", 2 | 8)  # as its --fast_run: PROFILE | OPTIMIZED
    return through_lite_api(network, folder / "model.mge", model, version)


ENGINES = {
    "Wrenlite": wrenlite,
    "ONNX Runtime": onnxruntime,
    "OpenVINO": openvino,
    "ncnn": ncnn,
    "MNN": mnn,
    "MegEngine": megengine,
}
