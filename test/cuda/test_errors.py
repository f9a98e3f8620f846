"""What is missing or fails is named, and nothing runs on the CPU in its place."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from support.abi import LIBRARY, LiteError
from support.cuda import CUDA, MODULE, gpu_count, has_real_gpu, need_module
from support.cuda_models import IMAGE, LAYERS, check_layers
from support.lite import Network, Tensor
from support.onnx_models import run_onnxruntime, single_node
from support.tiny_models import DENSE
from support.tool import Tool

# Queues are opened once, so each test that spoils the opening needs a stream id of its own.
unused_streams = itertools.count(1000)


def load_on_new_stream(model=DENSE, **fields):
    network = Network(device_type=CUDA, **fields)
    network.call("set_stream_id", next(unused_streams))
    network.load(model)
    return network


def check_no_gpu(cause):
    assert gpu_count() == 0
    with pytest.raises(LiteError, match=cause):
        load_on_new_stream()
    with pytest.raises(LiteError, match=cause):
        Tensor.make(device_type=CUDA, device_id=7)


def test_without_the_module(monkeypatch, tmp_path):
    monkeypatch.setenv("WRENLITE_CUDA_MODULE", str(tmp_path / "absent.so"))
    check_no_gpu(r"the CUDA module, or a library that it needs, is missing: .*absent\.so")
    assert "the CUDA module" in Tool(tmp_path).fail(DENSE, "--cuda")


def test_with_another_library_for_the_module(monkeypatch):
    monkeypatch.setenv("WRENLITE_CUDA_MODULE", str(LIBRARY))
    check_no_gpu("is not the CUDA module of this version")


def test_the_real_module_is_found_and_misses_the_driver(monkeypatch, tmp_path):
    need_module(MODULE)
    if has_real_gpu():
        pytest.skip("this machine has a driver")
    monkeypatch.delenv("WRENLITE_CUDA_MODULE", raising=False)
    check_no_gpu("the NVIDIA driver (is missing|finds no GPU)")
    assert "the NVIDIA driver" in Tool(tmp_path).fail(DENSE, "--cuda")


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("driver", 0, "the NVIDIA driver is missing"),
        ("driver", 11040, "supports CUDA 11.4, but the CUDA module needs CUDA 1"),
        ("gpus", 0, "the NVIDIA driver finds no GPU"),
    ],
)
def test_without_a_driver_or_a_gpu(simulator, variable, value, cause):
    simulator[variable] = value
    check_no_gpu(cause)


def test_a_gpu_that_is_absent_or_too_old(simulator):
    assert gpu_count() == 2
    with pytest.raises(LiteError, match="there is no GPU 2"):
        load_on_new_stream(device_id=2)
    simulator["architecture"] = 72
    with pytest.raises(LiteError, match=r"compute capability 7\.2, but .* needs 7\.5"):
        load_on_new_stream()


@pytest.mark.parametrize("architecture", [75, 87, 120])
def test_turing_and_all_later_gpus_are_admitted(simulator, architecture):
    simulator["architecture"] = architecture
    check_layers(load_on_new_stream(LAYERS.SerializeToString()))


def test_a_run_on_the_cpu_loads_nothing_of_nvidias():
    script = f"""
import sys
sys.path = {sys.path}
from support import lite, tiny_models
lite.Network(tiny_models.DENSE, device_type=0).run({{}})
print(open("/proc/self/maps").read())"""
    mapped = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "liblite_shared" in mapped
    assert not [name for name in ("_cuda.so", "libcudnn", "libcublas") if name in mapped]


def test_a_full_gpu_is_an_error_that_passes(simulator):
    network = Network(LAYERS.SerializeToString())
    simulator["memory is full"] = 1
    with pytest.raises(LiteError, match=r"out of memory: could not allocate \d+ bytes on GPU 0"):
        network.run(IMAGE)
    simulator["memory is full"] = 0
    check_layers(network)


def test_a_failure_to_free_does_not_fail_another_network(simulator):
    doomed, survivor = (Network(LAYERS.SerializeToString()) for _ in range(2))
    check_layers(doomed)
    simulator["cudaFree until failure"] = 1
    doomed.destroy()
    assert simulator["cudaFree until failure"] == 0
    check_layers(survivor)


def test_the_failure_of_any_call_gives_an_error_or_right_values_and_spoils_no_later_run(simulator):
    model, expected = LAYERS.SerializeToString(), run_onnxruntime(LAYERS, IMAGE)[0]
    survivor = Network(model)

    def live_one_life():
        network = load_on_new_stream(model)
        for _ in range(2):
            np.testing.assert_allclose(network.run(IMAGE)[0], expected, 1e-4, 1e-5)

    failed = set()
    for count in itertools.count(1):
        simulator["calls until failure"] = count
        try:
            live_one_life()
        except LiteError as error:
            failed.add(str(error).split(" failed: ")[0].split(": ")[-1])
        if simulator["calls until failure"] > 0:
            break
        np.testing.assert_allclose(survivor.run(IMAGE)[0], expected, 1e-4, 1e-5)
    assert failed >= {"cudaMalloc", "cudaGraphLaunch", "cublasLtMatmul", "cudnnConvolutionForward"}


@pytest.mark.parametrize("op_type", ["Gather", "GatherElements", "ScatterElements"])
def test_a_bad_index_is_an_error_in_first_and_in_replayed_runs(gpu, op_type):
    x, indices = np.arange(3, dtype=np.float32), np.array([-3, 2])
    operands = [x, indices, *[x[:2]] * op_type.startswith("Scatter")]
    model, good = single_node(op_type, operands, constants=False)
    network = Network(model.SerializeToString())
    for bad in (3, -4, 2**32):
        with pytest.raises(LiteError, match=f"index {bad} is outside an axis of extent 3"):
            network.run(good | {"x1": np.array([0, bad])})
        np.testing.assert_array_equal(network.run(good), run_onnxruntime(model, good))
