"""Small decoders, one for each way in which a model keeps a KV cache."""

import numpy as np
from support.onnx_models import Random, run_onnxruntime, with_weights

import wrenlite

CACHE = "float[1, 2, C, 8]"
PORTS = f"""(float[1, S, 16] x, int64[1] known, {CACHE} k, {CACHE} v)
    => (float[1, S, 16] y, float[1, 2, D, 8] k2, float[1, 2, D, 8] v2)"""
HEADS = """split = Reshape(x, heads)  h = Transpose<perm = [0, 2, 1, 3]>(split)  g = Neg(h)
    steps = Shape<start = 1, end = 2>(x)  total = Add(known, steps)"""
JOIN = "t = Transpose<perm = [0, 2, 1, 3]>(a)  y = Reshape(t, joined)"
GROUPED = f"""{HEADS}  less = Sub(total, one)  last = Cast<to = 6>(less)  all = Cast<to = 6>(total)
    y, k2, v2 = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 2>(
        x, x, x, k, v, last, all)"""
# Each with its cache's first capacity.
DECODERS = {
    "concat": (
        f"""{HEADS}  k2 = Concat<axis = 2>(k, h)  v2 = Concat<axis = 2>(v, g)
        kt = Transpose<perm = [0, 1, 3, 2]>(k2)  s = MatMul(h, kt)  p = Softmax(s)
        a = MatMul(p, v2)  {JOIN}""",
        0,
    ),
    "scatter": (
        f"""{HEADS}  k2 = TensorScatter(k, h, known)  v2 = TensorScatter(v, g, known)
        a = Attention(h, k2, v2, , , , total)  {JOIN}""",
        40,
    ),
    "growing_group": (GROUPED, 0),
    "shared_group": (GROUPED, 40),
    "old_cache_is_read": (
        f"""{HEADS}  k2 = TensorScatter(k, h, known)  v2 = Add(v, k)  m = ReduceSum(k)
        y = Mul(x, m)""",
        40,
    ),
    "after_a_stage": (
        f"""{HEADS}  k2 = Concat<axis = 2>(k, h)  found = NonZero(x)  n = Size(found)
        f = Cast<to = 1>(n)  w = Mul(g, f)  v2 = Concat<axis = 2>(v, w)  y = Mul(x, f)""",
        0,
    ),
}
TIES = {"k": "k2", "v": "v2"}


def decoder(name):
    body, capacity = DECODERS[name]
    constants = {"heads": [1, -1, 2, 8], "joined": [1, -1, 16], "one": [1]}
    model = with_weights(f"g {PORTS} {{ {body} }}", opset=24, **constants)
    return model, dict.fromkeys(TIES, np.zeros((1, 2, capacity, 8), np.float32))


def check_stream(name, **settings):
    """A stream must give what feeding the outputs back through ONNX Runtime gives."""
    model, empty = decoder(name)
    network = wrenlite.load(model.SerializeToString(), **settings)
    stream, r = network.stream(TIES, empty), Random()
    assert [port.name for port in stream.inputs + stream.outputs] == ["x", "known", "y"]
    for prompt in [5, 3]:
        caches, known = empty, 0
        for steps in [prompt, *[1] * 12, 4, *[1] * 12]:
            feed = {"x": r.floats(1, steps, 16), "known": np.array([known])}
            y, *presents = run_onnxruntime(model, feed | caches)
            np.testing.assert_allclose(stream.run(feed)["y"], y, rtol=1e-4, atol=1e-4)
            caches, known = dict(zip(TIES, presents, strict=True)), known + steps
        for state, expected in caches.items():
            np.testing.assert_allclose(stream.read(state), expected, rtol=1e-5, strict=True)
        stream.reset()
