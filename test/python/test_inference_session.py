"""InferenceSession, beside the class that it stands in for."""

import pickle

import numpy as np
import onnxruntime
import pytest
from support.cuda import Simulator, use_gpu
from support.onnx_folder import read_tensors
from support.tiny_models import SUM_AND_DIFFERENCE

import wrenlite

CPU = "CPUExecutionProvider"
FEED = {"a": np.eye(2, dtype=np.float32), "b": np.ones((2, 2), np.float32)}


def described(ports):
    return [(port.name, port.type, port.shape) for port in ports]


@pytest.mark.parametrize("name", ["silero_vad", "magika", "mnist_cntk", "yunet_dynamic"])
def test_a_model_is_described_as_onnx_runtime_describes_it(shared, name):
    path = str(shared / "models/onnx" / name / "model.onnx")
    ours, theirs = wrenlite.InferenceSession(path), onnxruntime.InferenceSession(path)
    assert described(ours.get_inputs()) == described(theirs.get_inputs())
    assert described(ours.get_outputs()) == described(theirs.get_outputs())
    assert ours.get_modelmeta().custom_metadata_map == theirs.get_modelmeta().custom_metadata_map


def test_a_streaming_loop_gives_the_same_results_under_either_import(shared):
    folder = shared / "models/onnx/silero_vad"
    speech = read_tensors(folder / "test_data_set_0", "input")[0]

    def stream(runtime):
        options = runtime.SessionOptions()
        options.inter_op_num_threads = options.intra_op_num_threads = 1
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_ALL
        assert CPU in runtime.get_available_providers()
        session = runtime.InferenceSession(folder / "model.onnx", options, providers=[CPU])
        state, probabilities = np.zeros((2, 1, 128), np.float32), []
        for volume in [0] * 10 + [1] * 10 + [0] * 10:
            feed = {"input": speech * volume, "state": state, "sr": np.array(16000)}
            probability, state = session.run(None, feed)
            probabilities.append(probability)
        return np.array(probabilities)

    np.testing.assert_allclose(stream(wrenlite), stream(onnxruntime), 1e-3, 1e-4, strict=True)


@pytest.mark.parametrize("names", [None, [], ["gap"], ["gap", "sum"]], ids=str)
def test_outputs_are_chosen_as_in_onnx_runtime_whose_options_are_accepted(names):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    ours = pickle.loads(pickle.dumps(wrenlite.InferenceSession(SUM_AND_DIFFERENCE, options)))
    theirs = onnxruntime.InferenceSession(SUM_AND_DIFFERENCE, options)
    np.testing.assert_array_equal(ours.run(names, FEED), theirs.run(names, FEED), strict=True)


def test_an_unknown_output_is_named_with_those_there_are():
    with pytest.raises(wrenlite.InputError, match=r"no output 'z'.*\['sum', 'gap'\]"):
        wrenlite.InferenceSession(SUM_AND_DIFFERENCE).run(["z"], FEED)


def test_the_cpu_stands_in_for_a_provider_only_if_it_is_listed_and_never_silently():
    with pytest.warns(UserWarning, match="DmlExecutionProvider"):
        providers = [("DmlExecutionProvider", {}), (CPU, {"arena_extend_strategy": "any"})]
        session = wrenlite.InferenceSession(SUM_AND_DIFFERENCE, providers=providers)
    assert session.get_providers() == [CPU]
    with pytest.raises(wrenlite.Error, match="DmlExecutionProvider"):
        wrenlite.InferenceSession(SUM_AND_DIFFERENCE, providers=["DmlExecutionProvider"])


def test_the_cuda_provider_computes_on_the_gpu_from_host_arrays(monkeypatch):
    use_gpu(monkeypatch, simulated=True)
    providers = ["CUDAExecutionProvider", CPU]
    session = wrenlite.InferenceSession(SUM_AND_DIFFERENCE, providers=providers)
    assert session.get_providers() == wrenlite.get_available_providers() == providers
    copies = Simulator()["cudaMemcpyAsync"]
    for scale in (1, 2, 3):
        a, b = FEED["a"] * scale, FEED["b"]
        np.testing.assert_array_equal(session.run(None, {"a": a, "b": b}), [a + b, a - b])
    assert Simulator()["cudaMemcpyAsync"] > copies
