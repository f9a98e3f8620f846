"""Each test runs on our libonnxruntime.so and on the real one, which checks the test itself."""

import threading
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import onnxruntime_c as ort
from support.onnx_models import Random, parse, run_onnxruntime, single_node
from support.tiny_models import NEGATIONS

FLOAT, INT64 = TensorProto.FLOAT, TensorProto.INT64
X = np.arange(6, dtype=np.float32).reshape(2, 3)
SCALED = parse("""scaled (float[batch, 3] x, float factor) => (float[batch, 3] y, int64[2] shape)
    <float factor = {2}> { y = Mul(x, factor)  shape = Shape(x) }""")


@pytest.fixture(params=["ours", "real"])
def api(request):
    return ort.Api(ort.OURS if request.param == "ours" else ort.real_library())


def code_of(call, *arguments):
    with pytest.raises(ort.StatusError) as failure:
        call(*arguments)
    return failure.value.code


def test_a_session_describes_its_ports_and_runs(api):
    session = api.session(SCALED)
    assert api.ports(session, "Input") == {"x": (FLOAT, ["batch", 3])}
    assert api.ports(session, "OverridableInitializer") == {"factor": (FLOAT, [])}
    assert api.ports(session, "Output") == {"y": (FLOAT, ["batch", 3]), "shape": (INT64, [2])}
    shape, y = api.run(session, {"x": X}, ["shape", "y"])
    assert (shape.tolist(), y.tolist()) == ([2, 3], (2 * X).tolist())
    [y] = api.run(session, {"factor": np.array(5, np.float32), "x": X[:1]}, ["y"])
    np.testing.assert_array_equal(y, 5 * X[:1], strict=True)
    assert api.run(session, {"x": X[:0]}, ["y"])[0].shape == (0, 3)


@pytest.mark.parametrize(
    "dtype", ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]
)
def test_each_element_type_goes_in_and_out(api, dtype):
    model, fed = single_node("Transpose", [X.astype(dtype)])
    [y] = api.run(api.session(model), fed, ["y0"])
    np.testing.assert_array_equal(y, X.astype(dtype).T, strict=True)


def test_metadata_outlives_its_session(api):
    model = parse("named (float x) => (float y) { y = Neg(x) }")
    model.producer_name, model.domain, model.model_version = "maker", "org.example", 7
    model.doc_string, model.graph.doc_string = "about", "of the graph"
    helper.set_model_props(model, {"rate": "16000", "é": ""})
    session = api.session(model)
    metadata = api.get("SessionGetModelMetadata", session)
    api.ReleaseSession(session)
    fields = ["ProducerName", "GraphName", "Domain", "Description", "GraphDescription"]
    texts = [api.text(f"ModelMetadataGet{field}", metadata) for field in fields]
    assert texts == ["maker", "named", "org.example", "about", "of the graph"]
    assert api.get("ModelMetadataGetVersion", metadata, result=c_int64) == 7
    keys, count = POINTER(c_char_p)(), c_int64()
    api.ModelMetadataGetCustomMetadataMapKeys(metadata, api.allocator, byref(keys), byref(count))
    look_up = "ModelMetadataLookupCustomMetadataMap", metadata, api.allocator
    found = {key: api.get(*look_up, key, result=c_char_p) for key in [*keys[: count.value], b"no"]}
    assert found == {b"rate": b"16000", "é".encode(): b"", b"no": None}


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        ({"x": X.astype(np.float64)}, ["y"]),
        ({"x": X.ravel()}, ["y"]),
        ({"x": X.reshape(3, 2)}, ["y"]),
        ({"x": X, "z": X}, ["y"]),
        ({"x": X}, ["z"]),
        ({"x": X}, []),
    ],
)
def test_wrong_inputs_and_names_are_invalid_arguments(api, inputs, outputs):
    assert code_of(api.run, api.session(SCALED), inputs, outputs) == ort.INVALID_ARGUMENT


def test_other_faults_have_their_codes(api, tmp_path):
    assert code_of(api.session, tmp_path / "absent.onnx") == ort.NO_SUCH_FILE
    assert code_of(api.session, b"\x08\xff") == ort.INVALID_PROTOBUF
    session = api.session(SCALED)
    assert code_of(api.run, session, {}, ["y"]) != 0
    assert code_of(api.run, session, {"x": X}, {"y": api.value(np.zeros((3, 3), np.float32))}) != 0
    assert code_of(api.run, session, {"x": X}, {"y": api.value(np.zeros((1, 3), np.float32))}) != 0
    assert code_of(api.text, "SessionGetInputName", session, 1) != 0
    memory = api.get("CreateCpuMemoryInfo", 0, 0), X.ctypes.data, X.nbytes
    for shape in [[7], [-1]]:
        arguments = *memory, ort.list_of(c_int64, shape), 1, FLOAT
        assert (
            code_of(api.get, "CreateTensorWithDataAsOrtValue", *arguments) == ort.INVALID_ARGUMENT
        )


def test_an_override_fixes_an_axis_and_external_data_can_be_found(api, tmp_path):
    model = parse("g (float[batch, 3] x) => (y) { y = Add(x, w) }")
    weights = numpy_helper.from_array(X[1], "w")
    (tmp_path / "weights").write_bytes(weights.raw_data)
    weights.ClearField("raw_data")
    weights.data_location = TensorProto.EXTERNAL
    weights.external_data.add(key="location", value="weights")
    model.graph.initializer.append(weights)
    options = api.get("CreateSessionOptions")
    api.AddFreeDimensionOverrideByName(options, "batch", 2)
    key = "session.model_external_initializers_file_folder_path"
    api.AddSessionConfigEntry(options, key, tmp_path)
    assert api.get("HasSessionConfigEntry", options, key, result=c_int) == 1
    session = api.session(model, api.get("CloneSessionOptions", options))
    assert api.ports(session, "Input") == {"x": (FLOAT, [2, 3])}
    assert api.run(session, {"x": X}, ["y"])[0].tolist() == (X + X[1]).tolist()
    assert code_of(api.run, session, {"x": X[:1]}, ["y"]) == ort.INVALID_ARGUMENT


def test_a_binding_shares_its_values(api):
    session, x, y = api.session(SCALED), X.copy(), np.zeros_like(X)
    binding = api.get("CreateIoBinding", session)
    for bind, name, array in [(api.BindInput, "x", x), (api.BindOutput, "y", y)]:
        value = api.value(array)
        bind(binding, name, value)
        api.ReleaseValue(value)
    api.BindOutputToDevice(binding, "shape", api.get("CreateCpuMemoryInfo", 0, 0))
    for _ in range(2):
        x += 1
        api.RunWithBinding(session, None, binding)
        assert y.tolist() == (2 * x).tolist()
    values, count = POINTER(c_void_p)(), c_size_t()
    api.GetBoundOutputValues(binding, api.allocator, byref(values), byref(count))
    assert [api.read(value).tolist() for value in values[: count.value]] == [y.tolist(), [2, 3]]


def test_a_cache_of_full_capacity_is_updated_in_place(api):
    r, capacity = Random(), 12
    caches = [np.zeros((1, 2, capacity, 16), np.float32) for _ in range(2)]
    # The rows past the last key must be left alone, which a copy would not do.
    for cache in caches:
        cache[:, :, -1] = 7
    handles = [api.value(cache) for cache in caches]
    session, known = None, 0
    for steps in [3, 1, 1, 4, 1]:
        inputs = [r.floats(1, steps, heads * 16) for heads in (4, 2, 2)]
        inputs += [cache[:, :, :known].copy() for cache in caches]
        known += steps
        inputs += [np.int32([known - 1]), np.array(known, np.int32)]
        heads = {"num_heads": 4, "kv_num_heads": 2}
        model, fed = single_node(
            "ms.GroupQueryAttention", inputs, constants=False, outputs=3, **heads
        )
        expected = run_onnxruntime(model, fed)
        for port in model.graph.input[:5]:
            port.type.tensor_type.ClearField("shape")
        session = session or api.session(model)
        outputs = {"y0": None, "y1": handles[0], "y2": handles[1]}
        y, *_ = api.run(session, fed | {"x3": handles[0], "x4": handles[1]}, outputs)
        np.testing.assert_allclose(y, expected[0], 1e-4, 1e-5)
        for cache, grown in zip(caches, expected[1:], strict=True):
            np.testing.assert_array_equal(cache[:, :, :known], grown)
            assert np.all(cache[:, :, -1] == 7)


def test_terminating_stops_a_run_until_it_is_unset(api):
    session, options = api.session(NEGATIONS), api.get("CreateRunOptions")
    endless = {"n": np.array(1 << 60), "x": np.array(2, np.float32)}
    timer = threading.Timer(0.05, api.RunOptionsSetTerminate, [options])
    timer.start()
    assert code_of(api.run, session, endless, ["y"], options) == ort.FAIL
    timer.join()
    short = endless | {"n": np.array(3)}
    assert code_of(api.run, session, short, ["y"], options) == ort.FAIL
    api.RunOptionsUnsetTerminate(options)
    assert api.run(session, short, ["y"], options)[0] == -2


def test_sequences_of_tensors_go_in_and_out(api):
    model = parse("""g (seq(float) given, float[N] x) => (seq(float) longer)
        { longer = SequenceInsert(given, x) }""")
    for port in [model.graph.input[0], model.graph.output[0]]:
        port.type.sequence_type.elem_type.tensor_type.ClearField("shape")
    session, items = api.session(model), [X, X[:0], X[0], X[1]]
    assert api.ports(session, "Input") == {"given": [(FLOAT, [])], "x": (FLOAT, ["N"])}
    [longer] = api.run(session, {"given": items[:3], "x": items[3]}, ["longer"])
    for got, wanted in zip(longer, items, strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)
    assert code_of(api.run, session, {"given": X, "x": X[0]}, ["longer"]) == ort.INVALID_ARGUMENT


@pytest.mark.parametrize("labels", [["pear", "fig", "é"], [30, 10, 20]])
def test_a_classifier_gives_labels_and_maps(api, labels):
    key = ort.STRING if isinstance(labels[0], str) else INT64
    given = {"classlabels_strings" if key == ort.STRING else "classlabels_ints": labels}
    zipped = {"classlabels_strings" if key == ort.STRING else "classlabels_int64s": labels}
    weights = {"coefficients": [1.0, 0, 0, 0, 1, 0, 0, 0, 1], "intercepts": [0.0] * 3}
    ml = {"domain": "ai.onnx.ml"}
    nodes = [
        helper.make_node("OneHotEncoder", ["word"], ["x"], cats_strings=["a", "b", "c"], **ml),
        helper.make_node("LinearClassifier", ["x"], ["label", "s"], **given, **weights, **ml),
        helper.make_node("ZipMap", ["s"], ["scores"], **zipped, **ml),
    ]
    one_map = helper.make_map_type_proto(key, helper.make_tensor_type_proto(FLOAT, None))
    outputs = [
        helper.make_tensor_value_info("label", key, ["N"]),
        helper.make_value_info("scores", helper.make_sequence_type_proto(one_map)),
    ]
    graph = helper.make_graph(
        nodes, "g", [helper.make_tensor_value_info("word", 8, ["N"])], outputs
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 3)]
    session = api.session(helper.make_model(graph, ir_version=10, opset_imports=opsets))
    assert api.ports(session, "Input") == {"word": (ort.STRING, ["N"])}
    assert api.ports(session, "Output") == {"label": (key, ["N"]), "scores": [{key: (FLOAT, [])}]}
    label, scores = api.run(session, {"word": np.array(["c", "a", "?"])}, ["label", "scores"])
    assert label.tolist() == [labels[2], labels[0], labels[0]]
    rows = [[0, 0, 1], [1, 0, 0], [0, 0, 0]]
    assert scores == [sorted(zip(labels, row, strict=True)) for row in rows]
