"""Models of 16-bit floats compute in float32, and round where the model can tell."""

import ml_dtypes
import numpy as np
import pytest
from support.lite import LiteError, Network
from support.mge_dumps import Dump
from support.onnx_models import Random, check_model, run_onnxruntime, run_ours, with_weights
from support.steps import operators_run

CONVOLUTIONS = """g ({0}[1, 8, 9, 9] x) => ({0}[1, 8, 1, 1] y) {{
    c = Conv<pads = [1, 1, 1, 1]>(x, w)  n = BatchNormalization(c, v, v, v, v)  r = Relu(n)
    d = Conv<pads = [1, 1, 1, 1]>(r, w, v)  s = Add(d, r)
    shifted = Add(s, three)  gate = Clip(shifted, zero, six)  gated = Mul(s, gate)
    swish = Mul(gated, sixth)  y = GlobalAveragePool(swish) }}"""

TRANSFORMER = """g ({0}[1, 6, 8] x) => ({0}[1, 6, 8] y) {{
    wide = Cast<to = 1>(x)  squares = Mul(wide, wide)  mean = ReduceMean(squares, last)
    root = Sqrt(mean)  unit = Div(wide, root)  narrow = CastLike(unit, x)  n = Mul(narrow, v)
    q = MatMul(n, m)  k = MatMul(n, m)  u = MatMul(n, m)  t = Transpose<perm = [0, 2, 1]>(k)
    scores = MatMul(q, t)  scores32 = Cast<to = 1>(scores)  shares32 = Softmax(scores32)
    shares = CastLike(shares32, x)  mixed = MatMul(shares, u)
    p = MatMul(mixed, m)  h = Add(p, v)
    a = Div(h, root2)  e = Erf(a)  e1 = Add(e, one)  g = Mul(h, e1)  gelu = Mul(g, half)
    y = LayerNormalization(gelu, v, v) }}"""


def variant(text, name, dtype, stored):
    """The model in `dtype`, with weights that `stored` holds exactly."""
    random = Random()
    weights = {"w": random.floats(8, 8, 3, 3) / 8, "m": random.floats(8, 8) / 3}
    weights["v"] = np.abs(random.floats(8)) + 0.5
    numbers = {"zero": 0, "half": 0.5, "one": 1, "three": 3, "six": 6}
    numbers |= {"sixth": 1 / 6, "root2": 2**0.5}
    arrays = {key: array.astype(stored).astype(dtype) for key, array in weights.items()}
    arrays |= {key: np.asarray(number).astype(dtype) for key, number in numbers.items()}
    return with_weights(text.format(name), last=np.int64([-1]), **arrays)


@pytest.mark.parametrize(
    ("text", "shape"), [(CONVOLUTIONS, [1, 8, 9, 9]), (TRANSFORMER, [1, 6, 8])], ids=["cnn", "llm"]
)
@pytest.mark.parametrize(("name", "dtype"), [("float16", "f2"), ("bfloat16", ml_dtypes.bfloat16)])
def test_the_plan_is_that_of_float32_between_two_casts(text, shape, name, dtype):
    narrow, wide = variant(text, name, dtype, dtype), variant(text, "float", "f4", dtype)
    x = Random(1).floats(*shape).astype(dtype)
    (expected,) = run_onnxruntime(wide, {"x": x.astype("f4")})
    (actual,) = run_ours(narrow, {"x": x})
    assert actual.dtype == x.dtype
    np.testing.assert_allclose(
        actual.astype("f4"), expected, float(ml_dtypes.finfo(dtype).eps), 1e-5
    )

    steps = operators_run(narrow.SerializeToString(), {"x": x})
    assert steps.count("Cast") == 2
    wanted = operators_run(wide.SerializeToString(), {"x": x.astype("f4")})
    assert [step for step in steps if step != "Cast"] == wanted


@pytest.mark.parametrize("option", ["io16xc32", "ioc16"])
def test_megengine_dumps_have_no_casts_between_layers(option):
    dump = Dump(f"cnn_{option}-v1-0")
    steps = operators_run(dump.model, dump.runs[0][0])
    layers = [i for i, step in enumerate(steps) if "Conv" in step or step == "MatMul"]
    assert len(layers) > 2
    assert "Cast" not in steps[layers[0] : layers[-1]]


def check_exactly(text, inputs, expected, **arrays):
    model = with_weights(text, **arrays)
    check_model(model, inputs, oracle=lambda *_: expected, rtol=0, atol=0)


@pytest.mark.filterwarnings("ignore:(overflow|invalid value) encountered in cast")
def test_casts_round_every_value_as_numpy_does(isa):
    halves = np.arange(1 << 16, dtype="u2").view("f2")[3:]
    exact = halves.astype("f4")
    check_exactly(
        "g (float16[N] x) => (float[N] y) { y = Cast<to = 1>(x) }", {"x": halves}, [exact]
    )
    ordered = np.sort(exact[np.isfinite(exact)])
    ties = (ordered[1:] + ordered[:-1]) / 2
    x = np.concatenate([exact, ties, np.nextafter(ties, 0), np.float32([65519, 65520, -1e30])])
    text = "g (float[N] x) => (float[N] y) { h = Cast<to = 10>(x)  y = Cast<to = 1>(h) }"
    check_exactly(text, {"x": x}, [x.astype("f2").astype("f4")])


def test_a_cast_from_float32_or_integers_rounds_before_arithmetic():
    text = """g (float[2] x, int32[2] i) => (float16[2] y, float16[2] z) {
        h = Cast<to = 10>(x)  y = Sub(h, c)  j = Cast<to = 10>(i)  z = Sub(j, c) }"""
    inputs = {"x": np.float32([2049, -1e5]), "i": np.int32([2049, 70000])}
    expected = [np.float16([0, -np.inf]), np.float16([0, np.inf])]
    check_exactly(text, inputs, expected, c=np.float16([2048, -60000]))


def test_a_round_trip_rounds_in_the_middle_of_a_model():
    text = """g (float16[1] x) => (float[1] y) { w = Cast<to = 1>(x)  s = Add(w, c)
        h = Cast<to = 10>(s)  back = Cast<to = 1>(h)  y = Sub(s, back) }"""
    check_exactly(text, {"x": np.float16([2048])}, [np.float32([0.75])], c=np.float32(0.75))


def test_steps_and_comparisons_see_rounded_values():
    text = """g (float16[3] x) => (bool[3] a, bool[3] b, int32[3] c, float16[3] d, int64[1] e) {
        p = Mul(x, k)  a = Equal(p, k2)  b = Less(big, p)
        small = Min(p, k2)  c = Cast<to = 6>(small)  d = Floor(p)  e = ArgMax(p) }"""
    x, k = np.float16([0.1, 30000, 40000]), np.float16(10)
    with np.errstate(over="ignore"):
        p = x * k
    assert p.tolist() == [1, np.inf, np.inf]
    big = np.float16(65504)
    expected = [p == 1, big < p, np.int32([1, 1, 1]), np.floor(p), np.int64([1])]
    check_exactly(text, {"x": x}, expected, k=k, k2=np.float16(1), big=big)


def test_loops_and_operators_without_a_float32_form_keep_their_types():
    text = """g (float16[2, 2] x) => (float16[2, 2] y, float16[2, 1] top) {
        doubled = Add(x, x)
        y = Loop(three, "", doubled) <body = b (int64 i, bool c, float16[2, 2] h)
                                          => (bool go, float16[2, 2] next) {
            go = Identity(c)  next = MatMul(h, w) }>
        best, where = TopK(y, one)  top = Mul(best, best) }"""
    x, w = np.float16([[1, 2], [3, -4]]), np.float16([[1, 0.5], [0, 1]])
    y = 2 * x @ w @ w @ w
    expected = [y, y.max(1, keepdims=True) ** 2]
    check_exactly(text, {"x": x}, expected, w=w, three=np.int64(3), one=np.int64([1]))


def test_an_embedding_table_stays_in_16_bits(tmp_path):
    table = Random().floats(1000, 64, dtype="f2")
    text = "g (int64[2] i) => (float16[2, 64] y) { e = Gather(table, i)  y = Relu(e) }"
    network = Network(with_weights(text, table=table).SerializeToString())
    np.testing.assert_array_equal(network.run({"i": np.int64([5, 1])})[0], table[[5, 1]].clip(0))
    network.call("dump_layout_transform_model", tmp_path / "model.wren")
    assert (tmp_path / "model.wren").stat().st_size < 1.1 * table.nbytes


def test_casts_that_a_converter_put_after_their_readers():
    branch = "() => (float16[2] own) { own = Add(h, h) }"
    text = f"""g (float[2] x, bool[1] c) => (float[2] y) {{
        y = Cast<to = 1>(own)  own = Neg(sum)
        sum = If<then_branch = a {branch}, else_branch = b {branch}>(c)  h = Cast<to = 10>(x) }}"""
    check_exactly(
        text, {"x": np.float32([1, 2049]), "c": np.array([True])}, [np.float32([-2, -4096])]
    )


def test_mixed_types_are_still_refused():
    model = with_weights("g (float[1] x) => (float[1] y) { y = Add(x, c) }", c=np.float16([1]))
    with pytest.raises(LiteError, match="must be float32, not float16"):
        run_ours(model, {"x": np.float32([1])})
