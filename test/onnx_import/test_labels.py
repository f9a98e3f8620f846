"""Strings and ZipMap's results, which the engine holds as numbers with labels."""

import ctypes

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper
from onnx.numpy_helper import from_array
from support.abi import LIBRARY
from support.lite import LiteError, Network
from support.ml_models import assert_same_outputs, check_ml_model, ml_graph, ml_node, session
from support.node_tests import FOLDER
from support.onnx_folder import read_tensors
from support.onnx_models import Random

import wrenlite

TEXTS = np.array([["red", "s"], ["", "m"], ["mauve", "xl"]], object)


def maps(name, key_type):
    values = helper.make_tensor_type_proto(TensorProto.FLOAT, None)
    return helper.make_value_info(
        name, helper.make_sequence_type_proto(helper.make_map_type_proto(key_type, values))
    )


def pipeline(classes):
    """As from skl2onnx: a column of strings, an imputer, an encoder, a classifier, a ZipMap."""
    r = Random()
    are_texts = isinstance(classes[0], str)
    kind = TensorProto.STRING if are_texts else TensorProto.INT64
    nodes = [
        ml_node("ArrayFeatureExtractor", ["x", "first"], ["column"]),
        helper.make_node("Constant", [], ["blank"], value_string=""),
        helper.make_node("Equal", ["column", "blank"], ["is_blank"]),
        helper.make_node("Where", ["is_blank", "usual", "column"], ["filled"]),
        ml_node("OneHotEncoder", ["filled"], ["hot"], cats_strings=["blue", "red"]),
        helper.make_node("Flatten", ["hot"], ["features"]),
        ml_node(
            "LinearClassifier",
            ["features"],
            ["best", "scores"],
            coefficients=r.floats(6).tolist(),
            intercepts=r.floats(3).tolist(),
            **{"classlabels_strings" if are_texts else "classlabels_ints": classes},
        ),
        helper.make_node("Cast", ["best"], ["label"], to=kind),
        ml_node(
            "ZipMap",
            ["scores"],
            ["probability"],
            **{"classlabels_strings" if are_texts else "classlabels_int64s": classes},
        ),
    ]
    constants = [
        from_array(np.array([0]), "first"),
        from_array(np.array(["blue"], object), "usual"),
    ]
    outputs = [helper.make_tensor_value_info("label", kind, [None]), maps("probability", kind)]
    return ml_graph(nodes, {"x": TEXTS}, outputs, constants)


@pytest.mark.parametrize("classes", [["red", "ñ", ""], [9, -4, 2**40]])
def test_a_pipeline_keeps_its_labels_in_a_wren_file(classes, tmp_path):
    model = pipeline(classes)
    check_ml_model(model, {"x": TEXTS}, {"x": TEXTS[:1]})
    wrenlite.load(model.SerializeToString()).save(tmp_path / "model.wren")
    assert_same_outputs(
        session(wrenlite, str(tmp_path / "model.wren")).run(None, {"x": TEXTS}),
        session(onnxruntime, model).run(None, {"x": TEXTS}),
    )


def test_onnxs_own_tests_of_label_encoder():
    folders = list(FOLDER.glob("test_ai_onnx_ml_label_encoder*"))
    assert folders
    for folder in folders:
        (x,), (y,) = (
            read_tensors(folder / "test_data_set_0", side) for side in ("input", "output")
        )
        assert_same_outputs(session(wrenlite, str(folder / "model.onnx")).run(None, {"X": x}), [y])


class Label(ctypes.Structure):
    _fields_ = [("text", ctypes.c_void_p), ("size", ctypes.c_size_t), ("number", ctypes.c_int64)]


def labels_of(network, side, index):
    function = getattr(ctypes.CDLL(str(LIBRARY)), f"wrenlite_get_{side}_labels")
    use, count = ctypes.c_int(-1), ctypes.c_size_t()
    port = network.handle, ctypes.c_size_t(index)
    if function(*port, ctypes.byref(use), ctypes.byref(count), None) != 0:
        return None
    labels = (Label * count.value)()
    assert function(*port, None, None, labels) == 0
    return use.value, [
        ctypes.string_at(x.text, x.size).decode() if x.text else x.number for x in labels
    ]


def test_the_c_api_gives_numbers_and_their_labels():
    model = pipeline(["x", "y", "z"])
    network = Network(model.SerializeToString())
    (use, texts), (_, output_texts) = (
        labels_of(network, "input", 0),
        labels_of(network, "output", 0),
    )
    assert use == 1
    assert labels_of(network, "output", 1) == (2, ["x", "y", "z"])
    assert labels_of(network, "output", 2) is None
    positions = np.array([[texts.index(x) if x in texts else -1 for x in row] for row in TEXTS])
    label, scores = network.run({"x": positions})
    expected = session(onnxruntime, model).run(None, {"x": TEXTS})
    assert [output_texts[i] for i in label] == expected[0].tolist()
    np.testing.assert_allclose(scores, [list(row.values()) for row in expected[1]], atol=1e-6)

    network = Network(pipeline([9, -4, 2]).SerializeToString())
    assert [labels_of(network, "output", i) for i in (0, 1)] == [(0, []), (2, [9, -4, 2])]


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (helper.make_node("Cast", ["x"], ["y"], to=TensorProto.FLOAT), "input 0 holds strings"),
        (helper.make_node("Equal", ["x", "x"], ["y"]), "comparing the strings of two inputs"),
        (helper.make_node("Transpose", ["x"], ["y"]), "output 'y' has strings from an input"),
        (helper.make_node("Cast", ["n"], ["y"], to=TensorProto.STRING), "the type string"),
        (helper.make_node("Relu", ["zipped"], ["y"]), "input 0 holds maps"),
    ],
)
def test_what_positions_cannot_stand_for_is_refused(node, message):
    zipped = ml_node("ZipMap", ["n"], ["zipped"], classlabels_int64s=[0])
    model = ml_graph([zipped, node], {"x": TEXTS, "n": np.zeros(1, "f4")}, ["y"])
    with pytest.raises(LiteError, match=message):
        Network(model.SerializeToString())
