"""Conformance to the node tests that ship with the onnx package."""

import re

import numpy as np
import onnx
import pytest
from support.lite import LiteError, Network
from support.node_tests import (
    FOLDER,
    fits_the_c_api,
    has_sequences,
    node_tests,
    with_computed_inputs,
    with_constant_inputs,
)
from support.onnx_folder import assert_matches
from support.onnx_models import run_onnxruntime

RTOL, ATOL = 1e-3, 1e-7  # ONNX's own

# Each test that is refused, and what the message must say.
REFUSALS = {
    "test_(adagrad|adam|momentum|nesterov).*": "not supported: ai.onnx.preview.training",
    "test_image_decoder.*": "not supported: ImageDecoder",
    "test_tfidfvectorizer.*": "not supported: TfIdfVectorizer",
    "test_attention.*qk_matmul_softcap": "both softcap and a mask is not supported",
}


WITHOUT_FLOAT64 = {
    "Conv",
    "ConvTranspose",
    "DeformConv",
    "GRU",
    "GridSample",
    "LSTM",
    "RNN",
    "RoiAlign",
}


def exact_inverse_dft(_, inputs):
    signal = np.fft.ifft(inputs["x"].astype("f8") @ [1, 1j], axis=1)
    return [np.stack([signal.real, signal.imag], -1).astype("f4")]


def saturated_product(_, inputs):
    def real(name):
        return (inputs[name].astype("f8") - inputs[f"{name}_zero_point"]) * inputs[f"{name}_scale"]

    steps = np.rint(real("a") @ real("b") / inputs["y_scale"]) + inputs["y_zero_point"]
    return [steps.clip(-128, 127).astype("i1")]


# Tests whose stored outputs are at fault or disputed, and where the right ones come from.
ERRATA = {
    # They hold float32 rounding noise, above the tolerance, where the result is 0.
    "test_dft_inverse(_opset19)?": exact_inverse_dft,
    # They wrap around where the specification, and ONNX Runtime, saturate.
    "test_qlinearmatmul_.D_int8_float(16|32)": saturated_product,
    # PyTorch exports these with ONNX Runtime's meaning, which is another (docs/onnx.md).
    "test_maxunpool_export_with_output_shape": run_onnxruntime,
    "test_resize_downsample_scales_.*_align_corners": run_onnxruntime,
}


def look_up(table, name):
    return next((entry for pattern, entry in table.items() if re.fullmatch(pattern, name)), None)


def check(name, model, inputs, expected, optimize):
    if refusal := look_up(REFUSALS, name):
        with pytest.raises(LiteError, match=refusal):
            Network(model.SerializeToString()).run(inputs)
        return
    outputs = Network(model.SerializeToString(), optimize=optimize).run(inputs)
    for actual, wanted in zip(outputs, expected, strict=True):
        assert_matches(actual, wanted, RTOL, ATOL)


@pytest.mark.parametrize("variant", ["optimised", "plain", "constant inputs"])
def test_each_passes_or_is_refused_by_name(backend, variant):
    failures = []
    for name, model, inputs, expected in node_tests():
        if correction := look_up(ERRATA, name):
            expected = correction(model, inputs)
        if variant == "constant inputs":
            model, inputs = with_constant_inputs(model, inputs)
        try:
            check(name, model, inputs, expected, optimize=variant != "plain")
        except (AssertionError, LiteError, pytest.fail.Exception) as error:
            failures.append(f"{name}: {error}")
    assert not failures, "\n".join(failures)


def test_each_passes_when_a_run_must_compute_its_inputs_first():
    for name, model, inputs, expected in node_tests():
        if not look_up(REFUSALS | ERRATA, name):
            check(name, *with_computed_inputs(model, inputs), expected, optimize=True)


def test_at_least_97_percent_match_their_stored_outputs():
    names = [name for name, *_ in node_tests()]
    matching = [name for name in names if not look_up(REFUSALS | ERRATA, name)]
    assert len(names) > 1400
    assert len(matching) >= 0.97 * len(names)


def test_onnxruntime_also_saturates():
    (test,) = (test for test in node_tests() if test[0] == "test_qlinearmatmul_3D_int8_float32")
    _, model, inputs, _ = test
    # Smaller weights keep its sums exact on every processor.
    inputs = inputs | {"b": inputs["b"] // 2}
    (expected,) = saturated_product(model, inputs)
    assert expected.min() == -128 or expected.max() == 127
    assert_matches(run_onnxruntime(model, inputs)[0], expected, 0, 0)


def test_those_that_do_not_fit_the_c_api_are_refused():
    for path in FOLDER.glob("*/model.onnx"):
        model = onnx.load(path)
        # test/onnx_import/test_labels.py runs those of LabelEncoder, whose strings are labels.
        if (
            not fits_the_c_api(model)
            and not has_sequences(model)
            and "label_encoder" not in str(path)
        ):
            with pytest.raises(LiteError, match=r"supported|must give a sequence"):
                Network(path)


def retyped(model, inputs, dtype):
    """The model and inputs with `dtype` for float32, or None if the specification forbids that."""
    number = onnx.helper.np_dtype_to_tensor_dtype(dtype)
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    node = copy.graph.node[0]
    formals = onnx.defs.get_schema(node.op_type, copy.opset_import[0].version, node.domain).inputs
    changed = {}
    for port in (port for port in copy.graph.input if port.name in node.input):
        formal = formals[min(list(node.input).index(port.name), len(formals) - 1)]
        allowed = f"tensor({onnx.TensorProto.DataType.Name(number).lower()})" in formal.types
        if allowed and inputs[port.name].dtype == np.float32:
            port.type.tensor_type.elem_type = number
            changed[port.name] = inputs[port.name].astype(dtype)
    return (copy, changed) if changed else None


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [("float16", 4e-3), ("bfloat16", 3e-2), ("float64", 1e-5)]
)
@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
@pytest.mark.parametrize("computed", [False, True], ids=["given", "computed"])
def test_other_float_types_agree_with_float32(dtype, tolerance, computed):
    failures, refused = [], set()
    for name, model, inputs, _ in node_tests():
        op_type = model.graph.node[0].op_type
        if (
            len(model.graph.node) > 1
            or look_up(REFUSALS, name)
            or op_type in {"BitCast", "Loop", "Scan"}
        ):
            continue
        if not (variant := retyped(model, inputs, np.dtype(dtype))):
            continue
        rounded = {key: array.astype("f4") for key, array in variant[1].items()}
        expected = Network(model.SerializeToString()).run(inputs | rounded)
        narrow, fed = variant[0], inputs | variant[1]
        if computed:
            narrow, fed = with_computed_inputs(narrow, fed)
        try:
            outputs = Network(narrow.SerializeToString(), optimize=not computed).run(fed)
            for actual, wanted in zip(outputs, expected, strict=True):
                size = np.abs(wanted[np.isfinite(wanted)].astype("f8")).max(initial=1)
                assert_matches(actual, wanted.astype(actual.dtype), tolerance, tolerance * size)
        except LiteError as error:
            refused.add(op_type)
            assert "must be float32, not float64" in str(error), name
        except AssertionError as error:
            failures.append(f"{name}: {error}")
    assert not failures, "\n".join(failures)
    assert refused == (WITHOUT_FLOAT64 if dtype == "float64" else set())
