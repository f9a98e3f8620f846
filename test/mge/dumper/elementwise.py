"""Element-wise operators, conversions and reductions."""

from functools import partial

import megengine.functional as F
import numpy as np
from case import Case, builtin_call, qint8
from megengine.core.ops import builtin
from megengine.core.tensor import dtype

# For each number of inputs and range of the first one, the modes that take it.
FLOAT_MODES = {
    (
        1,
        -7,
        7,
    ): "RELU ABS CEIL COS EXP EXPM1 FLOOR NEGATE SIGMOID SIN TANH FAST_TANH ROUND ERF ERFC "
    "H_SWISH SILU GELU SINH COSH ASINH SOFTPLUS RELU6 HSIGMOID LOGSIGMOID SQUARE SIGN",
    (1, -0.99, 0.99): "ACOS ASIN ERFINV ATANH TAN LOG1P",
    (1, 0.01, 1.99): "LOG SQRT ERFCINV",
    (1, 1.1, 5): "ACOSH",
    (2, -7, 7): "ABS_GRAD ADD FLOOR_DIV MAX MIN MOD MUL SIGMOID_GRAD SUB SWITCH_GT0 TANH_GRAD "
    "TRUE_DIV LOG_SUM_EXP LT LEQ EQ FUSE_ADD_RELU FUSE_ADD_SIGMOID FUSE_ADD_TANH FAST_TANH_GRAD "
    "ATAN2 H_SWISH_GRAD FUSE_ADD_H_SWISH SILU_GRAD GELU_GRAD ASINH_GRAD PRELU SOFTPLUS_GRAD "
    "RELU6_GRAD HSIGMOID_GRAD",
    (2, 1.1, 3): "POW ACOSH_GRAD",
    (2, -0.9, 0.9): "ATANH_GRAD",
    (3, -3, 3): "COND_LEQ_MOV COND_LT_MOV FUSE_MUL_ADD3 CLIP PRELU_GRAD",
    (4, -3, 3): "FUSE_MUL_ADD4",
}
INTEGER_MODES = {
    1: "RELU ABS NEGATE SQUARE SIGN RELU6",
    2: "ADD SUB MUL FLOOR_DIV MOD MAX MIN LT LEQ EQ RMULH SWITCH_GT0 ABS_GRAD FUSE_ADD_RELU",
    3: "COND_LEQ_MOV COND_LT_MOV CLIP",
}
QUANTIZED_MODES = {
    1: "QRELU QABS QSIGMOID QEXP QTANH QFAST_TANH QNEGATE QACOS QASIN QCEIL QCOS QEXPM1 QFLOOR "
    "QLOG QLOG1P QSIN QROUND QERF QERFINV QERFC QERFCINV QH_SWISH",
    2: "QADD QFUSE_ADD_RELU QMUL QMIN QMAX QSUB QTRUE_DIV QFUSE_ADD_SIGMOID QFUSE_ADD_TANH "
    "QABS_GRAD QFLOOR_DIV QMOD QSIGMOID_GRAD QSWITCH_GT0 QTANH_GRAD QLT QLEQ QEQ QPOW QLOG_SUM_EXP "
    "QFAST_TANH_GRAD QATAN2 QFUSE_ADD_H_SWISH QH_SWISH_GRAD",
    3: "QFUSE_MUL_ADD3 QCOND_LEQ_MOV QCOND_LT_MOV",
}


def each_mode(modes, op=builtin.Elemwise, **attributes):
    return lambda *inputs: [
        builtin_call(op(mode=mode, **attributes))(*inputs)[0] for mode in modes.split()
    ]


def elemwise_cases(draw):
    for (count, low, high), modes in FLOAT_MODES.items():
        shape = draw.shape(2)
        x = draw.uniform(low, high, *shape)
        if low < -3:
            x.flat[:4] = [0, 2.5, -0.5, 3]
        others = [draw.uniform(-2, 2, *shape) for _ in range(count - 1)]
        if count == 2:
            others = [others[0][:1]]
            others[0][0, 1] = x[0, 1]
        yield Case(f"elemwise_{count}_from_{low}", each_mode(modes), [x, *others])
    # Products stay below 2 ** 24, because MegEngine multiplies int32 as float32 on x86.
    for kind, bound in [("int32", 4000), ("int16", 180), ("int8", 11)]:
        for count, modes in INTEGER_MODES.items():
            inputs = [draw.integers(-bound, bound, 3, 5, dtype=kind) for _ in range(count)]
            inputs[-1][inputs[-1] == 0] = 1
            yield Case(
                f"elemwise_{count}_{kind}",
                each_mode(modes),
                inputs,
                undumpable=("v2",) if "SQUARE" in modes else (),
            )
    extremes = [np.append(draw.integers(-(2**31), 2**31 - 1, 6), np.int32(-(2**31))) for _ in "ab"]
    yield Case("fixed_point_product", each_mode("RMULH"), extremes)
    yield Case("shift", each_mode("SHL SHR"), [draw.integers(-99, 99, 9), draw.integers(0, 9, 9)])
    yield Case("logic", each_mode("AND OR XOR EQ LT LEQ"), [draw.mask(3, 4), draw.mask(4)])
    yield Case("not", F.logical_not, [draw.mask(7)])

    special = np.array([0, 1, -1, np.nan, np.inf, -np.inf, 2.5], "float32")
    yield Case("isnan_isinf", lambda x: [F.isnan(x), F.isinf(x)], [special])
    for kind in ["float32", "int32"]:
        inputs = [draw.integers(-2, 2, 3, 4, dtype=kind), draw.integers(-2, 2, 4, dtype=kind)]
        yield Case(f"compare_{kind}", lambda a, b: [a < b, a <= b, a == b, a != b, a > b], inputs)
    powers = [0.5, -0.5, 2, -2, 3, -1, 1.7, 4]
    yield Case("powers", lambda x: [x**p for p in powers], [draw.uniform(0.1, 3, 8)])
    yield Case("negative_base", lambda x: [x**3, x**4, x**-1], [draw.uniform(-3, -1, 8)])
    yield Case("where", F.where, [draw.mask(3, 4), draw.normal(3, 4), draw.normal(3, 4)])
    slope = draw.weights(1, 3, 1, 1)
    yield Case(
        "activations",
        lambda x: [F.leaky_relu(x), F.prelu(x, slope), F.clip(x, -1, 0.5), F.hswish(x), F.atan(x)],
        [draw.normal(1, 3, 2, 2) * 3],
    )
    yield Case("half", lambda x: F.tanh(x * x + x), [draw.normal(9).astype("float16")])


def conversion_cases(draw):
    kinds = ["float16", "int32", "int16", "int8", "uint8", "bool"]
    yield Case("casts", lambda x: [x.astype(kind) for kind in kinds], [draw.uniform(0, 99, 9)])
    yield Case("from_uint8", lambda x: x / 255, [draw.integers(0, 255, 9, dtype="uint8")])
    halves = np.arange(-3, 3, 0.25, "float32")
    yield Case("quantize_ties", lambda x: x.astype(qint8(0.5)), [np.append(halves, halves * 99)])

    def requantize(x):
        types = [qint8(0.03), dtype.quint8(0.021, 120), dtype.qint32(0.0013), qint8(0.047)]
        results = []
        for kind in types:
            x = x.astype(kind)
            results.append(x)
        return results

    yield Case("requantize", requantize, [draw.normal(16)], steps=1)
    yield Case("dequantize", lambda x: x.astype(qint8(0.03)).astype("float32"), [draw.normal(9)])
    for count, modes in QUANTIZED_MODES.items():
        compute = each_mode(modes, builtin.ElemwiseMultiType, dtype=qint8(0.031))
        yield Case(
            f"quantized_elemwise_{count}",
            lambda *xs, f=compute: f(*(x.astype(qint8(0.01 + i / 999)) for i, x in enumerate(xs))),
            [draw.uniform(0.05, 0.9, 2, 5) for _ in range(count)],
            steps=1,
        )
    x, scale, zero = draw.normal(2, 9) * 3, draw.uniform(0.1, 0.2, 1), np.float32([3])
    limits = {"qmin": -16, "qmax": 15}
    yield Case("fake_quant", builtin_call(builtin.FakeQuant(**limits)), [x, scale, zero])
    yield Case("tqt", builtin_call(builtin.TQT(**limits)), [x, np.float32([-2.3])])
    yield Case("lsq", builtin_call(builtin.LSQ(**limits)), [x, scale, zero, scale])


def reduction_cases(draw):
    functions = [F.sum, F.prod, F.min, F.max, F.mean]

    def each_reduction(x, axis):
        return [function(x, axis) for function in functions]

    x = draw.normal(*draw.shape(3))
    for axis in [None, 0, -1, (0, 2)]:
        name = "reduce_" + "_".join(map(str, np.ravel(axis)))
        reductions = partial(each_reduction, axis=axis)
        yield Case(name, reductions, [x], suits_float16=False)
        # Products of these stay within the range of float16.
        yield Case(f"{name}_near_one", reductions, [np.copysign(1 + x / 16, x)], is_sampled=False)
    yield Case("reduce_keepdims", lambda x: F.max(x, 1, keepdims=True), [x])
    # MegEngine multiplies integers as floats, which the float16 options would round.
    integers = [draw.integers(-9, 9, 3, 4)]
    yield Case("reduce_int", partial(each_reduction, axis=1), integers, suits_float16=False)
    yield Case("reduce_half", lambda x: F.mean(x, 1), [x.astype("float16")])
    yield Case("sum_of_squares", builtin_call(builtin.Reduce(mode="sum_sqr", axis=1)), [x])
    yield Case(
        "moments", lambda x: [F.var(x, 1), F.std(x), F.norm(x, axis=1), F.logsumexp(x, 0)], [x]
    )


GROUPS = [elemwise_cases, conversion_cases, reduction_cases]
