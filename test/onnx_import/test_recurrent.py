"""The rarer forms of recurrent layers, against ONNX Runtime."""

import numpy as np
import pytest
from support.onnx_models import Random, check_node, run_onnxruntime, single_node

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


@pytest.mark.parametrize("op_type", GATES)
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("Affine", {"activation_alpha": [0.4], "activation_beta": [0.1]}),
        ("Elu", {"activation_alpha": [0.7]}),
        ("HardSigmoid", {"activation_alpha": [0.3], "activation_beta": [0.4]}),
        ("LeakyRelu", {"activation_alpha": [0.2]}),
        ("Relu", {}),
        ("ScaledTanh", {"activation_alpha": [1.7], "activation_beta": [0.6]}),
        ("Sigmoid", {}),
        ("Softplus", {}),
        ("Softsign", {}),
        ("ThresholdedRelu", {"activation_alpha": [0.3]}),
    ],
)
def test_each_activation_in_any_case_of_letters(op_type, name, parameters):
    r = Random()
    width = GATES[op_type] * 19
    inputs = [r.floats(4, 2, 3), r.floats(1, width, 3) / 2, r.floats(1, width, 19) / 8]
    names = {"RNN": [name], "GRU": ["Sigmoid", name], "LSTM": ["Sigmoid", name, "Tanh"]}[op_type]
    options = {"hidden_size": 19, "outputs": 2, **parameters}
    expected = run_onnxruntime(*single_node(op_type, inputs, activations=names, **options))
    for spell in [str, str.lower, str.upper]:
        spelled = [spell(name) for name in names]
        check_node(op_type, inputs, activations=spelled, expected=expected, **options)


def quantized_lstm(r, steps, batch):
    """Inputs and attributes. Signed weights stay where ONNX Runtime's products cannot saturate."""
    direction = r.choice("forward", "reverse", "bidirectional")
    count, size, hidden = 1 + (direction == "bidirectional"), r.between(1, 20), r.between(1, 40)
    dtype, low, high = r.choice((np.int8, -64, 64), (np.uint8, 0, 255))
    shape = r.choice((count,), (count, 4 * hidden))

    def maybe(array):
        return r.choice(array, array, None)

    def encoding():
        zero_point = 0 if dtype == np.int8 else r.between(100, 150)
        return [(np.abs(r.floats(*shape)) + 1) / 1000, np.full(shape, zero_point, dtype)]

    inputs = [
        r.floats(steps, batch, size),
        r.integers(low, high, count, size, 4 * hidden, dtype=dtype),
        r.integers(low, high, count, hidden, 4 * hidden, dtype=dtype),
        maybe(r.floats(count, 8 * hidden)),
        None,
        maybe(r.floats(count, batch, hidden)),
        maybe(r.floats(count, batch, hidden)),
        maybe(r.floats(count, 3 * hidden)),
        *encoding(),
        *encoding(),
    ]
    return inputs, {"direction": direction, "hidden_size": hidden, "outputs": 3}


def test_a_step_of_a_quantized_lstm_rounds_as_onnxruntime_does(isa):
    for seed in range(12):
        inputs, options = quantized_lstm(Random(seed), 1, 1 + seed % 4)
        check_node("ms.DynamicQuantizeLSTM", inputs, **options)


@pytest.mark.parametrize("seed", range(12))
def test_quantized_lstm(seed):
    r = Random(seed)
    inputs, options = quantized_lstm(r, 9, 1 + seed % 3)
    # A rounding error can move a state to the next of its 256 values.
    tolerance = 2e-3
    if seed % 4 == 0:
        # ONNX Runtime then takes each range over other steps, which can move every state.
        inputs[4], tolerance = r.integers(1, 9, 1 + seed % 3, dtype=np.int32), 2e-2
    check_node("ms.DynamicQuantizeLSTM", inputs, atol=tolerance, **options)
