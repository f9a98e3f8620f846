"""The sweep's element-wise operators, casts and copies."""

import numpy as np
from bench.sweep_case import f16, f32, f64, i8, i16, i32, i64, in_both_layouts, node, u8, w, x
from onnx.helper import np_dtype_to_tensor_dtype

FUNCTIONS = {
    (-4, 4): """Abs Asinh Atan Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish IsInf
        IsNaN LeakyRelu Mish Neg Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Tanh
        ThresholdedRelu ms.Gelu ms.FastGelu ms.QuickGelu""",
    (-1, 1): "Acos Asin Atanh Tan",
    (1, 100): "Acosh Log Reciprocal Sqrt",
}
OTHER_TYPES = {
    f64: "Abs Exp Floor Log Neg Relu Sigmoid Sin Sqrt Tanh",
    f16: "Exp Relu Sigmoid Sqrt",
    i32: "Abs BitwiseNot Neg Relu Sign",
    i64: "Abs Neg Sign",
    i8: "Abs Relu",
    u8: "BitwiseNot",
    bool: "Not",
}
BINARIES = {
    f32: "Add Div Equal Greater GreaterOrEqual Less LessOrEqual Max Mean Min Mul PRelu Sub Sum",
    f64: "Add Div Less Max Mul",
    f16: "Add Mul",
    i64: "Add Equal Less Min Mul",
    i32: "Add BitwiseAnd BitwiseOr Equal Greater Max Mul Sub",
    i16: "Add",
    u8: "Add BitwiseXor Equal Greater Max Mul",
    bool: "And Equal Or Xor",
}
CASTS = [(f32, to) for to in (f16, f64, i64, i32, u8, bool)]
CASTS += [(source, f32) for source in (f16, f64, i64, i32, i16, i8, u8, bool)]
CASTS += [(i64, i32), (i32, i64), (bool, i64), (i64, bool), (u8, i32)]


def arithmetic(n):
    shape = (64 * n, 512)
    for within, names in FUNCTIONS.items():
        yield from (node(name, x(*shape, within=within)) for name in names.split())
    for dtype, names in OTHER_TYPES.items():
        for name in names.split():
            within = (1, 100) if name in FUNCTIONS[1, 100] else None
            yield node(name, x(*shape, dtype=dtype, within=within))
    yield node("Gelu", x(*shape), approximate="tanh")
    yield node("Swish", x(*shape), opset=24)
    yield from (node(name, x(*shape, within=(0, 2)), opset=29) for name in ("Expm1", "Log1p"))
    yield from (node(name, x(*shape), x(*shape), opset=29) for name in ("GeGLU", "SwiGLU"))
    yield node("ms.BiasGelu", x(*shape), w(512))
    for dtype, names in BINARIES.items():
        yield from (node(name, *[x(*shape, dtype=dtype)] * 2) for name in names.split())
    for dtype in (i32, i64, u8):
        for name in ("Div", "Mod"):
            yield node(name, x(*shape, dtype=dtype), x(*shape, dtype=dtype, within=(1, 50)))
            yield node(name, x(*shape, dtype=dtype), dtype(7))
    yield node("Mod", x(*shape), x(*shape, within=(0.5, 1)), fmod=1)
    yield node("BitShift", x(*shape, dtype=u8), u8(3), direction="RIGHT")
    yield node("Pow", x(*shape, within=(0.1, 4)), x(*shape))
    yield from (node("Pow", x(*shape, within=(0.1, 4)), f32(p)) for p in (2, 3, 0.5, -1, 2.2))
    yield node("Pow", f32(10), x(*shape))
    yield node("Pow", x(*shape, dtype=i32), i32(2))
    yield node("Sum", *[x(*shape)] * 4)
    for dtype in (f32, f64, i32, i64, u8):
        yield node("Clip", x(*shape, dtype=dtype), dtype(1), dtype(6))
        yield node("Where", x(*shape, dtype=bool), *[x(*shape, dtype=dtype)] * 2)
    yield node("Where", x(*shape, dtype=bool), x(*shape), f32(0))
    yield node("Where", x(512, dtype=bool), f32(-1), x(*shape))
    yield node("Greater", x(*shape), f32(0))
    for source, to in CASTS:
        within = (0, 200) if source is f32 else None
        code = np_dtype_to_tensor_dtype(np.dtype(to))
        yield node("Cast", x(*shape, dtype=source, within=within), to=code)
    yield node("CastLike", x(*shape, dtype=i32), f32(0))
    yield node("BitCast", x(*shape), to=6, opset=26)


def broadcasts(n):
    for a, b in [
        ((64 * n, 512), ()),
        ((64 * n, 512), (512,)),
        ((64 * n, 512), (64 * n, 1)),
        ((64 * n, 1), (1, 512)),
        ((10000 * n, 3), (3,)),
        ((10000 * n, 3), (10000 * n, 1)),
        ((100 * n, 1, 3), (1, 100, 3)),
        ((8 * n, 8, 16, 32), (8 * n, 1, 16, 1)),
    ]:
        yield node("Mul", x(*a), x(*b))
        yield node("Less", x(*a, dtype=i32), x(*b, dtype=i32))
    for image in [(1, 3, 64 * n, 160), (1, 64, 16 * n, 32)]:
        yield from in_both_layouts("Sub", x(*image), w(image[1], 1, 1))
        yield from in_both_layouts("PRelu", x(*image), w(image[1], 1, 1))
        yield from in_both_layouts("Mul", x(*image), x(1, 1, *image[2:]))


def copies(n):
    for dtype in (f32, u8, f16, i64):
        yield node("Transpose", x(128 * n, 256, dtype=dtype), perm=[1, 0])
        yield node("Transpose", x(1, 64 * n, 160, 3, dtype=dtype), perm=[0, 3, 1, 2])
        yield node("Transpose", x(1, 3, 64 * n, 160, dtype=dtype), perm=[0, 2, 3, 1])
    for perm in ([0, 2, 1, 3], [0, 2, 3, 1], [3, 2, 1, 0]):
        yield node("Transpose", x(2, 32 * n, 8, 64), perm=perm)
    yield node("Transpose", x(4 * n, 8, 8, 32, 2, 2), perm=[0, 1, 4, 2, 5, 3])
    cube = x(16 * n, 32, 64)
    for axis in range(3):
        yield node("Concat", cube, cube, axis=axis)
        yield node("Split", cube, axis=axis, num_outputs=2, outputs=2)
        yield from (node("Slice", cube, [1], [2**30], [axis], [step]) for step in (1, 2))
        yield node("Slice", cube, [-1], [-(2**30)], [axis], [-1])
    for dtype in (f32, u8):
        yield node("Concat", *[x(10000 * n, 1, dtype=dtype)] * 3, axis=1)
        yield node("Split", x(10000 * n, 4, dtype=dtype), axis=1, num_outputs=4, outputs=4)
        yield node("Slice", x(10000 * n, 6, dtype=dtype), [0], [4], [1])
        yield node("Expand", x(64 * n, 1, dtype=dtype), [1, 512])
        yield node("Expand", x(10000 * n, 1, dtype=dtype), [1, 3])
    yield node("Expand", x(1, 512), [64 * n, 1])
    yield from (node(name, cube) for name in ("Identity", "Flatten", "Dropout", "Size", "Squeeze"))
    yield node("Reshape", cube, [-1, 16])
    yield node("Unsqueeze", cube, [1])
    for channels in (3, 32):
        image = x(1, 4 * channels, 16 * n, 512 // channels)
        for mode in ("DCR", "CRD"):
            yield from in_both_layouts("DepthToSpace", image, blocksize=2, mode=mode)
        image = x(1, channels, 32 * n, 1024 // channels // 2 * 2)
        yield from in_both_layouts("SpaceToDepth", image, blocksize=2)


def cases(n):
    return [*arithmetic(n), *broadcasts(n), *copies(n)]
