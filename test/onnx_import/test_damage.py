"""Damaged files either run or give an error. A crash or a hang here takes the test run with it."""

from pathlib import Path

import onnx
import pytest

from support.lite import LiteError, Network
from support.onnx_folder import read_tensors
from support.onnx_models import Random

FOLDER = Path(onnx.__file__).parent / "backend/test/data/node"
SEEDS = [
    "attention_4d_gqa_with_past_and_present", "col2im_pads", "convinteger_with_padding", "convtranspose_pads",
    "deform_conv_with_mask_bias", "dft_axis", "einsum_batch_diagonal", "gathernd_example_int32_batch_dim1",
    "gridsample_bicubic", "layer_normalization_2d_axis0_expanded", "lstm_with_peepholes", "maxpool_with_argmax_2d_precomputed_pads",
    "nonmaxsuppression_two_batches", "reflect_pad", "resize_upsample_sizes_cubic", "roialign_aligned_true", "scan9_sum",
    "scatternd_add", "unique_sorted_with_axis_3d", "if",
]


def load_seed(name):
    """The model, with its small inputs inside so that they are damaged too; the other inputs."""
    model = onnx.load(FOLDER / f"test_{name}/model.onnx")
    arrays = read_tensors(FOLDER / f"test_{name}/test_data_set_0", "input")
    inputs = {port.name: array for port, array in zip(model.graph.input, arrays, strict=True)}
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
