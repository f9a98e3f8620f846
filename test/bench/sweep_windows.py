"""The sweep's convolutions and pooling."""

from bench.sweep_case import f64, in_both_layouts, node, u8, w, x


def conv(op_type, image, outputs, size, stride=1, dilation=1, group=1):
    axes, channels = len(image) - 1, image[0]
    is_transposed = op_type == "ConvTranspose"
    filters = (channels, outputs // group) if is_transposed else (outputs, channels // group)
    padding = (size - stride) // 2 if is_transposed else size // 2 * dilation
    attributes = {"pads": [padding] * 2 * axes}
    for name, value in [("strides", stride), ("dilations", dilation)]:
        attributes |= {name: [value] * axes} if value > 1 else {}
    attributes |= {"group": group} if group > 1 else {}
    weights = w(*filters, *[size] * axes)
    return in_both_layouts(op_type, x(1, *image), weights, w(outputs), **attributes)


def convolutions(n):
    planes = {c: (c, h * n, width) for c, h, width in [(1, 64, 128), (3, 32, 128), (32, 8, 32)]}
    signals = {c: (c, length * n) for c, length in [(1, 8000), (64, 128)]}
    volumes = {c: (c, 4 * n, side, side) for c, side in [(1, 24), (16, 8)]}
    # The image, the outputs, the size, the stride, the dilation, the groups.
    for row in [
        *[(planes[1], outputs, size) for outputs, size in [(1, 3), (1, 11), (16, 3)]],
        *[(planes[3], *rest) for rest in [(3, 1), (3, 5, 1, 1, 3), (32, 3, 2), (32, 7, 2)]],
        (planes[3], 96, 16, 16),
        *[(planes[32], *rest) for rest in [(1, 1), (1, 3), (3, 9), (64, 1), (32, 3), (32, 5)]],
        *[(planes[32], 32, 3, *rest) for rest in [(2,), (1, 4), (1, 1, 4), (1, 1, 32), (2, 1, 32)]],
        (planes[32], 32, 7, 1, 1, 32),
        (planes[32], 64, 3, 1, 1, 32),
        *[(signals[1], *rest) for rest in [(1, 31), (64, 10, 5), (128, 256, 128)]],
        *[(signals[64], *rest) for rest in [(1, 7), (64, 1), (64, 3), (64, 7, 1, 3), (64, 4, 2)]],
        (signals[64], 64, 31, 1, 1, 64),
        *[(volumes[1], outputs, 3) for outputs in (1, 16)],
        *[(volumes[16], 16, 3, *rest) for rest in [(), (2,), (1, 1, 16)]],
    ]:
        yield from conv("Conv", *row)
    for row in [
        (planes[1], 1, 4, 2),
        *[(planes[32], *rest) for rest in [(1, 4, 2), (3, 4, 2), (32, 2, 2), (32, 4, 2), (32, 3)]],
        (planes[32], 32, 4, 2, 1, 32),
        *[(signals[64], *rest) for rest in [(1, 16, 8), (1, 256, 64), (32, 16, 8)]],
        (volumes[16], 8, 2, 2),
    ]:
        yield from conv("ConvTranspose", *row)
    yield node("Conv", x(1, *planes[32]), x(32, 32, 3, 3))
    yield node("ms.FusedConv", x(1, *planes[32]), w(32, 32, 3, 3), activation="Relu")


def pooling(n):
    for shape in [
        (1, 1, 128 * n, 256),
        (1, 3, 64 * n, 160),
        (1, 64, 16 * n, 32),
        (1, 1, 32000 * n),
        (1, 64, 512 * n),
        (1, 16, 8 * n, 16, 16),
    ]:
        image, axes = x(*shape), len(shape) - 2
        variants = in_both_layouts if shape[1] > 1 else lambda *a, **k: [node(*a, **k)]
        for name in ("MaxPool", "AveragePool"):
            yield from variants(name, image, kernel_shape=[2] * axes, strides=[2] * axes)
            yield from variants(name, image, kernel_shape=[3] * axes, pads=[1] * 2 * axes)
            if axes < 3:
                yield from variants(name, image, kernel_shape=[9] * axes, pads=[4] * 2 * axes)
            yield from variants(f"Global{name}", image)
    image, halving = (1, 16, 32 * n, 64), {"kernel_shape": [2, 2], "strides": [2, 2]}
    yield from in_both_layouts("LpPool", x(*image), **halving)
    yield from in_both_layouts("GlobalLpPool", x(*image))
    yield from in_both_layouts("MaxPool", x(*image), kernel_shape=[3, 3], dilations=[2, 2])
    for dtype in (u8, f64):
        yield from in_both_layouts("MaxPool", x(*image, dtype=dtype), **halving)


def cases(n):
    return [*convolutions(n), *pooling(n)]
