"""Attention as exporters spell it, and the com.microsoft layers, against ONNX Runtime."""

import itertools

import numpy as np
import pytest
from support.lite import LiteError
from support.onnx_models import Random, check_model, check_node, run_node, with_weights
from support.steps import operators_run

import wrenlite

SIZE = 16


def angles(count, pairs):
    turns = np.arange(count)[:, None] * 0.7 ** np.arange(pairs)
    return [np.cos(turns).astype(np.float32), np.sin(turns).astype(np.float32)]


def group_query_inputs(r, batch, steps, known, capacity, packed):
    parts = [r.floats(batch, steps, heads * SIZE) for heads in (6, 2, 2)]
    caches = [r.floats(batch, 2, capacity, SIZE) for _ in range(2)]
    last_keys = np.full(batch, known + steps - 1, np.int32)
    if known > 1 and steps == 1:
        last_keys[1:] -= 2
    given = [np.concatenate(parts, 2), None, None] if packed else parts
    return [*given, *caches, last_keys, np.int32(known + steps)]


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("batch", "steps", "known", "capacity"),
    [(2, 30, 0, 0), (1, 5, 0, 12), (2, 1, 40, 40), (2, 1, 7, 20), (1, 4, 9, 9), (1, 1, 0, 0)],
)
def test_group_query_attention(batch, steps, known, capacity, packed):
    inputs = group_query_inputs(Random(), batch, steps, known, capacity, packed)
    heads = {"num_heads": 6, "kv_num_heads": 2, "outputs": 3}
    check_node("ms.GroupQueryAttention", inputs, **heads)
    check_node("ms.GroupQueryAttention", inputs, local_window_size=3, softcap=2.0, **heads)
    for interleaved in [0, 1]:
        options = {"do_rotary": 1, "rotary_interleaved": interleaved, "scale": 0.3}
        check_node("ms.GroupQueryAttention", inputs + angles(64, 8), **heads, **options)


@pytest.mark.parametrize(("steps", "known"), [(5, 0), (1, 6), (3, 6)])
def test_group_query_attention_with_positions_and_a_bias(steps, known):
    r = Random()
    inputs = group_query_inputs(r, 1, steps, known, known, False) + angles(64, 8)
    inputs += [np.arange(11, 11 + steps)[None], r.floats(1, 6, steps, known + steps)]
    check_node(
        "ms.GroupQueryAttention", inputs, num_heads=6, kv_num_heads=2, do_rotary=1, outputs=3
    )


def test_group_query_attention_refuses_what_it_cannot_honour():
    inputs = group_query_inputs(Random(), 1, 1, 4, 4, False)
    heads = {"num_heads": 6, "kv_num_heads": 2}
    with pytest.raises(LiteError, match="smooth_softmax is not supported"):
        run_node("ms.GroupQueryAttention", inputs, smooth_softmax=1, **heads)
    with pytest.raises(LiteError, match="from position 9 do not fit into a cache of 5"):
        run_node("ms.GroupQueryAttention", [*inputs[:5], np.int32([9]), inputs[6]], **heads)
    twice = [np.concatenate([x, x]) for x in inputs[1:5]]
    with pytest.raises(LiteError, match="does not suit a batch of"):
        run_node("ms.GroupQueryAttention", [inputs[0], *twice, *inputs[5:]], **heads)
    with pytest.raises(LiteError, match="6 heads cannot share 4"):
        run_node("ms.GroupQueryAttention", inputs, num_heads=6, kv_num_heads=4)


@pytest.mark.parametrize("causal", [0, 1])
@pytest.mark.parametrize("padding", ["none", "lengths", "keys", "scores"])
def test_multi_head_attention(padding, causal):
    r = Random()
    for known, has_bias in itertools.product([0, 4], [False, True]):
        steps, keys = 5, 5 + known
        flags = r.integers(0, 1, 2, steps, keys, dtype=np.int32)
        flags[..., 0] = 1
        paddings = {"lengths": np.int32([keys, 2]), "keys": flags[:, 0], "scores": flags}
        inputs = [r.floats(2, steps, 3 * SIZE) for _ in range(3)]
        inputs += [r.floats(9 * SIZE) if has_bias else None, paddings.get(padding)]
        inputs += [r.floats(1, 3, steps, keys) if has_bias else None]
        inputs += [r.floats(2, 3, known, SIZE) for _ in range(2 if known else 0)]
        outputs = 3 if known else 1
        check_node(
            "ms.MultiHeadAttention", inputs, num_heads=3, unidirectional=causal, outputs=outputs
        )


def test_multi_head_attention_on_keys_that_are_split_already():
    r = Random()
    inputs = [r.floats(2, 1, 3 * SIZE), r.floats(2, 3, 40, SIZE), r.floats(2, 3, 40, SIZE)]
    check_node("ms.MultiHeadAttention", inputs, num_heads=3, scale=0.4)


@pytest.mark.parametrize("interleaved", [0, 1])
def test_rotary_embedding(interleaved):
    r = Random()
    for positions in [np.array([3]), r.integers(0, 19, 2, 5)]:
        for x in [r.floats(2, 5, 3 * SIZE), r.floats(2, 3, 5, SIZE)]:
            check_node(
                "ms.RotaryEmbedding", [x, positions, *angles(20, 8)], interleaved=interleaved
            )
            part = {"num_heads": 3, "rotary_embedding_dim": 8, "interleaved": interleaved}
            check_node("ms.RotaryEmbedding", [x, positions, *angles(20, 4)], **part)


@pytest.mark.parametrize("columns", [1, 6, 9])
def test_a_boolean_mask_may_be_short_and_may_shut_a_whole_row(columns):
    r = Random()
    q, k, v = r.floats(1, 2, 4, SIZE), r.floats(1, 2, 9, SIZE), r.floats(1, 2, 9, SIZE)
    mask = r.integers(0, 1, 4, columns).astype(bool)
    mask[0], mask[1] = False, True
    seen = (
        np.broadcast_to(mask, (4, 9)) if columns == 1 else np.pad(mask, [(0, 0), (0, 9 - columns)])
    )
    shares = np.exp(q @ k.swapaxes(2, 3) / 4) * seen
    expected = shares @ v / np.maximum(shares.sum(3, keepdims=True), 1e-30)
    check_node("Attention", [q, k, v, mask], opset=24, expected=[expected])


def repeated(x):
    return f"""{x}5 = Unsqueeze({x}, two)  {x}e = Expand({x}5, thrice)
        {x}r = Reshape({x}e, six_heads)"""


PRODUCT = "kt = Transpose<perm = [0, 1, 3, 2]>(k)  s = MatMul(q, kt)"
REST = "p = Softmax(masked)  y = MatMul(p, v)"
SPELLINGS = {
    "operator": "y = Attention<is_causal = 1>(q, k, v, keep)",
    "einsum": """s = Einsum<equation = "bhid,bhjd->bhij">(q, k)  scaled = Mul(s, half)
        p = Softmax(scaled)  y = Einsum<equation = "bhij,bhjd->bhid">(p, v)""",
    "where": f"{PRODUCT}  masked = Where(keep, s, lowest)  {REST}",
    "masked_fill": f"{PRODUCT}  t = Add(bias, s)  masked = Where(keep, half, t)  {REST}",
    "where_then_bias": f"{PRODUCT}  t = Where(keep, s, lowest)  masked = Add(t, bias)  {REST}",
    "flat_softmax": f"""{PRODUCT}  flat = Flatten<axis = 3>(s)  shares = Softmax(flat)
        shape = Shape(s)  p = Reshape(shares, shape)  y = MatMul(p, v)""",
    "merged_batches": """q3 = Squeeze(q, zero)  k3 = Squeeze(k, zero)  v3 = Squeeze(v, zero)
        kt = Transpose<perm = [0, 2, 1]>(k3)  s = MatMul(q3, kt)  s4 = Unsqueeze(s, zero)
        t = Add(s4, bias)  t3 = Squeeze(t, zero)  p = Softmax(t3)  y3 = MatMul(p, v3)
        y = Unsqueeze(y3, zero)""",
    "repeated_heads": f"""{repeated("k")}  {repeated("v")}  kt = Transpose<perm = [0, 1, 3, 2]>(kr)
        s = MatMul(q, kt)  masked = Add(s, bias)  p = Softmax(masked)  y = MatMul(p, vr)""",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_is_one_step_at_any_length(name):
    model = with_weights(
        f"""g (float[1, 6, M, 16] q, float[1, H, N, 16] k, float[1, H, N, 16] v, bool[M, N] keep,
               float[1, 1, M, N] bias) => (float[1, 6, M, 16] y) {{ {SPELLINGS[name]} }}""",
        opset=23,
        half=np.float32(0.5),
        lowest=np.finfo(np.float32).min,
        zero=[0],
        two=[2],
        thrice=[1, 1, 3, 1, 1],
        six_heads=[1, 6, -1, SIZE],
    )
    r, heads = Random(), 2 if name in ("operator", "repeated_heads") else 6
    feeds = []
    for queries, keys in [(30, 70), (7, 9), (16, 16), (1, 50), (1, 51), (1, 52), (40, 100), (5, 6)]:
        keep = np.tri(queries, keys, keys - queries, bool)
        k, v = r.floats(2, 1, heads, keys, SIZE)
        bias = r.floats(1, 1, queries, keys)
        feeds.append(
            {"q": r.floats(1, 6, queries, SIZE), "k": k, "v": v, "keep": keep, "bias": bias}
        )
    check_model(model, *feeds)
    assert operators_run(model.SerializeToString(), feeds[0]) == ["FusedAttention"]


@pytest.mark.parametrize("spelling", ["operator", "einsum"])
def test_30000_tokens_need_no_room_for_all_their_scores(spelling):
    body = SPELLINGS[spelling].replace(", keep)", ")")
    head = "float[1, 1, N, 4]"
    text = f"g ({head} q, {head} k, {head} v) => ({head} y) {{ {body} }}"
    model = with_weights(text, opset=23, half=np.float32(0.5)).SerializeToString()
    q, k, v = Random().floats(3, 1, 1, 30000, 4)
    y = wrenlite.load(model, memory_limit=10 << 20).run({"q": q, "k": k, "v": v})["y"]
    shares = np.exp(k[0, 0].astype(np.float64) @ q[0, 0, -1] / 2)
    np.testing.assert_allclose(y[0, 0, -1], shares @ v[0, 0] / shares.sum(), atol=1e-5)
