"""Damaged files either run or give an error. A crash or a hang here takes the test run with it."""

import copy

import numpy as np
import onnx
import pytest
from support.lite import LiteError, Network
from support.node_tests import node_tests, with_constant_inputs
from support.onnx_models import Random

SEEDS = [
    "attention_4d_gqa_with_past_and_present",
    "col2im_pads",
    "convinteger_with_padding",
    "convtranspose_pads",
    "deform_conv_with_mask_bias",
    "dft_axis",
    "einsum_batch_diagonal",
    "gathernd_example_int32_batch_dim1",
    "gridsample_bicubic",
    "layer_normalization_2d_axis0_expanded",
    "lstm_with_peepholes",
    "maxpool_with_argmax_2d_precomputed_pads",
    "nonmaxsuppression_two_batches",
    "reflect_pad",
    "resize_upsample_sizes_cubic",
    "roialign_aligned_true",
    "scan9_sum",
    "scatternd_add",
    "unique_sorted_with_axis_3d",
    "if",
]


def load_seed(name):
    """The model, with its small inputs inside so that they are damaged too; the other inputs."""
    ((original, inputs),) = (test[1:3] for test in node_tests() if test[0] == f"test_{name}")
    model, inputs = copy.deepcopy(original), dict(inputs)
    for key in [key for key in list(inputs)[1:] if inputs[key].size <= 16]:
        # As varints: one changed byte of a raw int64 makes a valid model that needs gigabytes.
        array = inputs.pop(key)
        data_type = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        model.graph.initializer.append(onnx.helper.make_tensor(key, data_type, array.shape, array))
    return model.SerializeToString(), inputs


@pytest.mark.parametrize("name", ["lstm_with_peepholes", "scan9_sum"])
def test_every_truncation_is_refused(name):
    content, _ = load_seed(name)
    for length in range(2, len(content)):
        with pytest.raises(LiteError, match="truncated"):
            Network(content[:length])


@pytest.mark.parametrize("name", SEEDS)
def test_changed_bytes(name):
    content, inputs = load_seed(name)
    r = Random()
    refusals = 0
    for _ in range(150):
        damaged = bytearray(content)
        for place in r.list(0, len(content) - 1, r.between(1, 2)):
            damaged[place] = r.choice(0, 1, 2, 0x7F, 0xFF, damaged[place] ^ 1, r.between(0, 255))
        try:
            Network(bytes(damaged)).run(inputs)
        except LiteError:
            refusals += 1
    assert 0 < refusals < 150


# Either tiny, or past every limit: anything between could ask for gigabytes in earnest.
INTEGERS = [0, 1, -1, 2, -2, 9, 2**62, 2**63 - 1, -(2**63)]
FLOATS = [0, -1, 0.5, 1e30, np.inf, -np.inf, np.nan]


def change_an_attribute(r, model):
    node = model.graph.node[0]
    known = onnx.defs.get_schema(
        node.op_type, model.opset_import[0].version, node.domain
    ).attributes
    if known:
        name = r.choice(*sorted(known))
        given = next((attribute for attribute in node.attribute if attribute.name == name), None)
        attribute = given or node.attribute.add(name=name, type=int(known[name].type))
        attribute.i, attribute.f = r.choice(*INTEGERS), r.choice(*FLOATS)
        attribute.ints[r.between(0, 3) :] = [r.choice(*INTEGERS) for _ in range(r.between(0, 2))]


def with_odd_shape_or_element(r, array):
    shape = list(array.shape)
    if r.between(0, 1):
        axis = r.between(0, len(shape))
        shape[axis : axis + 1] = r.list(0, 3, r.choice(0, 1, 1, 2))
        return np.resize(array, shape)
    odd = np.array(array)
    values = INTEGERS if odd.dtype.kind in "iu" else FLOATS
    odd.reshape(-1)[-1:] = np.array(r.choice(*values)).astype(odd.dtype)
    return odd


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_odd_attributes_shapes_and_elements_for_every_operator():
    by_operator = {}
    for _, model, inputs, _ in node_tests():
        # A loop may be told to go on for ever.
        if len(model.graph.node) == 1 and inputs and model.graph.node[0].op_type != "Loop":
            by_operator.setdefault(model.graph.node[0].op_type, []).append((model, inputs))
    r = Random()
    outcomes = []
    for tests in list(by_operator.values()) * 30:
        model, inputs = copy.deepcopy(r.choice(*tests))
        if r.between(0, 1):
            change_an_attribute(r, model)
        else:
            name = r.choice(*inputs)
            inputs[name] = with_odd_shape_or_element(r, inputs[name])
        if r.between(0, 1):
            model, inputs = with_constant_inputs(model, inputs)
        try:
            Network(model.SerializeToString()).run(inputs)
            outcomes.append("ran")
        except LiteError:
            outcomes.append("refused")
    assert min(outcomes.count("ran"), outcomes.count("refused")) > 1000
