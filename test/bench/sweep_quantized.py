"""The sweep's quantised operators."""

import numpy as np
from bench.sweep_case import f32, floats, i8, i32, in_both_layouts, index, node, u8, w, x

# A scale and a zero point, for activations, weights and sums.
BYTES, WEIGHTS, SUMS = (f32(0.05), u8(50)), (f32(0.01), i8(0)), (f32(0.2), u8(128))


def cases(n):
    shape, image = (64 * n, 512), (1, 32, 16 * n, 64)
    scales = w(32, within=(0.01, 0.1))
    for domain in ("", "ms."):
        yield node(f"{domain}QuantizeLinear", x(*shape), *BYTES)
        yield node(f"{domain}DequantizeLinear", x(*shape, dtype=u8), *BYTES)
    yield from in_both_layouts("QuantizeLinear", x(*image), scales, w(32, dtype=i8))
    yield from in_both_layouts("DequantizeLinear", x(*image, dtype=i8), scales)
    yield node("DequantizeLinear", x(*shape, dtype=i32), f32(0.1))
    yield node("DynamicQuantizeLinear", x(*shape), outputs=3)

    pixels = x(*image, dtype=u8)
    for filters, group in [((32, 32, 3, 3), 1), ((64, 32, 1, 1), 1), ((32, 1, 3, 3), 32)]:
        operands = pixels, *BYTES, w(*filters, dtype=i8), *WEIGHTS, *SUMS
        yield from in_both_layouts("QLinearConv", *operands, group=group)
    picture = x(1, 3, 32 * n, 128, dtype=u8)
    yield node("QLinearConv", picture, *BYTES, w(16, 3, 3, 3, dtype=i8), *WEIGHTS, *SUMS)

    last = x(1, 16 * n, 64, 32, dtype=u8), *BYTES, w(32, 32, 3, 3, dtype=i8), *WEIGHTS, *SUMS
    yield node("ms.QLinearConv", *last, channels_last=1)
    yield node("ConvInteger", pixels, w(32, 32, 3, 3, dtype=u8), u8(50))

    for rows, columns in [(32 * n, 256), (1, 512 * n)]:
        a, b = x(rows, 256, dtype=u8), w(256, columns, dtype=i8)
        yield node("MatMulInteger", a, b, u8(50))
        yield node("QLinearMatMul", a, *BYTES, b, *WEIGHTS, *SUMS)
        yield node("ms.QGemm", a, *BYTES, b, *WEIGHTS)
        yield node("ms.MatMulIntegerToFloat", a, b, f32(0.05), f32(0.01), u8(50))
        yield node("ms.DynamicQuantizeMatMul", x(rows, 256), b, f32(0.01))
        codes = w(columns, 8, 16, dtype=u8, within=(0, 256))
        options = {"K": 256, "N": columns, "bits": 4, "block_size": 32}
        yield node("ms.MatMulNBits", x(rows, 256), codes, w(columns * 8), **options)
    yield node("MatMulInteger", x(4 * n, 32, 64, dtype=u8), x(4 * n, 64, 32, dtype=u8))
    table = w(1000, 256, dtype=u8), index(64 * n, below=1000), w(1000, 8)
    yield node("ms.GatherBlockQuantized", *table, bits=8, block_size=32)

    for batch, size in [(1, 256), (8, 64)]:
        for gates, zero_point in [
            (w(2, size, 4 * size, dtype=i8), i8(0)),
            (w(2, size, 4 * size, dtype=u8), u8(50)),
        ]:
            encoding = floats(0.001, 0.001), np.full(2, zero_point)
            operands = x(8 * n, batch, size), gates, gates, *[None] * 5, *encoding, *encoding
            yield node(
                "ms.DynamicQuantizeLSTM", *operands, hidden_size=size, direction="bidirectional"
            )
    operands = x(n, 64, 256, dtype=u8), w(256, 768, dtype=i8), w(768), f32(0.05), f32(0.001)
    yield node("ms.QAttention", *operands, None, u8(50), i8(0), num_heads=4)

    a = x(*shape, dtype=u8), *BYTES
    yield from (node(f"ms.QLinear{name}", *a, *a, *SUMS) for name in ("Add", "Mul"))
    yield from (node(f"ms.QLinear{name}", *a, *BYTES) for name in ("LeakyRelu", "Sigmoid"))
    yield node("ms.QLinearSoftmax", *a, f32(1 / 256), u8(0), axis=-1, opset_=13)
    yield node("ms.QLinearWhere", x(*shape, dtype=bool), *a, *a, *SUMS)
    yield node("ms.QLinearConcat", *SUMS, *a, *a, axis=1)
    yield node("ms.QLinearGlobalAveragePool", pixels, *BYTES, *BYTES)
    yield node("ms.QLinearAveragePool", pixels, *BYTES, *BYTES, kernel_shape=[3, 3])
