"""The sweep's sampling, indexing and selection, signals and generators."""

import numpy as np
from bench.sweep_case import Operand, f32, floats, i32, i64, in_both_layouts, index, node, u8, w, x


class Ascending(Operand):
    """Distinct indices, evenly spaced."""

    def make(self, generator):
        count = np.prod(self.shape)
        return (np.arange(count) * (self.high // count)).reshape(self.shape)


def resizing(n):
    """ONNX Runtime finds positions in float32, so long axes have scales that keep them exact."""

    def resize(image, *scales, **attributes):
        operands = image, None, floats(1, 1, *scales)
        if image.shape[1] == 1:
            return [node("Resize", *operands, **attributes)]
        return in_both_layouts("Resize", *operands, **attributes)

    for mode in ("nearest", "linear", "cubic"):
        for image in [x(1, 1, 32 * n, 256), x(1, 3, 32 * n, 96), x(1, 64, 8 * n, 16)]:
            yield from resize(image, 2, 2, mode=mode)
        yield from resize(x(1, 3, 108 * n, 1920), 0.25, 0.25, mode=mode)
        yield from resize(x(1, 21, 16 * n, 32), 1.75, 2.375, mode=mode)
    for mode in ("nearest", "linear"):
        yield from resize(x(1, 3, 108 * n, 1920, dtype=u8), 0.25, 0.125, mode=mode)
        yield from resize(x(1, 32, 256 * n), 4, mode=mode)
        yield from resize(x(1, 1, 16000 * n), 2, mode=mode)
        yield from resize(x(1, 8, 4 * n, 12, 12), 2, 2, 2, mode=mode)
        yield from resize(x(1, 32, 32 * n, 64), 0.5, 0.5, mode=mode)
        yield node("Resize", x(1, 32 * n, 96, 3), None, floats(1, 2, 2, 1), mode=mode)
        yield node("Upsample", x(1, 16, 16 * n, 32), floats(1, 1, 2, 2), mode=mode, opset=9)
    for mode in ("linear", "cubic"):
        yield from resize(x(1, 3, 64 * n, 512), 0.25, 0.25, mode=mode, antialias=1)
    corners = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
    yield from resize(x(1, 19, 4 * n, 16), 8, 8, **corners)


def warping(n):
    for channels, height in [(1, 64 * n), (3, 32 * n), (32, 8 * n)]:
        image, grid = x(1, channels, height, 64), x(1, height, 64, 2, within=(-1.1, 1.1))
        for mode in ("linear", "nearest", "cubic"):
            yield from in_both_layouts("GridSample", image, grid, mode=mode)[: 1 + (channels > 1)]
        for padding in ("border", "reflection"):
            yield node("GridSample", image, grid, padding_mode=padding, align_corners=1)
    yield node("GridSample", x(256 * n, 1, 16, 16), x(256 * n, 9, 9, 2, within=(-1, 1)))
    yield node("GridSample", x(1, 4, 8 * n, 16, 16), x(1, 8 * n, 16, 16, 3, within=(-1, 1)))
    yield node("AffineGrid", x(1, 2, 3), [1, 3, 64 * n, 128])
    yield node("AffineGrid", x(1, 3, 4), [1, 3, 8 * n, 32, 32])
    corners = np.sort(np.random.default_rng(0).uniform(0, 31, (8 * n, 2, 2)).astype(f32), axis=1)
    boxes, batches = corners.reshape(-1, 4), np.zeros(8 * n, i64)
    for channels, mode, ratio in [(64, "avg", 2), (64, "avg", 0), (64, "max", 2), (1, "avg", 2)]:
        options = {"output_height": 7, "output_width": 7, "sampling_ratio": ratio, "mode": mode}
        yield from in_both_layouts("RoiAlign", x(1, channels, 32, 32), boxes, batches, **options)
    regions = np.pad(boxes, [(0, 0), (1, 0)])
    yield node("MaxRoiPool", x(1, 64, 32, 32), regions, pooled_shape=[7, 7])
    for channels in (3, 32):
        image, filters = x(1, channels, 8 * n, 32), w(32, channels, 3, 3)
        operands = image, filters, x(1, 18, 8 * n, 32), w(32), x(1, 9, 8 * n, 32)
        yield from in_both_layouts("DeformConv", *operands, pads=[1] * 4, opset=22)
    yield node("Col2Im", x(1, 8 * 9, 16 * n * 32), [16 * n, 32], [3, 3], pads=[1] * 4)
    yield node("Col2Im", x(1, 3 * 64, 8 * n * 16), [64 * n, 128], [8, 8], strides=[8, 8])
    yield node("Col2Im", x(1, 512, 64 * n), [1, 128 * (64 * n + 3)], [1, 512], strides=[1, 128])
    halving = {"kernel_shape": [2, 2], "strides": [2, 2]}
    for channels, height in [(1, 512 * n), (32, 16 * n)]:
        image = x(1, channels, height, 64)
        yield from in_both_layouts("MaxPool", image, outputs=2, **halving)[: 1 + (channels > 1)]
        maxima = (1, channels, height // 2, 32)
        places = Ascending(maxima, i64, 0, channels * height * 64)
        yield node("MaxUnpool", x(*maxima), places, **halving)
    yield node("MaxPool", x(1, 8, 64 * n, 64), outputs=2, kernel_shape=[3, 3], pads=[1] * 4)


def padding(n):
    for mode in ("constant", "reflect", "edge", "wrap"):
        for image in [x(1, 3, 64 * n, 160), x(1, 64, 16 * n, 32)]:
            yield from in_both_layouts("Pad", image, [0, 0, 3, 3] * 2, mode=mode)
        yield from in_both_layouts("Pad", x(1, 64, 512 * n), [0, 0, 7] * 2, mode=mode)
        yield node("Pad", x(1, 32000 * n), [0, 256] * 2, mode=mode)
        yield node("Pad", x(64 * n, 160, 3, dtype=u8), [4, 4, 0] * 2, mode=mode)
    yield node("Pad", x(10000 * n, 3), [0, 0, 0, 1], f32(1))
    yield node("CenterCropPad", x(3, 64 * n, 160), [3, 60 * n, 170])
    for shape, repeats in [
        ((32, 64), (16 * n, 1)),
        ((32 * n, 64), (1, 16)),
        ((10000 * n, 1), (1, 3)),
        ((500 * n, 3), (1, 20)),
        ((4 * n, 16, 16), (2, 4, 4)),
    ]:
        yield from (node("Tile", x(*shape, dtype=dtype), repeats) for dtype in (f32, u8))


def indexing(n):
    cube = (16 * n, 32, 64)
    for axis, extent in enumerate(cube):
        yield node("Gather", x(*cube), index(extent, below=extent), axis=axis)
        yield node("Gather", x(*cube), 1, axis=axis)
        yield node("GatherElements", x(*cube), index(*cube, below=extent), axis=axis)
        operands = x(*cube), index(*cube, below=extent), x(*cube)
        yield node("ScatterElements", *operands, axis=axis, reduction="add")
        yield node("Compress", x(*cube), x(extent, dtype=bool), axis=axis)
    yield node("Gather", w(5000, 128), index(256 * n, below=5000))
    yield node("Gather", x(64 * n, 729), np.flatnonzero(np.tri(27, k=-1)), axis=1)
    yield node("Gather", x(1000, 3), index(10000 * n, below=1000))
    yield node("Gather", x(10000 * n, 3), [2, 1, 0], axis=1)
    yield from (node("Gather", w(256, dtype=t), index(32000 * n, below=256)) for t in (f32, u8))
    yield node("Gather", w(256), x(32000 * n, dtype=i32, within=(0, 256)))
    yield node("GatherElements", x(*cube, dtype=u8), index(*cube, below=64), axis=2)
    yield node("GatherND", x(128, 128), index(16000 * n, 2, below=128))
    yield node("GatherND", x(32, 32, 64), index(512 * n, 2, below=32))
    yield node("GatherND", x(8 * n, 256, 3), index(8 * n, 512, 1, below=256), batch_dims=1)
    order = np.random.default_rng(0).permutation(512 * n)
    yield node("ScatterND", x(512 * n, 64), order[::2, None].copy(), x(256 * n, 64))
    yield node(
        "ScatterND", x(512, 64), index(512 * n, 1, below=512), x(512 * n, 64), reduction="add"
    )
    points = np.stack([np.repeat(order, 16), np.tile(np.arange(16), 512 * n)], axis=1)
    yield node("ScatterND", x(512 * n, 64), points, x(len(points)))
    rows = np.tile(order[::2, None], 64)
    yield node("ScatterElements", x(512 * n, 64), rows, x(*rows.shape))
    yield node("Scatter", x(512 * n, 64), rows, x(*rows.shape), opset=10)
    for axis, depth in [(-1, 10), (-1, 500), (0, 20)]:
        yield node("OneHot", index(32000 * n // depth, below=depth), depth, floats(0, 1), axis=axis)
    for dtype in (f32, i64):
        yield node("Trilu", x(2 * n, 128, 128, dtype=dtype))
    yield node("Trilu", x(500 * n, 8, 8), 1, upper=0)
    lengths = x(32, dtype=i64, within=(1, 16 * n))
    yield node("ReverseSequence", x(*cube), lengths)
    yield node("ReverseSequence", x(32, 16 * n, 64), lengths, batch_axis=0, time_axis=1)
    yield node("ReverseSequence", x(32, 512 * n), lengths, batch_axis=0, time_axis=1)


def selection(n):
    for shape in [(32000 * n,), (16 * n, 32, 64)]:
        yield node("NonZero", x(*shape, dtype=bool))
    yield node("NonZero", x(128 * n, 256))
    yield node("Compress", x(32000 * n), x(32000 * n, dtype=bool))
    yield node("Compress", x(8000 * n, 4), x(8000 * n, dtype=bool), axis=0)
    for values in [index(4000 * n, below=100), index(4000 * n, below=2**40), x(4000 * n)]:
        yield node("Unique", values, outputs=4)
    yield node("Unique", index(4000 * n, below=1000), sorted=0)
    yield node("Unique", index(1000 * n, 3, below=10), axis=0, outputs=4)
    for classes, kept, threshold in [(1, 100, 0.0), (1, 1000, 0.9), (20, 20, 0.5)]:
        boxes = x(1, 1000 * n, 4, within=(0, 1)), x(1, classes, 1000 * n, within=(0, 1))
        limits = [kept], floats(0.5), floats(threshold)
        yield node("NonMaxSuppression", *boxes, *limits)


def signals(n):
    for length in (64, 400, 512, 509):
        yield node("DFT", x(8192 * n // length, length, 2), None, 1)
    yield node("DFT", x(16 * n, 512, 1), None, 1, onesided=1)
    yield node("DFT", x(16 * n, 512, 2), None, 1, inverse=1)
    yield node("DFT", x(n, 64, 64, 2), None, 1)
    for length, step in [(400, 160), (512, 128), (16, 4)]:
        yield node("STFT", x(1, 4000 * n, 1), step, w(length))
    for name in ("BlackmanWindow", "HammingWindow", "HannWindow"):
        yield node(name, x(dtype=i64, within=(4000 * n, 4000 * n + 1)))
    bands = x(dtype=i64, within=(80, 81))
    yield node("MelWeightMatrix", bands, 512 * n, 16000, f32(0), f32(8000))
    yield from (node("Det", x(4096 * n // size**2, size, size)) for size in (2, 3, 4, 16))


def generators(n):
    shape = (64 * n, 256)
    for dtype in (f32, i64):
        yield node("Range", x(dtype=dtype, within=(0, 1)), dtype(32000 * n), dtype(1))
    yield node("EyeLike", x(*shape))
    yield node("Bernoulli", x(*shape, within=(0, 1)))
    yield node("Multinomial", x(8 * n, 1000), sample_size=10)
    for name in ("RandomNormal", "RandomUniform"):
        yield node(name, shape=shape)
        yield node(f"{name}Like", x(*shape))


def cases(n):
    families = resizing, warping, padding, indexing, selection, signals, generators
    return [case for family in families for case in family(n)]
