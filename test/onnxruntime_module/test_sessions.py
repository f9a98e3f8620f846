"""InferenceSession and its options. Each test runs on ONNX Runtime too."""

import json
import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from support.onnx_folder import read_tensors
from support.tiny_models import (
    DENSE,
    NEGATIONS,
    SCALE_AND_SHIFT,
    SUM_AND_PICK,
    UNKNOWN_OPERATOR,
    dense,
    model,
)

CPU = "CPUExecutionProvider"
X = np.arange(6, dtype=np.float32).reshape(2, 3)
ONE = np.array(1, np.float32)


def described(arguments):
    return [(each.name, each.type, each.shape) for each in arguments]


def test_options_start_with_the_same_values(ort):
    options, run = ort.SessionOptions(), ort.RunOptions()
    assert options.enable_cpu_mem_arena and options.enable_mem_pattern and options.enable_mem_reuse
    assert not (options.enable_profiling or options.use_deterministic_compute or run.terminate)
    assert options.intra_op_num_threads == options.inter_op_num_threads == 0
    assert options.log_severity_level == run.log_severity_level == -1
    assert options.optimized_model_filepath == options.logid == run.logid == ""
    assert options.execution_mode == ort.ExecutionMode.ORT_SEQUENTIAL
    assert options.execution_order == ort.ExecutionOrder.DEFAULT
    assert int(options.graph_optimization_level) == 99


def test_hints_are_accepted_and_can_be_read_back(ort):
    ort.disable_telemetry_events()
    ort.set_default_logger_severity(3)
    options, run = ort.SessionOptions(), ort.RunOptions()
    options.intra_op_num_threads, options.enable_cpu_mem_arena = -1, False
    options.execution_mode = ort.ExecutionMode.ORT_PARALLEL
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.load_model_format", "ONNX")
    run.add_run_config_entry("disable_synchronize_execution_providers", "1")
    session = ort.InferenceSession(DENSE, options, disabled_optimizers=["GeluFusion"])
    np.testing.assert_array_equal(session.run(None, {"x": X}, run), [dense(X)])
    kept = session.get_session_options()
    assert not kept.enable_cpu_mem_arena
    assert kept.get_session_config_entry("session.intra_op.allow_spinning") == "0"
    assert run.get_run_config_entry("disable_synchronize_execution_providers") == "1"
    assert session.end_profiling() == ""
    with pytest.raises(RuntimeError):
        options.get_session_config_entry("session.disable_prepacking")


def test_a_misspelt_option_is_an_error(ort):
    with pytest.raises(AttributeError):
        ort.SessionOptions().intra_op_threads = 1
    with pytest.raises(AttributeError):
        ort.RunOptions().terminated = True


def test_an_open_extent_can_be_fixed_by_name(ort):
    options = ort.SessionOptions()
    options.add_free_dimension_override_by_name("N", 2)
    session = ort.InferenceSession(DENSE, options)
    assert [session.get_inputs()[0].shape, session.get_outputs()[0].shape] == [[2, 3], [2, 2]]


def test_a_model_in_memory_finds_its_external_data_in_a_named_folder(ort, tmp_path):
    weights = np.arange(600, dtype=np.float32)
    source = onnx.load_from_string(model("(float[600] x) => (float[600] y) { y = Add(x, w) }"))
    source.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(source, tmp_path / "model.onnx", save_as_external_data=True, location="weights")
    options = ort.SessionOptions()
    key = "session.model_external_initializers_file_folder_path"
    options.add_session_config_entry(key, str(tmp_path))
    session = ort.InferenceSession((tmp_path / "model.onnx").read_bytes(), options)
    np.testing.assert_array_equal(session.run(None, {"x": weights}), [2 * weights])


def test_a_missing_provider_falls_back_to_the_cpu_with_a_warning(ort):
    with pytest.warns(UserWarning, match="CoreMLExecutionProvider"):
        session = ort.InferenceSession(DENSE, providers=["CoreMLExecutionProvider"])
    assert session.get_providers() == [CPU]
    session.set_providers([CPU], [{}])
    assert session.get_provider_options() == {CPU: {}}
    np.testing.assert_array_equal(session.run(None, {"x": X}), [dense(X)])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_common_mistakes_in_the_providers_lead_to_the_cpu(ort):
    for mistake in [(CPU,), ([],), ([CPU], [{}, {}]), ([CPU], {"device_id": 0}), (["cpu"],)]:
        assert ort.InferenceSession(DENSE, None, *mistake).get_providers() == [CPU]


def test_metadata(ort, tmp_path):
    source = onnx.load_from_string(DENSE)
    source.producer_name, source.domain, source.model_version = "maker", "org.example", 7
    source.doc_string, source.graph.doc_string = "a model", "its graph, é"
    onnx.helper.set_model_props(source, {"labels": "cat,dog"})
    onnx.save(source, tmp_path / "model.onnx")
    session = ort.InferenceSession(tmp_path / "model.onnx")
    meta = session.get_modelmeta()
    assert (meta.producer_name, meta.domain, meta.version) == ("maker", "org.example", 7)
    assert (meta.description, meta.graph_description) == ("a model", "its graph, é")
    assert (meta.graph_name, meta.custom_metadata_map) == ("tiny", {"labels": "cat,dog"})
    assert described(session.get_inputs()) == [("x", "tensor(float)", ["N", 3])]
    assert session._model_path == str(tmp_path / "model.onnx")
    assert ort.InferenceSession(DENSE).get_modelmeta().version == 2**63 - 1


def test_a_load_fails_with_the_class_of_its_cause(ort, errors, tmp_path):
    with pytest.raises(errors.NoSuchFile):
        ort.InferenceSession(tmp_path / "absent.onnx")
    (tmp_path / "cut.onnx").write_bytes(DENSE[:-20])
    for damaged in (tmp_path / "cut.onnx", DENSE[:-20]):
        with pytest.raises(errors.InvalidProtobuf):
            ort.InferenceSession(damaged)
    with pytest.raises(errors.InvalidGraph, match="Conjure"):
        ort.InferenceSession(UNKNOWN_OPERATOR)
    with pytest.raises(TypeError):
        ort.InferenceSession(7)


def test_a_run_fails_with_the_class_of_its_cause(ort, errors):
    session = ort.InferenceSession(DENSE)
    for feed in ({"x": X.astype("f8")}, {"x": X.T}, {"x": X[0]}, {"x": X, "z": X}):
        with pytest.raises(errors.InvalidArgument) as caught:
            session.run(None, feed)
        assert type(caught.value) is errors.InvalidArgument
    with pytest.raises(errors.InvalidArgument, match="z"):
        session.run(["z"], {"x": X})
    with pytest.raises(ValueError, match="missing"):
        session.run(None, {})
    picker = ort.InferenceSession(SUM_AND_PICK)
    with pytest.raises(errors.InvalidArgument):
        picker.run(None, {"a": X[0], "b": X[0], "at": np.array(7)})
    with pytest.raises(errors.Fail):
        picker.run(None, {"a": X[0], "b": X[0, :2], "at": np.array(0)})


@pytest.mark.parametrize("in_file", [False, True])
def test_an_input_overrides_its_initializer_for_one_run(ort, in_file, tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(SCALE_AND_SHIFT)
    session = ort.InferenceSession(path if in_file else SCALE_AND_SHIFT)
    path.unlink()
    assert [each.name for each in session.get_inputs()] == ["x"]
    assert described(session.get_overridable_initializers()) == [
        ("scale", "tensor(float)", []),
        ("shift", "tensor(float)", [3]),
    ]
    for fed in [{}, {"shift": X[1]}, {"scale": ONE}, {}, {"shift": X[0], "scale": ONE}] * 2:
        expected = X * fed.get("scale", 2) + fed.get("shift", [10, 20, 30])
        np.testing.assert_array_equal(session.run(None, {"x": X} | fed), [expected])


def test_the_weights_that_an_old_file_lists_as_inputs_cannot_be_fed(ort, errors):
    source = onnx.load_from_string(SCALE_AND_SHIFT)
    source.ir_version, source.opset_import[0].version = 3, 8
    session = ort.InferenceSession(source.SerializeToString())
    assert session.get_overridable_initializers() == []
    with pytest.raises(errors.InvalidArgument, match="scale"):
        session.run(None, {"x": X, "scale": ONE})


def test_the_fault_case_of_an_overridden_initializer(ort, shared):
    folder = shared / "faults/refused/initializer_override"
    score, threshold = read_tensors(folder / "test_data_set_0", "input")
    session = ort.InferenceSession(folder / "model.onnx")
    results = session.run(None, {"score": score, "threshold": threshold})
    np.testing.assert_array_equal(results, read_tensors(folder / "test_data_set_0", "output"))


def test_a_sequence_is_a_list_of_arrays(ort):
    session = ort.InferenceSession(
        model("""(seq(float[]) s, float[N, 3] x) => (seq(float[]) longer, int64 count)
        { longer = SequenceInsert(s, x)  count = SequenceLength(s) }""")
    )
    assert described(session.get_inputs())[0] == ("s", "seq(tensor(float))", [])
    assert described(session.get_outputs())[0] == ("longer", "seq(tensor(float))", [])
    for given in ([X.T], [X[0], X[:0], X[None]]):
        longer, count = session.run(None, {"s": given, "x": X})
        assert type(longer) is list and count == len(given)
        for actual, expected in zip(longer, [*given, X], strict=True):
            np.testing.assert_array_equal(actual, expected, strict=True)


def test_a_short_call_overtakes_a_long_one_which_can_then_be_terminated(ort, errors):
    options, run = ort.SessionOptions(), ort.RunOptions()
    options.intra_op_num_threads = 2
    session = ort.InferenceSession(NEGATIONS, options)
    with ThreadPoolExecutor() as threads:
        endless = threads.submit(session.run, None, {"n": np.array(2**62), "x": ONE}, run)
        try:
            time.sleep(0.05)
            assert session.run(None, {"n": np.array(3), "x": ONE}) == [-1]
            assert not endless.done()
        finally:
            run.terminate = True
        assert isinstance(endless.exception(), errors.Fail)
    with pytest.raises(errors.Fail):
        session.run(None, {"n": np.array(2), "x": ONE}, run)
    run.terminate = False
    assert session.run(None, {"n": np.array(2), "x": ONE}, run) == [1]


def test_the_main_threads_run_can_be_terminated(ort, errors):
    session, run = ort.InferenceSession(NEGATIONS), ort.RunOptions()
    threading.Timer(0.05, setattr, (run, "terminate", True)).start()
    with pytest.raises(errors.Fail):
        session.run(None, {"n": np.array(2**62), "x": ONE}, run)


def test_threads_feed_different_initializers_at_once(ort):
    session = ort.InferenceSession(SCALE_AND_SHIFT)

    def run(number):
        fed = [{}, {"scale": np.array(number, np.float32)}, {"shift": X[0] * number}][number % 3]
        expected = X * fed.get("scale", 2) + fed.get("shift", [10, 20, 30])
        np.testing.assert_array_equal(session.run(None, {"x": X} | fed), [expected])

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(run, range(300)))


def test_an_asynchronous_run_calls_back(ort):
    options, answers = ort.SessionOptions(), queue.Queue()
    options.intra_op_num_threads = 2
    session = ort.InferenceSession(DENSE, options)
    session.run_async(None, {"x": X}, lambda *answer: answers.put(answer), "mine")
    results, user_data, message = answers.get(timeout=60)
    assert (user_data, message) == ("mine", "")
    np.testing.assert_array_equal(results, [dense(X)])


@pytest.mark.parametrize("labels", [["wren", "é", "lark"], [30, -1, 2]], ids=["strings", "numbers"])
def test_strings_are_object_arrays_and_a_zipmap_is_a_list_of_dicts(ort, labels):
    is_text = isinstance(labels[0], str)
    key, listed = ("string", "int64")[not is_text], json.dumps(labels, ensure_ascii=False)
    source = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17, "ai.onnx.ml": 3]>
        g (string[N] town, float[N, 3] x) => (string[N] country, seq(map({key}, float[])) scores) {{
            number = ai.onnx.ml.LabelEncoder<keys_strings = ["Oslo", "Lima"],
                values_int64s = [0, 1]>(town)
            country = ai.onnx.ml.LabelEncoder<keys_int64s = [0, 1], values_strings = ["no", "pe"],
                default_string = "?">(number)
            scores = ai.onnx.ml.ZipMap<classlabels_{key}s = {listed}>(x) }}""")
    session = ort.InferenceSession(source.SerializeToString())
    assert described(session.get_inputs())[0] == ("town", "tensor(string)", ["N"])
    assert described(session.get_outputs()) == [
        ("country", "tensor(string)", ["N"]),
        ("scores", f"seq(map({key},tensor(float)))", []),
    ]
    for towns in (["Lima", "Rome"], np.array(["Lima", "Rome"]), np.array(["Lima", 5], object)):
        country, scores = session.run(None, {"town": towns, "x": X})
        np.testing.assert_array_equal(country, np.array(["pe", "?"], object), strict=True)
        assert [list(row.items()) for row in scores] == [
            sorted(zip(labels, row, strict=True)) for row in X
        ]
        assert type(scores[0][labels[0]]) is float
