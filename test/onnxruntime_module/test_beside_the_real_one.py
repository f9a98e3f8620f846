"""InferenceSession, beside the class that it stands in for, and where it differs on purpose."""

import pickle

import numpy as np
import onnx
import onnxruntime
import pytest
from support.cuda import Simulator, use_gpu
from support.node_tests import FOLDER, has_sequences
from support.onnx_folder import read_tensors
from support.tiny_models import SUM_AND_DIFFERENCE, model

import wrenlite

CPU = "CPUExecutionProvider"
FEED = {"a": np.eye(2, dtype=np.float32), "b": np.ones((2, 2), np.float32)}


def described(ports):
    return [(port.name, port.type, port.shape) for port in ports]


@pytest.mark.parametrize(
    "name", ["silero_vad", "magika", "mnist_cntk", "yunet_dynamic", "gtcrn_stream"]
)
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


@pytest.mark.parametrize("option", ["enable_profiling", "optimized_model_filepath"])
def test_an_option_that_would_write_a_file_is_refused(option):
    options = wrenlite.SessionOptions()
    setattr(options, option, True if option == "enable_profiling" else "optimized.onnx")
    with pytest.raises(wrenlite.UnsupportedError, match=option):
        wrenlite.InferenceSession(SUM_AND_DIFFERENCE, options)


def test_config_entries_that_are_misspelt_or_cannot_be_honoured_are_refused():
    options = wrenlite.SessionOptions()
    for key in ("session.intra_op.allow_spining", "session.intra_op", "", "epsilon"):
        with pytest.raises(wrenlite.InputError, match=f"no session config entry '{key}'"):
            options.add_session_config_entry(key, "0")
    with pytest.raises(wrenlite.InputError, match="gpu_graph"):
        wrenlite.RunOptions().add_run_config_entry("gpu_graph", "0")
    options.add_session_config_entry("ep.context_enable", "0")
    with pytest.raises(wrenlite.UnsupportedError, match="does not write"):
        options.add_session_config_entry("ep.context_enable", "1")
    with pytest.warns(UserWarning, match="sess_option"):
        wrenlite.InferenceSession(SUM_AND_DIFFERENCE, sess_option=options)


def test_a_seed_repeats_the_numbers_of_later_sessions_and_gives_each_node_its_own():
    noise = model("""(float[99] x) => (float[99] a, float[99] b)
        { a = RandomNormalLike(x)  b = RandomNormalLike(x) }""")

    def draw(seed):
        wrenlite.set_seed(seed)
        return np.array(wrenlite.InferenceSession(noise).run(None, {"x": [0] * 99}))

    first = draw(5)
    np.testing.assert_array_equal(draw(5), first)
    assert not np.isin(draw(6), first).any() and not np.isin(first[0], first[1]).any()


def test_the_node_tests_that_have_sequences_as_inputs_or_outputs():
    def read(folder, role, ports):
        for index, port in enumerate(ports):
            path = folder / f"test_data_set_0/{role}_{index}.pb"
            if port.type.HasField("sequence_type"):
                yield onnx.numpy_helper.to_list(onnx.SequenceProto.FromString(path.read_bytes()))
            else:
                yield onnx.numpy_helper.to_array(onnx.load_tensor(path))

    passed = 0
    for path in FOLDER.glob("*seq*/model.onnx"):
        source = onnx.load(path)
        if not has_sequences(source) or any(n.op_type == "SequenceMap" for n in source.graph.node):
            continue
        inputs, outputs = source.graph.input, source.graph.output
        feed = dict(
            zip((each.name for each in inputs), read(path.parent, "input", inputs), strict=True)
        )
        results = wrenlite.InferenceSession(path).run(None, feed)
        np.testing.assert_equal(
            results, list(read(path.parent, "output", outputs)), path.parent.name
        )
        passed += 1
    assert passed >= 10


@pytest.mark.parametrize("shape", [[4], [-2, -1], [2**62, 2**62], [1] * 8])
def test_a_sequences_shapes_must_fit_its_elements(shape):
    network = wrenlite.load(
        model("(seq(float[]) s, int64 at) => (float[] y) { y = SequenceAt(s, at) }")
    )
    shapes = [[3] + [-1] * 7, shape + [-1] * (8 - len(shape))]
    with pytest.raises(wrenlite.InputError):
        network.run({"s": [1, 2, 3], "s:shapes": shapes, "at": 1})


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
