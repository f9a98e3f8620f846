"""--verify, --expect and --save_outputs."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support.cuda import use_gpu
from support.onnx_models import Random, parse
from support.tiny_models import DENSE, SCALE_AND_SHIFT, SUM_AND_DIFFERENCE, dense, identity, model
from support.tool import Tool

X = np.array([[1, 2, 3], [4, 5, -6]], np.float32)


def with_weights(text, **shapes):
    """Positive weights, so that no Relu can hide a fault."""
    proto, random = parse(text), Random()
    for name, shape in shapes.items():
        proto.graph.initializer.append(numpy_helper.from_array(abs(random.floats(*shape)), name))
    for node in proto.graph.node:
        node.name = f"{node.output[0]}_node"
    return proto.SerializeToString()


def convolutions(*extents):
    """Only `second` has the 7 channels that wrong_kernels.cpp looks for."""
    ones = [1] * len(extents)
    return with_weights(
        f"""net (float[1, 3, {", ".join(map(str, extents))}] x) => (float[] y) {{
            first = Conv(x, a)   rectified = Relu(first)
            second = Conv(rectified, b)   normal = BatchNormalization(second, n, n, n, n)
            third = Conv(normal, c)   y = Sqrt(third) }}""",
        a=[4, 3, *ones], b=[7, 4, *ones], n=[7], c=[2, 7, *ones],
    )  # fmt: skip


PRODUCTS = with_weights(
    """net (float[2, 3] x) => (float[] y) {
        first = MatMul(x, a)   second = MatMul(first, b)   y = Relu(second) }""",
    a=[3, 4], b=[4, 7],
)  # fmt: skip
# The step is in a branch, which is planned only once the condition has been computed.
BRANCHED = with_weights(
    """net (float[2, 3] x) => (float[] y) {
        total = ReduceSum<keepdims = 0>(x)   positive = Cast<to = 9>(total)
        chosen = If(positive) <
            then_branch = one () => (float[] second_node) { second_node = MatMul(x, b) },
            else_branch = two () => (float[] same) { same = Identity(x) }>
        y = Neg(chosen) }""",
    b=[3, 7],
)


@pytest.fixture
def faulty(tmp_path):
    return Tool(tmp_path, "load_and_run_with_wrong_kernels")


@pytest.mark.parametrize("factor", ["1.05", "nan"])
@pytest.mark.parametrize(
    "file",
    [convolutions(6, 6), convolutions(6), PRODUCTS, BRANCHED],
    ids=["image", "sound", "products", "branched"],
)
def test_verify_names_the_node_with_the_wrong_kernel(faulty, monkeypatch, file, factor):
    assert faulty.run(file, "--verify").stdout.startswith("test #0: passed")
    monkeypatch.setenv("PLANTED_FACTOR", factor)
    printed = faulty.run(file, "--verify", status=2).stdout
    assert printed.startswith("test #0: FAILED")
    assert "first difference: node 'second_node'" in printed
    # The later nodes are judged on the inputs that they really had.
    [fault] = faulty.findings(file, "--verify", status=2)["tests"][0]["verification"]["differences"]
    assert fault["complaint"].startswith("1 of ")


def test_a_failed_check_saves_no_model_and_the_tolerance_can_be_set(faulty, monkeypatch, tmp_path):
    monkeypatch.setenv("PLANTED_FACTOR", "1.05")
    faulty.run(PRODUCTS, "--verify", "--model_dump=saved", status=2)
    assert not (tmp_path / "saved").exists()
    faulty.run(PRODUCTS, "--verify", "--model_dump=saved", "--rtol=0.06")
    assert "node 'second_node'" in faulty.run("saved", "--verify", status=2).stdout


def test_verify_names_the_first_nan_even_inside_a_fused_step(tool):
    chain = model("(float[3] x) => (float[3] y) { a = Neg(x)  b = Sqrt(a)  y = Exp(b) }")
    printed = tool.run(chain, "--verify", "--input=-1,2,3", status=2).stdout
    assert "first NaN: node 'b' (Sqrt)\n    2 of 3 elements are NaN" in printed
    tool.run(chain, "--verify", "--input=-1,-2,-3")
    np.save(tool.folder / "x.npy", [-1, np.nan, -3])
    assert "first NaN: input 'x'" in tool.run(chain, "--verify", "--input=x.npy", status=2).stdout


def test_a_nan_that_the_model_removes_is_only_mentioned(tool):
    guarded = model("""(float[2] x) => (float[2] y)
        { root = Sqrt(x)  bad = IsNaN(root)  y = Where(bad, x, root) }""")
    assert "the outputs hold none" in tool.run(guarded, "--verify", "--input=-1,4").stdout


@pytest.mark.parametrize("flags", [[], ["--multithread=2"], ["--cuda"]], ids=str)
def test_a_model_with_branches_and_fusions_passes(tool, monkeypatch, flags):
    if "--cuda" in flags:
        use_gpu(monkeypatch)
    for file in (convolutions(6, 6), BRANCHED):
        findings = tool.findings(file, "--verify", "--layers", *flags)
        assert findings["tests"][0]["verification"]["values"] >= 3
        assert ("peak_gflops" in findings["machine"]) == ("--cuda" not in flags)


def test_float16_passes_though_only_the_reference_rounds_each_value(tool):
    halves = model("""(float16[50] x) => (float16[50] y)
        { a = Exp(x)  b = Softmax(a)  c = Add(a, b)  d = Softmax(c)  y = Mul(d, c) }""")
    assert tool.findings(halves, "--verify")["tests"][0]["verification"]["values"] >= 3


def test_random_numbers_are_no_difference(tool):
    noisy = model("(float[50] x) => (float[50] y) { r = RandomNormalLike(x)  y = Add(x, r) }")
    assert tool.findings(noisy, "--verify")["tests"][0]["verification"]["values"] == 1


@pytest.mark.parametrize(
    ("change", "flags", "complaint"),
    [
        (lambda y: y * 1.0005, [], None),
        (lambda y: y + np.diag([0, 1]), [], "the worst, at {1,1}, is 64, not 65"),
        (lambda y: y + 0.5, ["--atol=0.6"], None),
        (lambda y: y * 1.0005, ["--rtol=1e-4"], "2 of 4 elements differ"),
        (lambda y: y * [[1, 1], [np.nan, 1]], [], "at {1,0}, is 0, not NaN"),
        (np.ravel, [], "its shape is {2,2}, not {4}"),
    ],
)  # fmt: skip
def test_an_expected_output(tool, tmp_path, change, flags, complaint):
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", change(dense(X)))
    flags = ["--input=x.npy", "--expect=y.npy", "--iter=0", "--warmup_iter=0", *flags]
    printed = tool.run(DENSE, *flags, status=2 if complaint else 0).stdout
    assert (complaint or "output 'y': as expected") in printed


def test_integers_are_compared_exactly(tool, tmp_path):
    np.save(tmp_path / "x.npy", [2**62])
    np.save(tmp_path / "y.npy", [2**62 + 1])
    printed = tool.run(identity("int64[1]"), "--input=x.npy", "--expect=y.npy", status=2).stdout
    assert f"is {2**62}, not {2**62 + 1}" in printed


def test_a_folder_in_onnxs_test_layout(tool, tmp_path):
    for number, (x, error) in {0: (X, 0), 2: (X[:1], 1), 10: (-X, 0)}.items():
        folder = tmp_path / f"café net/test_data_set_{number}"
        folder.mkdir(parents=True)
        onnx.save_tensor(numpy_helper.from_array(x), folder / "input_0.pb")
        onnx.save_tensor(numpy_helper.from_array(dense(x) + error), folder / "output_0.pb")
    (tmp_path / "café net/model.onnx").write_bytes(DENSE)
    printed = tool.run("café net", status=2).stdout
    assert [line for line in printed.splitlines() if line.startswith("test")] == [
        "test #0 (test_data_set_0): passed",
        "test #1 (test_data_set_2): FAILED",
        "test #2 (test_data_set_10): passed",
    ]
    assert tool.run("café net", "--input=[1,2,3]").stdout == ""
    tool.run(DENSE, "--expect=café net/test_data_set_10")
    assert "no output_N.pb" in tool.fail(DENSE, "--expect=.")
    (folder / "output_1.npy").touch()
    assert "the model has no output 1" in tool.fail(DENSE, "--expect=café net")


def test_an_initializer_is_overridden_by_name_or_by_a_file(tool, tmp_path):
    np.save(tmp_path / "input_0.npy", X)
    output = tool.output(SCALE_AND_SHIFT, "--input=x:input_0.npy;shift:[1,2,3]")
    np.testing.assert_array_equal(output, 2 * X + [1, 2, 3])
    np.save(tmp_path / "input_1.npy", np.float32(5))
    np.save(tmp_path / "output_0.npy", 5 * X + np.float32([10, 20, 30]))
    assert "as expected" in tool.run(SCALE_AND_SHIFT, "--expect=.", "--verify").stdout


def test_saved_outputs_serve_as_expected_ones(tool, tmp_path):
    tool.run(SUM_AND_DIFFERENCE, "--input=a:[1,2],[3,4];b:[1,1],[1,1]", "--save_outputs=new/out")
    assert np.load(tmp_path / "new/out/output_1.npy").tolist() == [[0, 1], [2, 3]]
    printed = tool.run(SUM_AND_DIFFERENCE, "--expect=gap:new/out/output_1.npy", status=2).stdout
    assert "output 'sum': not compared" in printed
    tool.run(SUM_AND_DIFFERENCE, "--save_outputs=new/out")
    tool.run(SUM_AND_DIFFERENCE, "--expect=new/out", "--rtol=0", "--atol=0")


@pytest.mark.parametrize(
    ("declared", "dtype"), [("float16", "f2"), ("bfloat16", "f4"), ("bool", "?"), ("uint64", "u8")]
)
def test_outputs_are_saved_in_their_types(tool, tmp_path, declared, dtype):
    tool.run(identity(f"{declared}[1, 2]"), "--input=[1,0]", "--save_outputs=.")
    saved = np.load(tmp_path / "output_0.npy")
    np.testing.assert_array_equal(saved, np.array([[1, 0]], dtype), strict=True)
