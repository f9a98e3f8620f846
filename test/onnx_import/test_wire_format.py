"""Protobuf lets a writer put fields in any order, and cut lists and messages into pieces.

Each rewritten file is first shown to mean the same to Google's parser.
"""

import itertools
import random
import struct

import numpy as np
import onnx
import onnxruntime
import pytest
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from support.lite import LiteError, Network
from support.ml_models import ml_model, random_trees, tree_rows
from support.onnx_models import Random, parse, run_onnxruntime

import wrenlite

FIXED = {FieldDescriptor.TYPE_FLOAT: (5, "<f"), FieldDescriptor.TYPE_DOUBLE: (1, "<d")}


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def delimited(number, content):
    return varint(number << 3 | 2) + varint(len(content)) + content


def cut(items, dice, most):
    bounds = [0, *sorted(dice.choices(range(len(items) + 1), k=dice.randrange(most))), len(items)]
    return [items[begin:end] for begin, end in itertools.pairwise(bounds)]


def occurrences(field, value, dice):
    """One field of a message, as a list of its encoded occurrences."""
    is_list = not isinstance(value, int | float | str | bytes | Message)
    values = list(value) if is_list else [value]
    if field.type == field.TYPE_MESSAGE:
        pieces = [
            p for item in values for p in cut(scrambled(item, dice), dice, 1 if is_list else 4)
        ]
        return [delimited(field.number, b"".join(piece)) for piece in pieces]
    if field.type in (field.TYPE_STRING, field.TYPE_BYTES):
        # Of a field that is not a list, the last occurrence counts.
        texts = [b"stale" * dice.choice([1, 3000])] * (not is_list and dice.random() < 0.3) + values
        return [delimited(field.number, x.encode() if isinstance(x, str) else x) for x in texts]
    wire_type, layout = FIXED.get(field.type, (0, None))
    numbers = [struct.pack(layout, x) if layout else varint(x) for x in values]
    key = varint(field.number << 3 | wire_type)
    if not is_list:
        return [key + (struct.pack(layout, 1) if layout else varint(1))] * dice.randrange(2) + [
            key + numbers[0]
        ]
    encoded = []
    for run in cut(numbers, dice, 4):
        is_packed = dice.random() < 0.6
        encoded += [delimited(field.number, b"".join(run))] if is_packed else [key + x for x in run]
    return encoded


def scrambled(message, dice):
    """The message's fields, interleaved at random. Those of one number keep their order."""
    fields = [occurrences(field, value, dice) for field, value in message.ListFields()]
    turns = [iter_ for field in fields for iter_ in [iter(field)] * len(field)]
    dice.shuffle(turns)
    return [next(turn) for turn in turns]


def network_with_everything():
    """Subgraphs, a function, and tensors that are large enough for the skimming reader to skip."""
    r = Random()
    model = parse("""
        g (float[n, 64] x, bool[] c) => (float[n, 50] y, double[n, 1500] z) {
            y = If(c) <
                then_branch = a () => (p) { m = MatMul(x, raw)  p = local.Leaky<slope = 0.5>(m) },
                else_branch = b () => (q) { q = Gemm<alpha = 2.0>(x, listed) }>
            t = Constant<value = int64[2] {-1, 1}>()
            s = ReduceSum<keepdims = 1>(x, last)  d = Cast<to = 11>(s)
            e = Reshape(d, t)  z = Mul(e, wide)
        }
        <domain: "local", opset_import: ["": 18]>
        Leaky <slope> (v) => (w) { w = LeakyRelu<alpha: float = @slope>(v) }""")
    make = onnx.helper.make_tensor
    model.graph.initializer.extend(
        [
            onnx.numpy_helper.from_array(r.floats(64, 50), "raw"),
            make("listed", onnx.TensorProto.FLOAT, [64, 50], r.floats(3200)),
            make("wide", onnx.TensorProto.DOUBLE, [1500], r.floats(1500)),
            make("last", onnx.TensorProto.INT64, [1], [-1]),
        ]
    )
    return model, [{"x": r.floats(3, 64), "c": np.array(c)} for c in (True, False)]


def forest():
    r = Random()
    trees = random_trees(r, "target", lambda _: {0: float(r.floats())}, count=3)
    model, fed = ml_model("TreeEnsembleRegressor", tree_rows(r, 20), n_targets=1, **trees)
    return model, [fed]


@pytest.mark.parametrize("make", [network_with_everything, forest])
def test_any_order_and_any_pieces(make, tmp_path):
    model, feeds = make()
    expected = [run_onnxruntime(model, fed) for fed in feeds]
    first_bytes = set()
    for seed in range(12):
        content = b"".join(scrambled(model, random.Random(seed)))
        assert onnx.load_from_string(content) == model
        first_bytes.add(content[0])
        path = tmp_path / f"{seed}.onnx"
        path.write_bytes(content)
        for network in [Network(content), Network(path)]:
            for fed, outputs in zip(feeds, expected, strict=True):
                for actual, wanted in zip(network.run(fed), outputs, strict=True):
                    np.testing.assert_allclose(actual, wanted, 1e-4, 1e-4)
    assert len(first_bytes) > 1


def test_a_declared_shape_in_pieces():
    model = parse("g (float[2, n, 4] x) => (float[2, n, 4] y) { y = Relu(x) }")
    for seed in range(30):
        (port,) = wrenlite.load(b"".join(scrambled(model, random.Random(seed)))).inputs
        assert (port.shape, port.dtype) == (
            wrenlite.load(model.SerializeToString()).inputs[0].shape,
            np.float32,
        )


def test_an_attribute_may_also_have_the_fields_of_other_types():
    """Some writers store every field, with its default."""
    model = parse("g (float[2, 3] x) => (y) { y = Transpose<perm = [1, 0]>(x) }")
    attribute = model.graph.node[0].attribute[0]
    attribute.i, attribute.f, attribute.s = 0, 0, b""
    x = Random().floats(2, 3)
    np.testing.assert_array_equal(Network(model.SerializeToString()).run({"x": x})[0], x.T)


def test_a_file_in_onnxruntimes_own_format_is_named(tmp_path):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "model.ort")
    options.log_severity_level = 4
    model = parse("g (float[2] x) => (float[2] y) { y = Relu(x) }")
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    with pytest.raises(LiteError, match=r"ONNX Runtime's own \.ort format.*open the \.onnx file"):
        Network(tmp_path / "model.ort")
