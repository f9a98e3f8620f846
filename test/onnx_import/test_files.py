"""How files store things, and what is refused."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support.lite import DTYPES, LiteError, Network
from support.onnx_models import Random, parse, run_node, run_ours, single_node

X = np.float32([1, 2, 3])


def refuses(message):
    return pytest.raises(LiteError, match=message)


def constant_model(tensor):
    model = parse("g () => (y) { y = Identity(w) }")
    model.graph.initializer.append(tensor)
    return model


@pytest.mark.parametrize("dtype", DTYPES.values(), ids=str)
def test_elements_in_typed_fields_and_as_raw_bytes(dtype):
    array = np.array([[0, 1, -3], [100, -100, 7]]).astype(dtype)
    typed = helper.make_tensor("w", helper.np_dtype_to_tensor_dtype(dtype), array.shape, array)
    assert not typed.raw_data
    for tensor in [typed, numpy_helper.from_array(array, "w")]:
        np.testing.assert_array_equal(run_ours(constant_model(tensor), {})[0], array, strict=True)


def test_a_tensor_cannot_claim_more_than_it_holds():
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[2**20, 2**20], float_data=[1])
    with refuses("Identity 'y': tensor 'w': it holds 4 bytes"):
        run_ours(constant_model(tensor), {})


def test_a_newer_ir_version_loads_and_a_newer_opset_does_not():
    model, inputs = single_node("Neg", [X])
    model.ir_version = 99
    np.testing.assert_array_equal(run_ours(model, inputs)[0], -X)
    with refuses("opset 99 is newer"):
        run_node("Neg", [X], opset=99)


def test_all_missing_operators_are_named_at_once():
    model = parse("""g (bool p, float[3] x) => (float[3] y) {
        a = Frobnicate(x)
        b = local.Wrapper(a)
        y = If(p) <then_branch = t () => (u) { u = vendor.Twiddle(b) },
                   else_branch = e () => (v) { v = Frobnicate(b) }>
    }
    <domain: "local", opset_import: ["": 18]> Wrapper (x) => (y) { y = StringSplit(x) }
    <domain: "local", opset_import: ["": 18]> Unused (x) => (y) { y = Harmless(x) }""")
    with refuses(r"not supported: Frobnicate, StringSplit, vendor\.Twiddle; "):
        run_ours(model, {})


@pytest.mark.parametrize(
    ("op_type", "inputs", "options", "message"),
    [
        ("Relu", [X], {"sharpness": 2}, "attribute 'sharpness' is not supported"),
        ("Relu", [X, X], {}, r"input 1 \('x1'\) is not supported"),
        ("Relu", [X], {"outputs": 2}, r"output 1 \('y1'\) is not supported"),
        ("Add", [X], {}, "input 1 is missing"),
        ("Add", [X, X], {"broadcast": 1, "opset": 6}, "attribute 'broadcast' is not supported"),
        ("PRelu", [X, X], {"opset": 6}, "it is supported from opset 7"),
        ("Squeeze", [X], {"axes": [0]}, "attribute 'axes' is not supported in opset 18"),
        ("LeakyRelu", [X], {"alpha": 1}, "attribute 'alpha' has the wrong type"),
        ("Concat", [X], {}, "attribute 'axis' is missing"),
        ("Pad", [X, [0, 0]], {"mode": "spiral"}, "mode 'spiral' is not supported"),
        ("Cast", [X], {"to": TensorProto.FLOAT8E5M2}, "the type float8e5m2 is not supported"),
        ("RNN", [X, X, X], {"activations": ["Mish"]}, "the activation 'Mish' is not supported"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_its_node(op_type, inputs, options, message):
    with refuses(f"{op_type} 'node': {message}"):
        run_node(op_type, inputs, **options)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Neg(t)", "'t' is read before anything defines it"),
        ("y = Neg(t)  t = Neg(y)", "'y' is read before anything defines it"),
        ("y = Neg(x)  y = Abs(x)", "'y' is defined twice"),
    ],
)
def test_names_are_defined_once_and_before_use(nodes, message):
    with refuses(message):
        run_ours(parse(f"g (float[3] x) => (y) {{ {nodes} }}"), {})


def chain_of_functions(length, calls_each, last="Neg"):
    text = "g (float[3] x) => (y) { y = local.F0(x) }"
    for i in range(length):
        callee = f"local.F{i + 1}" if i + 1 < length else last
        body = " ".join(f"v{k + 1} = {callee}(v{k})" for k in range(calls_each))
        text += (
            f'<domain: "local", opset_import: ["": 18]> F{i} (v0) => (v{calls_each}) {{ {body} }}'
        )
    return parse(text)


def test_limits_on_functions():
    np.testing.assert_array_equal(run_ours(chain_of_functions(60, 1), {"x": X})[0], -X)
    heavy = chain_of_functions(12, 2, last="Constant")
    for node in heavy.functions[-1].node:
        node.attribute.append(helper.make_attribute("value_floats", [0.0] * 20000))
    for model, message in [
        (heavy, "expand by more than 256 MiB"),
        (chain_of_functions(70, 1), "nested more than 64 deep"),
        (chain_of_functions(2, 1, last="local.F0"), "recursive"),
        (chain_of_functions(5, 20), "expand to more than 1000000 nodes"),
    ]:
        with refuses(message):
            run_ours(model, {})


def test_limit_on_nested_subgraphs():
    def field(number, payload):
        length = bytes(len(payload) >> shift & 0x7F | 0x80 for shift in (0, 7)) + bytes(
            [len(payload) >> 14]
        )
        return bytes([number << 3 | 2]) + length + payload

    graph = b""
    for _ in range(5000):
        graph = field(1, field(5, field(1, b"body") + field(6, graph)))
    with refuses("nested more than 64 deep"):
        Network(b"\x08\x0a" + field(7, graph))


def save_with_external_data(path, **entries):
    """Saves a model that gives X, which it expects at byte 4 of `location`."""
    tensor = TensorProto(
        name="w", data_type=TensorProto.FLOAT, dims=[3], data_location=TensorProto.EXTERNAL
    )
    for key, value in ({"offset": 4} | entries).items():
        tensor.external_data.add(key=key, value=str(value))
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(constant_model(tensor).SerializeToString())
    return path


DATA = b"head" + X.tobytes()


def test_external_data_as_onnx_saves_it(tmp_path, monkeypatch):
    weights = Random().floats(3, 500)
    model, inputs = single_node("MatMul", [X, weights])
    onnx.save(model, tmp_path / "modèle.onnx", save_as_external_data=True, location="poids é.bin")
    monkeypatch.chdir(tmp_path)
    np.testing.assert_allclose(Network("modèle.onnx").run(inputs)[0], X @ weights, 1e-5, 1e-5)
    with refuses("'poids é.bin', so the model must be loaded from a path"):
        Network((tmp_path / "modèle.onnx").read_bytes())


def test_external_data_in_a_hugging_face_cache(tmp_path):
    save_with_external_data(tmp_path / "blobs/1a", location="model.onnx_data")
    (tmp_path / "blobs/2b").write_bytes(DATA)
    snapshot = tmp_path / "snapshots/main/onnx"
    snapshot.mkdir(parents=True)
    (snapshot / "model.onnx").symlink_to("../../../blobs/1a")
    (snapshot / "model.onnx_data").symlink_to("../../../blobs/2b")
    np.testing.assert_array_equal(Network(snapshot / "model.onnx").run({})[0], X)


def test_external_data_is_confined_and_checked(tmp_path):
    folder = tmp_path / "model"
    (folder / "inner").mkdir(parents=True)
    (folder / "inner/data").write_bytes(DATA)
    (tmp_path / "model-private").write_bytes(DATA)
    (folder / "link").symlink_to(tmp_path / "model-private")
    (folder / "up").symlink_to(tmp_path)
    path = save_with_external_data(folder / "model.onnx", location="./inner/data", length=12)
    np.testing.assert_array_equal(Network(path).run({})[0], X)
    for entries, message in [
        ({"location": "../model-private"}, "outside the model's folder"),
        ({"location": tmp_path / "model-private"}, "outside the model's folder"),
        ({"location": "link"}, "outside the model's folder"),
        ({"location": "up/model-private"}, "outside the model's folder"),
        ({"location": "absent"}, "cannot open the external data 'absent': No such file"),
        ({"location": "inner"}, "is not a file"),
        ({"location": "inner/data", "offset": 5}, "is truncated"),
        ({"location": "inner/data", "offset": -1}, "the offset of its external data is '-1'"),
        ({"location": "inner/data", "length": 8}, "it holds 8 bytes"),
    ]:
        with refuses(message):
            Network(save_with_external_data(path, **entries))
