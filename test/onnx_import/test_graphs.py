"""Functions, subgraphs, sequences and random operators."""

import numpy as np
import pytest
from support.lite import LiteError, Network
from support.onnx_models import Random, check_model, parse, run_node, run_ours

FUNCTION = '<domain: "local", opset_import: ["": 18, "local": 1]>'


def test_functions_nest_and_pass_on_attributes_defaults_and_absent_inputs():
    model = parse(f"""g (float[4] x) => (float[4] y, float[4] z) <float top = {{0.1}}> {{
        y = local.Outer<slope = 0.5>(x)
        z = local.Outer(x, top)
    }}
    {FUNCTION} Outer <slope> (x, top) => (y) {{
        t = local.Inner<alpha: float = @slope>(x)
        y = Clip(t, , top)
    }}
    {FUNCTION} Inner <alpha: float = 0.25> (x) => (y) {{
        y = LeakyRelu<alpha: float = @alpha>(x)
    }}""")
    y, z = run_ours(model, {"x": np.float32([-4, -2, 0, 2])})
    assert y.tolist() == [-2, -1, 0, 2]
    assert z.tolist() == [-1, -0.5, 0, np.float32(0.1)]


def test_a_function_follows_its_own_opset():
    model = parse("""g (float[2, 3, 4] x) => (float[2, 3, 4] y) { y = local.Old(x) }
    <domain: "local", opset_import: ["": 11]> Old (x) => (y) { y = Softmax(x) }""")
    (y,) = run_ours(model, {"x": np.zeros((2, 3, 4), "f4")})
    np.testing.assert_allclose(y, 1 / 12, 1e-6)


def test_nested_branches_read_outer_values():
    model = parse("""g (bool p, bool q, float[N] a, float[N] b) => (float[M] y) <float two = {2}> {
        c = Sub(a, b)
        y = If(p) <then_branch = t () => (float[M] u) {
            u = If(q) <then_branch = tt () => (float[M] v) { v = Mul(c, two) },
                       else_branch = te () => (float[M] w) { w = Concat<axis = 0>(b, a) }>
        }, else_branch = e () => (float[M] z) { z = Div(a, c) }>
    }""")
    r = Random()
    conditions = [{"p": np.array(p == 1), "q": np.array(q == 1)} for p, q in np.ndindex(2, 2)]
    check_model(model, *(given | {"a": r.floats(3), "b": r.floats(3)} for given in conditions))


def test_a_loop_that_stops_on_data_grows_its_state_and_may_make_no_pass():
    model = parse("""g (int64 n, bool go, float[1] x, float limit) => (float[A] y, float[B] sums) {
        y, sums = Loop(n, go, x) <body = b (int64 i, bool c, float[C] s)
                                       => (bool more, float[D] next, float sum) {
            next = Concat<axis = 0>(s, s)
            sum = ReduceSum<keepdims = 0>(next)
            more = Less(sum, limit)
        }>
    }""")
    fixed = {"x": np.float32([1]), "limit": np.array(20, "f4")}
    cases = [(3, True), (99, True), (0, True), (5, False)]
    check_model(model, *(fixed | {"n": np.array(n), "go": np.array(go)} for n, go in cases))


def test_scan_with_axes_and_directions():
    model = parse("""g (float[2] first, float[2, T] x, float[2] w) => (last, y) {
        last, y = Scan(first, x) <num_scan_inputs = 1, scan_input_axes = [-1],
                                  scan_input_directions = [1], scan_output_axes = [1],
                                  body = b (float[2] s, float[2] item) => (next, out) {
            scaled = Mul(s, w)
            next = Add(scaled, item)
            out = Neg(next)
        }>
    }""")
    r = Random()
    check_model(
        model, *({"first": r.floats(2), "x": r.floats(2, t), "w": r.floats(2)} for t in [4, 1])
    )


def test_sequences_are_split_edited_and_joined():
    model = parse("""g (float[2, N] x, int64 at) => (y, part, count) <int64 three = {3}> {
        s = SplitToSequence<axis = 1>(x, three)
        part = SequenceAt(s, at)
        negated = Neg(part)
        longer = SequenceInsert(s, negated, at)
        shorter = SequenceErase(longer)
        count = SequenceLength(shorter)
        y = ConcatFromSequence<axis = -1>(shorter)
    }""")
    check_model(
        model,
        *({"x": Random().floats(2, n), "at": np.array(at)} for n, at in [(7, 1), (7, -1), (2, 0)]),
    )


def test_a_loop_appends_to_a_sequence():
    """As PyTorch exports a list that grows in a loop."""
    model = parse("""g (float[N, 3] x) => (float[3, N] y) <bool go = {1}> {
        rows = SplitToSequence<keepdims = 0>(x)
        n = SequenceLength(rows)
        empty = SequenceEmpty()
        list = Loop(n, go, empty) <body = b (int64 i, bool c, seq(float[3]) s)
                                      => (bool more, seq(float[3]) next) {
            row = SequenceAt(rows, i)
            square = Mul(row, row)
            next = SequenceInsert(s, square)
            more = Identity(c)
        }>
        y = ConcatFromSequence<axis = 1, new_axis = 1>(list)
    }""")
    check_model(model, *({"x": Random().floats(n, 3)} for n in [12, 1, 3]))


def test_branches_give_sequences():
    model = parse("""g (bool p, float[2] x) => (float[N] y) {
        s = If(p) <then_branch = t () => (seq(float[2]) a) { a = SequenceConstruct(x) },
                   else_branch = e () => (seq(float[2]) b) { b = SequenceConstruct(x, x, x) }>
        y = ConcatFromSequence<axis = 0>(s)
    }""")
    check_model(model, *({"p": np.array(p), "x": Random().floats(2)} for p in [True, False]))


def test_a_position_outside_a_sequence_is_an_error():
    model = parse("""g (float[2] x, int64 at) => (float[2] y) {
        s = SequenceConstruct(x, x)
        y = SequenceAt(s, at)
    }""")
    with pytest.raises(LiteError, match="index 2 is outside"):
        run_ours(model, {"x": np.zeros(2, "f4"), "at": np.array(2)})


def test_random_operators_have_their_distributions():
    like = np.zeros(40000, "f4")
    (normal,) = run_node("RandomNormalLike", [like], mean=3.0, scale=2.0, seed=1.0)
    np.testing.assert_allclose(np.quantile(normal, [0.1587, 0.5, 0.8413]), [1, 3, 5], atol=0.05)
    (uniform,) = run_node(
        "RandomUniform", [], shape=[200, 200], low=-1.0, high=3.0, seed=1.0, dtype=11
    )
    assert (uniform.dtype, uniform.shape) == ("f8", (200, 200))
    np.testing.assert_allclose(np.quantile(uniform, [0, 0.25, 1]), [-1, 0, 3], atol=0.05)
    (coins,) = run_node("Bernoulli", [like + np.float32(0.3)], seed=1.0)
    assert coins.mean() == pytest.approx(0.3, abs=0.01)
    (classes,) = run_node(
        "Multinomial", [np.log(np.float32([[1, 3, 6]]))], sample_size=40000, seed=1.0
    )
    np.testing.assert_allclose(np.bincount(classes[0]) / 40000, [0.1, 0.3, 0.6], atol=0.01)
    y, mask = run_node("Dropout", [like + 1, np.float32(0.75), True], outputs=2, seed=1)
    assert mask.mean() == pytest.approx(0.25, abs=0.01)
    np.testing.assert_array_equal(y, mask * 4)


@pytest.mark.parametrize(("seed", "repeats"), [(", seed = 5.0", True), ("", False)])
def test_random_numbers_go_on_from_run_to_run_and_repeat_only_with_a_seed(seed, repeats):
    model = parse(
        f"g () => (float[8] y) {{ y = RandomNormal<shape = [8]{seed}>() }}"
    ).SerializeToString()
    network = Network(model)
    first = network.run({})
    assert not np.array_equal(first, network.run({}))
    assert np.array_equal(first, Network(model).run({})) == repeats
