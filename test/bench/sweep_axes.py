"""The sweep's reductions, normalisations and other operators along an axis."""

from bench.sweep_case import f32, f64, i32, i64, in_both_layouts, index, node, u8, w, x


def reductions(n):
    cube = x(16 * n, 32, 64, within=(0.9, 1.1))
    for name in [
        "L1",
        "L2",
        "LogSum",
        "LogSumExp",
        "Max",
        "Mean",
        "Min",
        "Prod",
        "Sum",
        "SumSquare",
    ]:
        yield from (node(f"Reduce{name}", cube, [axis]) for axis in range(3))
    for name in ("ReduceSum", "ReduceMax", "ReduceL2"):
        yield node(name, cube)
        yield node(name, cube, [0, 2])
        yield from (node(name, x(10000 * n, 3), [axis]) for axis in (0, 1))
        yield from in_both_layouts(name, x(1, 3, 64 * n, 160), [1])
        yield from in_both_layouts(name, x(1, 64, 16 * n, 32), [2, 3])
    for dtype in (f64, i32, i64, u8):
        for axis in (1, 2):
            typed = x(*cube.shape, dtype=dtype)
            yield node("ReduceMax", typed, [axis])
            yield node("ArgMax", typed, axis=axis)
            if dtype is not u8:
                yield node("ReduceSum", typed, [axis])
    for axis in range(3):
        yield from (node(name, cube, axis=axis) for name in ("ArgMax", "ArgMin"))
        yield node("CumSum", cube, axis)
        yield node("CumProd", cube, axis, opset=26)
        yield node("TopK", cube, [5], axis=axis, outputs=2)
    yield node("CumSum", x(32000 * n, dtype=i64), 0)
    yield node("CumSum", cube, 2, reverse=1, exclusive=1)
    yield node("ArgMax", x(1, 32000 * n), axis=1)
    yield node("ArgMax", cube, axis=2, select_last_index=1)
    for channels in (2, 21):
        yield from in_both_layouts("ArgMax", x(1, channels, 16 * n, 128), axis=1)
    yield from (node("TopK", x(1, 20000 * n), [k], outputs=2) for k in (1, 50, 1000))
    yield node("TopK", x(1, 2000 * n), [2000 * n], outputs=2)
    yield node("TopK", x(32 * n, 1024), [20], largest=0, outputs=2)
    yield node("TopK", x(32 * n, 1024, dtype=i64), [20], outputs=2)


def normalizations(n):
    cube = x(16 * n, 32, 64)
    for name in ("Softmax", "LogSoftmax", "Hardmax", "LpNormalization"):
        yield from (node(name, cube, axis=axis) for axis in range(3))
        yield from (node(name, x(*shape), axis=1) for shape in [(10000 * n, 3), (1, 32000 * n)])
        yield from in_both_layouts(name, x(1, 21, 16 * n, 96), axis=1)
    yield node("Softmax", x(*cube.shape, dtype=f64))
    for width in (16, 768):
        rows, gain = x(1, 32768 * n // width, width), w(width)
        yield node("LayerNormalization", rows, gain, gain)
        yield node("RMSNormalization", rows, gain, opset=23)
        yield node("SimplifiedLayerNormalization", rows, gain)
        yield node("ms.SkipLayerNormalization", rows, rows, gain, gain)
        yield node("ms.SkipSimplifiedLayerNormalization", rows, rows, gain)
    for shape in [
        (1, 3, 64 * n, 160),
        (1, 64, 16 * n, 32),
        (1, 64, 512 * n),
        (1, 16, 8 * n, 16, 16),
    ]:
        image, gain = x(*shape), w(shape[1], within=(0.5, 1))
        yield from in_both_layouts("BatchNormalization", image, *[gain] * 4)
        yield from in_both_layouts("InstanceNormalization", image, gain, gain)
        groups = max(1, shape[1] // 8)
        yield from in_both_layouts("GroupNormalization", image, gain, gain, num_groups=groups)
    yield from in_both_layouts("LRN", x(1, 64, 16 * n, 32), size=5)
    yield node("MeanVarianceNormalization", x(1, 64, 16 * n, 32))
    for name in ("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"):
        yield node(name, x(64 * n, 512, dtype=f32), index(64 * n, below=512))


def cases(n):
    return [*reductions(n), *normalizations(n)]
