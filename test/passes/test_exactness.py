"""Shortcuts change rounding only where the model cannot tell. Expected values are numpy's."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support.lite import Network
from support.onnx_folder import assert_matches
from support.onnx_models import Random, check_model, single_node, with_weights

f4 = np.float32
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def check(text, inputs, expected, rtol=0, atol=0, **arrays):
    model = with_weights(text, **arrays)
    check_model(model, inputs, oracle=lambda *_: expected, rtol=rtol, atol=atol)


def convolve(x, w, pad=1):
    padded = np.pad(x.astype("f8"), [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    windows = sliding_window_view(padded, w.shape[2:], (2, 3))
    return np.einsum("nchwij,ocij->nohw", windows, w.astype("f8")).astype(f4)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -3e38, 1e20, -9999])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_bad_pixel_spoils_only_its_windows(isa, bad, threads):
    r = Random()
    x, w, b = r.floats(2, 24, 19, 30), r.floats(40, 24, 3, 3) / 15, r.floats(40)
    # The others' scale must not hide it.
    x[:, 12:] *= 1e5
    w[:, 12:] /= 1e5
    for place in [(0, 0, 0, 0), (0, 5, 9, 14), (1, 11, 18, 29), (1, 3, 4, 7)]:
        x[place] = bad
    text = """g (float[2, 24, 19, 30] x) => (float[2, 40, 19, 30] y) {
        r = Conv(x, p)  c = Conv<pads = [1, 1, 1, 1]>(x, w, b)  y = Add(c, r) }"""
    p = w[:, :, :1, :1]
    (y,) = Network(with_weights(text, w=w, b=b, p=p).SerializeToString(), threads=threads).run(
        {"x": x}
    )
    assert_matches(y, convolve(x, w) + b[:, None, None] + convolve(x, p, 0), 1e-3, 1e-4)


def test_trained_filters_give_exact_zeros_for_windows_of_zeros(isa):
    r = Random()
    x = r.floats(1, 32, 27, 22) * (r.integers(0, 30, 27, 22) == 0)
    w = r.floats(32, 32, 3, 3)
    expected = convolve(x, w) == 0
    assert 0.5 < expected.mean() < 0.9
    text = """g (float[1, 32, 27, 22] x) => (bool[1, 32, 27, 22] y) {
        c = Conv<pads = [1, 1, 1, 1]>(x, w)  y = Equal(c, zero) }"""
    check(text, {"x": x}, [expected], w=w, zero=f4(0))


def test_sparse_filters_of_one_sign_stay_in_the_domain_of_sqrt(isa):
    r = Random()
    x = np.abs(r.floats(1, 32, 21, 21))
    x[:, :16] *= r.integers(0, 30, 21, 21) == 0
    w = np.abs(r.floats(32, 32, 3, 3))
    w[:16, 16:] = 0
    text = """g (float[1, 32, 21, 21] x) => (float[1, 32, 21, 21] y) {
        c = Conv<pads = [1, 1, 1, 1]>(x, w)  y = Sqrt(c) }"""
    check(text, {"x": x}, [np.sqrt(convolve(x, w))], rtol=1e-5, w=w)


def test_one_hand_made_filter_among_trained_ones_stays_exact(isa):
    r = Random()
    x, w = r.integers(0, 255, 1, 24, 20, 20).astype(f4), r.floats(24, 24, 3, 3)
    w[17] = 1
    text = """g (float[1, 24, 20, 20] x) => (int32[1, 20, 20] y) {
        c = Conv<pads = [1, 1, 1, 1]>(x, w)  s = Gather<axis = 1>(c, i)  y = Cast<to = 6>(s) }"""
    check(text, {"x": x}, [convolve(x, w)[:, 17].astype("i4")], w=w, i=np.int64(17))


BLUR = "c = Conv(x, w)  blurred = Div(c, n)"


@pytest.mark.parametrize(
    "reader",
    [
        "y = Identity(blurred)",
        "y = Floor(blurred)",
        # In a later stage, and in a loop.
        "i = NonZero(x)  s = Shape(i)  e = Min(s, one)  t = Expand(blurred, e)  y = Floor(t)",
        """y = Loop(one, "", blurred) <body = b (int64 i, bool c0, float h) => (bool go, float f) {
            go = Identity(c0)  f = Floor(h) }>""",
    ],
    ids=["caller", "floor", "stage", "loop"],
)
def test_a_box_blur_keeps_a_flat_image(isa, reader):
    x = np.arange(1, 256, dtype=f4).reshape(-1, 1, 1, 1) * np.ones((16, 9, 9), f4)
    text = f"g (float[255, 16, 9, 9] x) => (float y) {{ {BLUR}  {reader} }}"
    w = np.ones((16, 16, 3, 3), f4)
    check(text, {"x": x}, [x[..., :7, :7]], w=w, n=f4(144), one=np.int64([1]))


def test_a_quotient_is_exact_for_a_later_stage(isa):
    text = """g (float[3] x) => (float y) { c = Clip(x, zero, n)  q = Div(c, n)
        i = NonZero(x)  picked = Gather(q, i)  y = Floor(picked) }"""
    check(text, {"x": f4([47, 0, 90])}, [f4([[1, 1]])], zero=f4(0), n=f4(47))


@pytest.mark.parametrize("quantised", [False, True])
def test_the_average_of_equal_numbers_is_that_number(isa, quantised):
    x = np.arange(256, dtype="u1").reshape(1, -1, 1, 1) * np.ones((7, 7), "u1")
    to_float = "DequantizeLinear(x, one)" if quantised else "Cast<to = 1>(x)"
    for height, width in [(3, 3), (5, 5), (7, 7), (1, 7), (6, 7)]:
        text = f"""g (uint8[1, 256, 7, 7] x) => (uint8 y, float z) {{ f = {to_float}
            a = AveragePool<kernel_shape = [{height}, {width}]>(f)
            y = Cast<to = 2>(a)  z = Ceil(a) }}"""
        same = x[..., : 8 - height, : 8 - width]
        check(text, {"x": x}, [same, same.astype(f4)], one=f4(1))


def test_factors_after_an_integer_product_are_not_regrouped(isa):
    x, w = np.arange(256, dtype="u1").reshape(-1, 1), np.ones((1, 8), "i1")
    a, b = f4(1 / 41), f4(41)
    text = """g (uint8[256, 1] x) => (float y) { s = MatMulInteger(x, w)  f = Cast<to = 1>(s)
        p = Mul(f, a)  q = Mul(p, b)  y = Floor(q) }"""
    check(text, {"x": x}, [np.floor((x @ w).astype(f4) * a * b)], w=w, a=a, b=b)


def test_a_huge_factor_does_not_overflow_the_weights(isa):
    x, w = Random().floats(1, 8, 5, 5) * f4(1e-20), Random(1).floats(8, 8, 3, 3) * f4(1e5)
    text = "g (float[1, 8, 5, 5] x) => (float y) { c = Conv(x, w)  y = Mul(c, k) }"
    check(text, {"x": x}, [convolve(x, w, 0) * f4(1e36)], atol=1e17, w=w, k=f4(1e36))


@pytest.mark.parametrize("threads", [1, 2])
def test_element_wise_arithmetic_keeps_denormals(isa, threads):
    x = np.tile(f4([0, 1e-40, 1e-38, 1e-30, 2]), 20000)
    text = """g (float[N] x) => (float[N] q, float[N] l, float[N] p, bool[N] t) {
        s = Add(x, e)  q = Div(x, s)  m = Max(x, e)  l = Log(m)  p = Mul(x, h)  t = Less(z, x) }"""
    e, h = f4(1e-41), f4(1e-3)
    network = Network(with_weights(text, e=e, h=h, z=f4(0)).SerializeToString(), threads=threads)
    expected = [x / (x + e), np.log(np.maximum(x, e)), x * h, x > 0]
    for actual, wanted in zip(network.run({"x": x}), expected, strict=True):
        assert_matches(actual, wanted, 1e-6, 0)


@pytest.mark.parametrize("layer", ["Conv(x, w)", "MatMul(x, m)"])
@pytest.mark.parametrize("guard", ["Add(c, e)", "Max(c, e)", "Clip(c, e)"])
def test_a_guard_after_a_trained_layer_is_not_flushed(isa, layer, guard):
    r = Random()
    text = f"g (float[1, 8, 8, 8] x) => (float y) {{ c = {layer}  s = {guard}  y = Log(s) }}"
    e = np.full(8 if guard + layer == "Add(c, e)MatMul(x, m)" else (), 1e-42, f4)
    x = np.zeros((1, 8, 8, 8), f4)
    check(text, {"x": x}, [np.log(x + e)], rtol=1e-6, w=r.floats(8, 8, 1, 1), m=r.floats(8, 8), e=e)


@pytest.mark.parametrize(
    "quotient",
    [
        "y = Div(c, e)",
        "a = Abs(c)  y = Div(a, e)",
        "y = LayerNormalization<epsilon = 1.0>(c, ones)",
        "q = Mul(c, c)  v = ReduceMean(q, last)  s = Add(v, e)  d = Sqrt(s)  y = Div(c, d)",
    ],
)
def test_a_denormal_divisor_after_a_trained_layer_is_not_zero(isa, quotient):
    model = with_weights(
        f"g (float[3, 8] x) => (float y) {{ c = MatMul(x, m)  {quotient} }}",
        m=Random().floats(8, 8),
        e=f4(1e-38),
        ones=np.ones(8, f4),
        last=np.int64([-1]),
    )
    for attribute in model.graph.node[-1].attribute:
        attribute.f = 1e-38  # which the parser of ONNX's text cannot read
    x = np.zeros((3, 8), f4)
    check_model(model, {"x": x}, oracle=lambda *_: [x], atol=0)


def test_large_whole_weights_stay_exact(isa):
    r = Random()
    x, w = r.integers(0, 1, 1, 16, 20, 20).astype(f4), r.integers(-50000, 50000, 16, 16, 3, 3)
    text = "g (float[1, 16, 20, 20] x) => (float y) { y = Conv<pads = [1, 1, 1, 1]>(x, w) }"
    check(text, {"x": x}, [convolve(x, w)], w=w.astype(f4))


@pytest.mark.parametrize("function", ["Softmax(l)", "Softmax<axis = 0>(l)", "Exp(l)"])
def test_logs_of_tiny_probabilities_are_finite(isa, function):
    r = Random()
    m, wanted = r.floats(16, 16), -f4(r.integers(88, 98, 16, 16))
    np.fill_diagonal(wanted, 0)
    x = (wanted.astype("f8") @ np.linalg.inv(m.astype("f8"))).astype(f4)
    text = f"g (float[16, 16] x) => (float y) {{ l = MatMul(x, m)  p = {function}  y = Log(p) }}"
    check(text, {"x": x}, [wanted], atol=0.02, m=m)


def test_trained_layers_take_denormals_for_zero(isa):
    """That is what keeps them from the slowdown, on every thread."""
    x, m = np.full((256, 256), 1e-39, f4), Random().floats(256, 256) * f4(1e30)
    text = "g (float[256, 256] x) => (float y) { y = MatMul(x, m) }"
    (y,) = Network(with_weights(text, m=m).SerializeToString(), threads=2).run({"x": x})
    assert not y.any()


def test_a_hand_made_product_keeps_denormals_for_a_log(isa):
    p = np.full((3, 20), 1e-41, f4)
    text = "g (float[3, 20] p) => (float y) { s = MatMul(p, m)  y = Log(s) }"
    m = np.ones((20, 4), f4)
    check(text, {"p": p}, [np.log(p @ m)], rtol=1e-6, m=m)


@pytest.mark.parametrize("between", ["Identity(a)", "Transpose(a)", "Neg(n)", "Max(a, x0)"])
def test_all_readers_of_a_float16_value_see_the_same(isa, between):
    x, c = np.arange(0, 2000, 10, dtype="f2"), np.float16(0.1)
    text = f"""g (float16[200] x) => (float16 y) {{ a = Mul(x, c)  n = Neg(a)  b = {between}
        f = Floor(b)  y = Sub(a, f) }}"""
    check(text, {"x": x}, [x * c - np.floor(x * c)], c=c, x0=np.float16(0))


def test_a_float16_difference_stays_in_the_domain_of_sqrt(isa):
    text = "g (float16[2] x) => (float16 y) { a = Mul(x, c)  d = Sub(a, one)  y = Sqrt(d) }"
    x = np.float16([10, 50])
    check(text, {"x": x}, [np.float16([0, 2])], c=np.float16(0.1), one=np.float16(1))


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("zero_points", ["none", "float"])
@pytest.mark.parametrize("outlier", [1e9, np.inf])
def test_an_outlier_does_not_cancel_in_a_weight_only_product(isa, bits, zero_points, outlier):
    r, middle = Random(), 2 ** (bits - 1)
    codes = r.integers(0, 2**bits - 1, 70, 192, dtype="u1")
    codes[::2, 77] = middle
    x, scales = r.floats(2, 192), np.abs(r.floats(70, 3)) / middle
    x[0, 77] = outlier
    weights = (codes.astype("f8") - middle) * scales.repeat(64, 1)
    packed = codes if bits == 8 else codes[:, ::2] | codes[:, 1::2] << 4
    inputs = [x, packed.reshape(70, 3, -1), scales]
    inputs += [np.full((70, 3), middle, f4)] * (zero_points == "float")
    model, fed = single_node("ms.MatMulNBits", inputs, bits=bits, block_size=64, K=192, N=70)
    expected = (x[:, None] * weights).sum(-1).astype(f4)
    check_model(model, fed, oracle=lambda *_: [expected], atol=1e-4)


ATAN2 = """d = Div(im, re)  t = Atan(d)  up = Greater(im, zero)  left = Less(re, zero)
    plus = Add(t, pi)  minus = Sub(t, pi)  half = Where(up, plus, minus)
    y = Where(left, half, t)"""


@pytest.mark.parametrize("length", [15, 16, 20, 400])
def test_the_phase_of_a_spectrum_is_pi_for_a_negative_mean(isa, length):
    x = Random().floats(1, 3000)
    frames = sliding_window_view(x[0].astype("f8"), length)[::7]
    text = f"""g (float[1, 3000] x) => (float y) {{ s = STFT(x, step, "", length)
        p = Transpose<perm = [3, 0, 2, 1]>(s)  re = Gather(p, i0)  im = Gather(p, i1)  {ATAN2} }}"""
    integers = {"step": 7, "length": length, "i0": 0, "i1": 1}
    spectrum = np.fft.rfft(frames)
    # Adding 0 turns an imaginary part of -0 into 0.
    expected = np.arctan2(spectrum.imag + 0, spectrum.real).T[None].astype(f4)
    if length % 2 == 0:
        expected[0, -1] *= -1  # as the formula has it
    assert (expected[0, 0] == f4(np.pi)).any()
    check(text, {"x": x}, [expected], atol=1e-5, zero=f4(0), pi=f4(np.pi), **integers)


@pytest.mark.parametrize("level", [0, 0.05, np.nan])
def test_an_empty_bin_has_a_phase_of_zero(level):
    text = f"""g (float[1, 30] x) => (float y) {{ s = STFT(x, step, "", length)
        p = Gather<axis = 2>(s, bins)  re = Gather<axis = 3>(p, i0)  im = Gather<axis = 3>(p, i1)
        {ATAN2} }}"""
    integers = {"step": 5, "length": 20, "bins": [0, 10], "i0": 0, "i1": 1}
    # A constant's first bin is real, and its middle one is empty.
    expected = np.full((1, 3, 2), level * 0, f4)
    x = np.full((1, 30), level, f4)
    check(text, {"x": x}, [expected], zero=f4(0), pi=f4(np.pi), **integers)


def test_the_same_formula_on_other_data_runs_as_written():
    text = f"g (float[1] re, float[1] im) => (float[1] y) {{ {ATAN2} }}"
    check(text, {"re": f4([-1]), "im": f4([0])}, [f4([-np.pi])], zero=f4(0), pi=f4(np.pi))


def test_a_residual_comes_after_the_bias_that_cancels_a_product(isa):
    text = """g (float[3, 4] a, float[4, 20] b, float[3, 20] r) => (bool[3, 20] y) {
        p = MatMul(a, b)  q = Add(p, bias)  s = Add(q, r)  y = Greater(s, zero) }"""
    inputs = {"a": np.ones((3, 4), f4), "b": np.ones((4, 20), f4), "r": np.full((3, 20), 1e-10, f4)}
    check(text, inputs, [np.ones((3, 20), bool)], bias=np.full(20, -4, f4), zero=f4(0))
