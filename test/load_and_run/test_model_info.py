"""--model_info, for models that run and for those that do not."""

import pytest
from support.tiny_models import DENSE, model

BLOCKED = model("""(float[1, 1, 8, 8] x, complex64[1] z, int32[2] n) => (float[1] y) {
    a = Frobnicate(x)
    b = Frobnicate(a)
    c = Relu<shade = 3>(b)
    d = vendor.Mystery(c)
    root = Sqrt(n)
    square = MatMul(flat, flat)
    flat = Flatten(x)
    y = If(d) <then_branch = one () => (float[1] p) { p = Hidden(x) },
               else_branch = two () => (float[1] q) { q = AlsoHidden(x) }>
}""")


def test_the_summary(tool):
    assert tool.run(DENSE, "--model_info", "--dim=N=5").stdout.splitlines() == [
        "inputs:",
        "  x: float32 {N,3}, here {5,3}",
        "outputs:",
        "  y: float32 {N,2}, here {5,2}",
        "operators:",
        "  1 MatMul, 1 Relu",
        "parameters: 6 in 24 B",
        "arithmetic: 60 FLOP in 1 step",
        "planned memory: 0 B",
    ]


def test_every_obstacle_is_listed_at_once(tool):
    findings = tool.findings(BLOCKED, "--model_info", status=1)
    missing = "the operator is not supported"
    assert {item["cause"]: item["nodes"] for item in findings["obstacles"]} == {
        f"Frobnicate: {missing}": ["a", "b"],
        f"vendor.Mystery: {missing}": ["d"],
        f"Hidden: {missing}": [],
        f"AlsoHidden: {missing}": [],
        "input 'z': the type complex64 is not supported": [],
        "Relu: attribute 'shade' is not supported in opset 17": ["c"],
        "Sqrt: this function is not defined for int32": ["root"],
        "MatMul: cannot multiply {1,64} by {1,64}": ["square"],
    }
    printed = tool.run(BLOCKED, "--model_info", status=1).stdout
    assert "  x: float32 {1,1,8,8}\n" in printed
    assert f"  Frobnicate: {missing}\n    at 'a', 'b'\n" in printed


def test_a_model_that_loads_but_cannot_run(tool):
    findings = tool.findings(DENSE, "--model_info", "--shape=1,4", status=1)
    assert findings["obstacles"] == [
        {"cause": "MatMul: cannot multiply {1,4} by {3,2}", "nodes": ["product"]}
    ]
    assert "has shape {1,4}" in findings["error"]


@pytest.mark.parametrize(("file", "cause"), [(DENSE[:-9], "truncated"), (b"PK\3\4", "zip archive")])
def test_a_file_that_cannot_be_read_is_one_obstacle(tool, file, cause):
    [obstacle] = tool.findings(file, "--model_info", status=1)["obstacles"]
    assert cause in obstacle["cause"]
