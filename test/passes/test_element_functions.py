"""Element-wise functions join chains and epilogues, and keep their results."""

import numpy as np
import pytest
from support.onnx_models import Random, check_model, with_weights
from support.steps import operators_run


def check_steps(text, x, steps, **weights):
    model = with_weights(text, **weights)
    exactly = {} if x.dtype == np.float32 else {"rtol": 0, "atol": 0}
    check_model(model, {"x": x}, **exactly)
    found = operators_run(model.SerializeToString(), {"x": x})
    assert [step for step in found if step != "Copy"] == steps


@pytest.mark.parametrize("mish", ["y = Mish(c)", "s = Softplus(c)  t = Tanh(s)  y = Mul(t, c)"])
def test_mish_is_an_epilogue(isa, mish):
    r = Random()
    text = f"g (float[1,8,5,5] x) => (float[1,20,5,5] y) {{ c = Conv(x, w)  {mish} }}"
    check_steps(text, r.floats(1, 8, 5, 5) * 4, ["Conv"], w=r.floats(20, 8, 1, 1))


def test_sines_powers_and_remainders_make_one_pass(isa):
    r = Random()
    text = """g (float[2,8,50] x) => (float[2,8,50] y) <float three = {3}> {
        p = Mul(x, a)  s = Sin(p)  c = Pow(s, three)  m = Mod <fmod = 1> (c, a)  y = Add(x, m) }"""
    check_steps(text, r.floats(2, 8, 50) * 9, ["ElementwiseChain"], a=r.floats(8, 1) ** 2 + 2)


@pytest.mark.parametrize(("high", "steps"), [(0.5, ["Unary"]), (0.1, ["Unary", "Binary"])])
def test_a_float64_clip_keeps_bounds_that_float32_cannot_hold(isa, high, steps):
    text = "g (double[99] x) => (double[99] y) { y = Clip(x, low, high) }"
    check_steps(text, Random().floats(99, dtype=np.float64), steps, low=-0.25, high=high)


@pytest.mark.parametrize(
    ("nodes", "steps"),
    [
        ("y = Abs(x)", ["Unary"]),
        ("a = Abs(x)  y = Min(a, k)", ["Unary", "Binary"]),
        ("a = Abs(x)  b = Min(a, k)  y = Mul(b, k)", ["Lookup"]),
        ("y = Div(x, k)", ["Lookup"]),
    ],
)
def test_bytes_go_through_a_table_only_where_it_is_faster(isa, nodes, steps):
    text = f"g (int8[255] x) => (int8[255] y) {{ {nodes} }}"
    check_steps(text, np.arange(-127, 128, dtype=np.int8), steps, k=np.int8(7))
