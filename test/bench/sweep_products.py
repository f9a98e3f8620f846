"""The sweep's matrix products, recurrent layers and attention."""

import numpy as np
from bench.sweep_case import f16, f64, i32, i64, index, node, w, x


def products(n):
    for a, b in [
        ((16 * n, 256), (256, 256)),
        ((1, 256), (256, 256 * n)),
        ((256,), (256, 256 * n)),
        ((256 * n, 256), (256,)),
        ((256 * n, 256), (256, 1)),
        ((4000 * n, 3), (3, 3)),
        ((3, 3), (3, 4000 * n)),
        ((64 * n, 3), (3, 512)),
        ((8, 2048 * n), (2048 * n, 8)),
        ((500 * n, 4, 4), (500 * n, 4, 4)),
        ((4 * n, 32, 64), (4 * n, 64, 32)),
        ((32 * n, 1, 64), (32 * n, 64, 32)),
        ((500 * n, 3, 3), (500 * n, 3, 1)),
        ((200 * n, 1, 64), (200 * n, 64, 1)),
        ((20 * n, 27, 16), (20 * n, 16, 27)),
        ((2 * n, 100, 100), (2 * n, 100, 100)),
        ((1, 512 * n), (512 * n, 1024)),
        ((3, 512 * n), (512 * n, 1000)),
        ((10, 512 * n), (512 * n, 1024)),
        ((200 * n, 128), (128, 5)),
    ]:
        yield from (node("MatMul", x(*a), right(*b)) for right in (x, w))
    yield node("MatMul", w(256 * n, 256), x(256, 1))
    yield node("MatMul", w(128, 128), x(n, 128, 64))
    for dtype in (f64, f16, i32, i64):
        yield node("MatMul", x(16 * n, 128, dtype=dtype), x(128, 128, dtype=dtype))
    for dtype in (f64, i32, i64):
        for a, b in [
            ((1, 256), (256, 128 * n)),
            ((128 * n, 256), (256, 1)),
            ((500 * n, 3), (3, 3)),
            ((50 * n, 101), (101, 83)),
        ]:
            yield node("MatMul", x(*a, dtype=dtype), x(*b, dtype=dtype))
    yield node("MatMulInteger", x(n, 64, 256, dtype=np.uint8), x(n, 256, 256, dtype=np.int8))
    yield node("Gemm", x(256, 256 * n), x(256, 1), transA=1)
    yield node("Gemm", x(4, 64), x(1000 * n, 64), transB=1)
    for right in (x, w):
        yield node("Gemm", x(16 * n, 256), right(256, 256), w(256), transB=1)
        yield node("Gemm", x(1, 256), right(256 * n, 256), w(256 * n), transB=1)
        yield node("Gemm", x(256, 16 * n), right(256, 256), transA=1, alpha=0.5)
    yield node("Gemm", x(16 * n, 128, dtype=f64), w(128, 128, dtype=f64), transB=1)
    yield node("ms.FusedGemm", x(16 * n, 256), w(256, 256), w(256), activation="Relu")
    yield node("ms.FusedMatMul", x(4 * n, 32, 64), x(4 * n, 32, 64), transB=1, alpha=0.5)
    for equation, *shapes in [
        ("bqd,bkd->bqk", (4 * n, 32, 64), (4 * n, 32, 64)),
        ("bqc,bchw->bqhw", (1, 16, 64), (1, 64, 16 * n, 32)),
        ("bd,bd->b", (128 * n, 256), (128 * n, 256)),
        ("i,j->ij", (128 * n,), (256,)),
        ("ij,ij->ij", (128 * n, 64), (128 * n, 64)),
        ("bij,bj->bij", (8 * n, 32, 32), (8 * n, 32)),
        ("ij,i->j", (256 * n, 256), (256 * n,)),
        ("bchw,bc->bhw", (2, 64, 8 * n, 32), (2, 64)),
        ("bchw,oc->bohw", (2, 32, 8 * n, 32), (16, 32)),
        ("nctv,vw->nctw", (1, 16, 16 * n, 25), (25, 25)),
        ("bij,bjk->bki", (4 * n, 32, 32), (4 * n, 32, 32)),
        ("bqhd,bkhd->bhqk", (n, 32, 4, 32), (n, 32, 4, 32)),
        ("ij,ij->j", (128 * n, 64), (128 * n, 64)),
        ("bii->bi", (32 * n, 32, 32)),
        ("bij->bj", (32 * n, 32, 32)),
        ("bi,oij,bj->bo", (8 * n, 32), (16, 32, 32), (8 * n, 32)),
    ]:
        yield node("Einsum", *(x(*shape) for shape in shapes), equation=equation)


def recurrent(n):
    for name, gates in [("LSTM", 4), ("GRU", 3), ("RNN", 1)]:
        for batch, size, ways in [(1, 32, 1), (1, 256, 1), (1, 128, 2), (8, 128, 1)]:
            weights = w(ways, gates * size, size, within=(-0.05, 0.05))
            direction = "bidirectional" if ways == 2 else "forward"
            operands = x(8 * n, batch, size), weights, weights, w(ways, 2 * gates * size)
            yield node(name, *operands, hidden_size=size, direction=direction)
    weights = w(1, 384, 128)
    yield node("GRU", x(8 * n, 1, 128), weights, weights, hidden_size=128, linear_before_reset=1)
    operands = x(8 * n, 4, 32), w(1, 256, 32), w(1, 256, 64, within=(-0.1, 0.1))
    yield node(
        "LSTM",
        *operands,
        hidden_size=64,
        activations=["HardSigmoid", "Tanh", "Tanh"],
        activation_alpha=[0.2],
        activation_beta=[0.5],
    )
    yield node("LSTM", *operands, hidden_size=64, clip=3.0)


def attention(n):
    heads, tokens = x(n, 4, 64, 64), x(n, 64, 256)
    yield from (node("Attention", *[heads] * 3, is_causal=c, opset=23) for c in (0, 1))
    yield node("Attention", *[heads] * 3, x(64, 64), opset=23)
    yield node("Attention", x(1, 8, 1, 64), *[x(1, 2, 128 * n, 64)] * 2, opset=23)
    yield node("ms.MultiHeadAttention", *[tokens] * 3, num_heads=4)
    yield node("ms.Attention", tokens, w(256, 768), w(768), np.full(n, 60, i32), num_heads=4)
    step = x(1, 1, 256), w(256, 768), w(768), None, x(2, 1, 4, 64 * n, 64)
    yield node("ms.Attention", *step, num_heads=4, unidirectional=1, outputs=2)
    grouped = tokens, *[x(n, 64, 128)] * 2, None, None, np.full(n, 63, i32), i32(64)
    yield node("ms.GroupQueryAttention", *grouped, num_heads=4, kv_num_heads=2, outputs=3)
    angles, positions = w(128, 32), index(n, 64, below=128)
    for interleaved in (0, 1):
        operands = heads, angles, angles, positions
        yield node("RotaryEmbedding", *operands, interleaved=interleaved, opset=23)
    yield node("ms.RotaryEmbedding", heads, positions, angles, angles)
    yield node("TensorScatter", heads, x(n, 4, 1, 64), index(n, below=64), opset=24)


def cases(n):
    return [*products(n), *recurrent(n), *attention(n)]
