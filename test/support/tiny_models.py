"""ONNX models of a line or two, for testing what is around the engine."""

import onnx.parser


def model(graph):
    header = '<ir_version: 8, opset_import: ["": 17]>'
    return onnx.parser.parse_model(f"{header} tiny {graph}").SerializeToString()


def identity(declaration):
    """y = x, where both have a declaration such as "float[N, 3]"."""
    return model(f"({declaration} x) => ({declaration} y) {{ y = Identity(x) }}")


# y = relu(x @ w), with w = [[1, 2], [3, 4], [5, -6]].
DENSE = model("""(float[N, 3] x) => (float[N, 2] y)
    <float[3, 2] w = {1, 2, 3, 4, 5, -6}> { product = MatMul(x, w)  y = Relu(product) }""")

SUM_AND_DIFFERENCE = model("""(float[2, 2] a, float[2, 2] b) => (float[2, 2] sum, float[2, 2] gap)
    { sum = Add(a, b)  gap = Sub(a, b) }""")

# The second output fails for an index outside a, which shows whether it was computed.
SUM_AND_PICK = model("""(float[N] a, float[N] b, int64 at) => (float[N] sum, float picked)
    { sum = Add(a, b)  picked = Gather(a, at) }""")

# The last two inputs have defaults.
SCALE_AND_SHIFT = model("""(float[N, 3] x, float scale, float[3] shift) => (float[N, 3] y)
    <float scale = {2}, float[3] shift = {10, 20, 30}>
    { scaled = Mul(x, scale)  y = Add(scaled, shift) }""")

UNKNOWN_OPERATOR = model("(float x) => (float y) { y = Conjure(x) }")

# Negates x, n times over, which takes as long as a test likes.
NEGATIONS = model("""(int64 n, float x) => (float y) {
    y = Loop(n, , x) <body = pass (int64 i, bool going, float before) => (bool still, float after)
        { still = Identity(going)  after = Neg(before) }> }""")
ENDLESS = {"n": 2**62, "x": 1.0}


def dense(x):
    return (x @ [[1, 2], [3, 4], [5, -6]]).clip(min=0)
