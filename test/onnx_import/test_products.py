"""Products and recurrent layers whose operands are arranged so as to spare a copy."""

import numpy as np
import pytest
from support.onnx_models import Random, check_model, check_node, parse, run_onnxruntime, single_node


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(70, 300), (300, 5), (1, 9), (9, 1)])
@pytest.mark.parametrize("bias", [None, (1,), "column"])
def test_a_transposed_matrix_times_a_vector(dtype, shape, bias):
    r = Random()
    a, v = r.floats(*shape, dtype=dtype), r.floats(shape[0], 1, dtype=dtype)
    added = [r.floats(*((shape[1], 1) if bias == "column" else bias), dtype=dtype)] if bias else []
    check_node("Gemm", [a, v, *added], transA=1, expected=[a.T @ v + sum(added)])


def test_transposed_matrices_times_strided_vectors_with_an_epilogue():
    model = parse("""m (float[3, 20, 40] a, float[3, 20, 2] b, float[3, 40, 1] c) => (float[] y) {
        t = Transpose<perm = [0, 2, 1]>(a)
        first, second = Split<axis = 2, num_outputs = 2>(b)
        p = MatMul(t, second)  s = Add(p, c)  y = Relu(s) }""")
    r = Random()
    a, b, c = r.floats(3, 20, 40), r.floats(3, 20, 2), r.floats(3, 40, 1)
    expected = np.maximum(a.transpose(0, 2, 1) @ b[..., 1:] + c, 0)
    check_model(model, {"a": a, "b": b, "c": c}, oracle=lambda *_: [expected])


def test_einsum_in_any_order_of_its_axes():
    random = np.random.default_rng(0)
    extents = {"a": 2, "b": 3, "c": 17, "d": 4, "e": 1, "f": 5}

    def some_of(labels, least):
        return "".join(random.permutation(list(labels))[: random.integers(least, 5)])

    for _ in range(150):
        terms = [some_of(extents, 1) for _ in range(random.integers(2, 4))]
        equation = f"{','.join(terms)}->{some_of(sorted(set(''.join(terms))), 0)}"
        # Small whole numbers, whose sums are exact in any order.
        inputs = [np.float32(random.integers(-3, 4, [extents[c] for c in t])) for t in terms]
        check_node("Einsum", inputs, equation=equation, expected=[np.einsum(equation, *inputs)])


def test_both_directions_of_an_lstm_with_the_batch_first():
    r = Random()
    x, hidden, cell = r.floats(4, 3, 6), r.floats(2, 3, 5), r.floats(2, 3, 5)
    rest = [r.floats(2, 20, 6), r.floats(2, 20, 5) / 4, r.floats(2, 40), np.int32([4, 1, 3])]
    options = {"direction": "bidirectional", "hidden_size": 5, "outputs": 3}
    # ONNX Runtime has only the other layout.
    y, *last = run_onnxruntime(*single_node("LSTM", [x, *rest, hidden, cell], **options))
    x, hidden, cell, *last = (array.swapaxes(0, 1) for array in (x, hidden, cell, *last))
    expected = [y.transpose(2, 0, 1, 3), *last]
    check_node("LSTM", [x, *rest, hidden, cell], layout=1, expected=expected, **options)
