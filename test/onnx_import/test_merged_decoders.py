"""A merged decoder has a branch for the prompt and one for later tokens, on one set of weights."""

import numpy as np
import pytest
from support.onnx_models import Random, run_onnxruntime, with_weights
from support.process import allocated_bytes

import wrenlite

WIDTH = 512
BLOCKS = f"K = {WIDTH}, N = {WIDTH}, bits = 4, block_size = 32"
# In each, @ tells the names of the two branches apart.
LAYERS = {
    "plain": "y@ = MatMul(x, a)",
    "siblings": "q@ = MatMul(x, a)  k@ = MatMul(x, b)  v@ = MatMul(x, c)  y@ = Sum(q@, k@, v@)",
    "transposed": "t@ = Transpose(a)  y@ = MatMul(x, t@)",
    "gemm": "y@ = Gemm<transB = 1>(x, a)",
    "halves": "w@ = Cast<to = 1>(halves)  y@ = MatMul(x, w@)",
    "integers": """q@, s@, z@ = DynamicQuantizeLinear(x)  p@ = MatMulInteger(q@, bytes, z@)
        f@ = Cast<to = 1>(p@)  y@ = Mul(f@, s@)""",
    "blocks": f"y@ = com.microsoft.MatMulNBits<{BLOCKS}>(x, codes, scales)",
}


def merged(layer):
    r = Random()
    weights = {name: r.floats(WIDTH, WIDTH) for name in "abc"} | {
        "halves": r.floats(WIDTH, WIDTH).astype(np.float16),
        "bytes": r.integers(-63, 63, WIDTH, WIDTH, dtype=np.int8),
        "codes": r.integers(0, 255, WIDTH, WIDTH // 32, 16, dtype=np.uint8),
        "scales": r.floats(WIDTH * WIDTH // 32),
    }
    first, later = (
        f"{name} () => (float[M, {WIDTH}] y{name}) {{ {layer.replace('@', name)} }}"
        for name in ["first", "later"]
    )
    text = f"""g (float[M, {WIDTH}] x, bool[1] has_past) => (float[M, {WIDTH}] y) {{
        y = If<then_branch = {later}, else_branch = {first}>(has_past) }}"""
    return with_weights(text, **weights)


def bytes_held_after(model, feeds):
    before = allocated_bytes()
    network = wrenlite.load(model)
    for feed in feeds:
        network.run(feed)
    return allocated_bytes() - before


@pytest.mark.parametrize("name", LAYERS)
def test_the_branches_share_their_packed_weights(name):
    model, r = merged(LAYERS[name]), Random()
    prompt = {"x": r.floats(7, WIDTH), "has_past": np.array([False])}
    token = {"x": r.floats(1, WIDTH), "has_past": np.array([True])}
    network = wrenlite.load(model.SerializeToString())
    for feed in [prompt, token]:
        [expected] = run_onnxruntime(model, feed)
        np.testing.assert_allclose(network.run(feed)["y"], expected, atol=1e-5 * expected.max())
    del network

    one_branch = with_weights(f"g (float[M, {WIDTH}] x) => (float[] y) {{ y = Identity(x) }}")
    one_branch.graph.ClearField("node")
    one_branch.graph.node.extend(model.graph.node[0].attribute[0].g.node)
    one_branch.graph.output[0].name = "ylater"
    one_branch.graph.initializer.extend(model.graph.initializer)
    alone = bytes_held_after(one_branch.SerializeToString(), [{"x": prompt["x"]}])
    both = bytes_held_after(model.SerializeToString(), [prompt, token])
    # The smallest weights here take half a byte each.
    assert both - alone < WIDTH * WIDTH // 4
