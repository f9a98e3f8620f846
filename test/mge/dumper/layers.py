"""Convolutions, pooling, normalisation, matrix products and sequences."""

from functools import partial

import megengine
import megengine.functional as F
import megengine.module as M
import numpy as np
from case import Case, builtin_call, freeze, qint8
from megengine.autodiff import GradManager
from megengine.core.ops import builtin
from megengine.core.tensor import dtype


def geometry(draw):
    return {"stride": draw.pair(1, 2), "padding": draw.pair(0, 2), "dilation": draw.pair(1, 2)}


def convolution_cases(draw):
    for name, groups in [("dense", 1), ("grouped", 2), ("depthwise", 4)]:
        for kind in [M.Conv2d, M.ConvTranspose2d]:
            module = freeze(kind(4, 4, draw.pair(1, 3), groups=groups, **geometry(draw)), draw)
            yield Case(
                f"{kind.__name__}_{name}", module, [draw.image(4)], later_runs=[[draw.image(4)]]
            )
    x = draw.image(4)
    filters = draw.normal(2, 3, 2, 3, 2)
    yield Case("conv_of_inputs", partial(F.conv2d, groups=2, **geometry(draw)), [x, filters])
    flipped = builtin.Convolution(mode="convolution", sparse="group", pad_h=1)
    yield Case("conv_flipped", builtin_call(flipped), [x, filters])
    yield Case(
        "conv_nhwc",
        builtin_call(builtin.Convolution(format="NHWC")),
        [draw.normal(1, 5, 5, 3), draw.normal(4, 2, 3, 3)],
    )
    with_z = builtin.ConvBias(format="NHWC", nonlineMode="sigmoid", dtype="float32")
    shapes = [(1, 4, 4, 3), (2, 2, 3, 3), (1, 1, 1, 2), (1, 3, 2, 2)]
    yield Case("conv_bias_z", builtin_call(with_z), [draw.normal(*shape) for shape in shapes])
    module = freeze(M.ConvTranspose2d(4, 2, 3, 2, 1, output_padding=(1, 0)), draw)
    yield Case("output_padding", module, [x])
    yield Case("conv1d", freeze(M.Conv1d(3, 2, 3, 2, 1), draw), [draw.normal(2, 3, 9)])
    volume = draw.normal(1, 2, 3, 4, 4)
    for kind, groups in [(M.Conv3d, 1), (M.Conv3d, 2), (M.ConvTranspose3d, 1)]:
        module = freeze(kind(2, 2, (2, 3, 1), (1, 2, 1), (1, 1, 0), groups=groups), draw)
        yield Case(f"{kind.__name__}_{groups}", module, [volume])
    for groups in [1, 2]:
        local = freeze(M.LocalConv2d(4, 2, 4, 5, (2, 3), (2, 1), 1, groups=groups), draw)
        yield Case(f"local_{groups}", local, [draw.normal(2, 4, 4, 5)])
        deformable = freeze(M.DeformableConv2d(4, 2, (2, 3), (2, 1), 1, groups=groups), draw)
        taps = [draw.normal(2, groups * 12, 3, 5), draw.normal(2, groups * 6, 3, 5)]
        yield Case(f"deformable_{groups}", deformable, [draw.normal(2, 4, 4, 5), *taps])
    restricted = freeze(M.RegionRestrictedConv(4, 4, 3, groups=4, padding=1), draw)
    labels = [draw.integers(0, 2, 1, 4, 5) for _ in range(2)]
    yield Case("region_restricted", restricted, [draw.normal(1, 4, 4, 5), *labels])


def quantized_cases(draw):
    def quantized(values, kind):
        return megengine.tensor(values).astype(kind)

    weights = quantized(draw.normal(4, 4, 3, 3), qint8(0.023))
    bias = quantized(draw.normal(1, 4, 1, 1), dtype.qint32(0.023 * 0.031))
    x = draw.image(4)
    for mode in ["identity", "relu", "h_swish"]:
        conv = partial(
            F.quantized.conv_bias_activation, dtype=qint8(0.17), nonlinear_mode=mode, padding=1
        )
        yield Case(
            f"int8_conv_{mode}",
            lambda x, f=conv: f(x.astype(qint8(0.031)), weights, bias),
            [x],
            steps=1,
        )
    yield Case(
        "int8_conv_transpose",
        lambda x: F.quantized.conv_transpose2d(
            x.astype(qint8(0.031)), weights, dtype=qint8(0.17), stride=2
        ),
        [x],
        steps=1,
    )
    matrix = quantized(draw.normal(3, 5), qint8(0.023))
    yield Case(
        "int8_linear",
        lambda x: F.linear(x.astype(qint8(0.031)), matrix).astype(qint8(0.07)),
        [draw.normal(2, 5)],
        steps=1,
    )
    batch_conv = builtin.BatchConvBias(format="NCHW4", nonlineMode="relu", dtype=qint8(0.1))
    packed_bias = quantized(draw.normal(1, 1, 1, 1, 4), dtype.qint32(0.023 * 0.031))
    yield Case(
        "int8_batch_conv",
        lambda x, w: builtin_call(batch_conv)(
            x.astype(qint8(0.031)), w.astype(qint8(0.023)), packed_bias
        ),
        [draw.normal(2, 2, 3, 3, 4), draw.normal(2, 4, 2, 1, 1, 4)],
        steps=1,
    )

    def pools(x):
        x = x.astype(qint8(0.031))
        return [
            F.max_pool2d(x, 3, 2, 1),
            F.avg_pool2d(x, 2),
            F.nn.interpolate(x, (9, 5), mode="bilinear"),
        ]

    yield Case("int8_pools", pools, [x], steps=1)


def pooling_cases(draw):
    x = draw.image()
    window = {"kernel_size": draw.pair(2, 3), "stride": draw.pair(1, 3), "padding": draw.pair(0, 1)}
    modes = ["average", "average_count_exclude_padding"]
    yield Case(
        "pools",
        lambda x: [F.max_pool2d(x, **window), *(F.avg_pool2d(x, **window, mode=m) for m in modes)],
        [x],
    )
    sizes = [1, draw.pair(2, 5)]
    yield Case(
        "adaptive_pools",
        lambda x: [
            f(x, size) for f in (F.adaptive_avg_pool2d, F.adaptive_max_pool2d) for size in sizes
        ],
        [x],
        later_runs=[[draw.image()]],
    )
    window = {"kernel_size": draw.pair(2, 3), **geometry(draw)}
    x = draw.normal(1, 2, 6, 5)
    yield Case("sliding_window", partial(F.sliding_window, **window), [x])
    patches = F.sliding_window(megengine.tensor(x), **window).shape
    yield Case(
        "sum_of_windows",
        partial(F.sliding_window_transpose, output_size=(6, 5), **window),
        [draw.normal(*patches)],
    )


def normalization_cases(draw):
    x = draw.normal(2, 4, 3, 2)
    for name, module in {
        "batch_norm": M.BatchNorm2d(4),
        "layer_norm": M.LayerNorm((3, 2)),
        "layer_norm_plain": M.LayerNorm(2, affine=False),
        "group_norm": M.GroupNorm(2, 4),
        "group_norm_plain": M.GroupNorm(1, 4, affine=False),
        "instance_norm": M.InstanceNorm(4),
        "general_norm": M.GeneralNorm((4, 3), (1, 2)),
        "lrn": M.LocalResponseNorm(3, 1.5, 0.2, 0.6),
    }.items():
        undumpable = ("v2",) if name in ("group_norm", "instance_norm") else ()
        yield Case(name, freeze(module, draw), [x], undumpable=undumpable)
    yield Case("batch_norm_1d", freeze(M.BatchNorm1d(4), draw), [draw.normal(3, 4)])
    yield Case(
        "softmax", lambda x: [F.softmax(x, 1), F.softmax(x, -1), F.logsoftmax(x, 2)], [x * 9]
    )


def algebra_cases(draw):
    m, k, n = draw.shape(3)
    yield Case("matmul", F.matmul, [draw.normal(m, k), draw.normal(k, n)])
    transposed = partial(F.matmul, transpose_a=True, transpose_b=True)
    yield Case("matmul_transposed", transposed, [draw.normal(2, k, m), draw.normal(2, n, k)])
    yield Case("matmul_broadcast", F.matmul, [draw.normal(2, 3, m, k), draw.normal(k, n)])
    yield Case(
        "matmul_vector",
        lambda a, b: [F.matmul(a, b), F.dot(b, b)],
        [draw.normal(m, k), draw.normal(k)],
    )
    yield Case(
        "matmul_int",
        F.matmul,
        [draw.integers(-99, 99, m, k, dtype="int8"), draw.integers(-99, 99, k, n, dtype="int8")],
    )
    yield Case("linear", freeze(M.Linear(k, n), draw), [draw.normal(2, m, k)])
    yield Case("inverse", F.matinv, [draw.normal(2, 4, 4) / 2 + np.float32(np.eye(4)[::-1] * 3)])

    def decompose(x):
        u, s, vt = F.svd(x, full_matrices=False)
        return [F.abs(u), s, F.abs(vt), F.matmul(u * F.expand_dims(s, 1), vt)]

    yield Case("svd_tall", decompose, [draw.normal(2, 5, 3)])
    yield Case("svd_wide", decompose, [draw.normal(2, 3, 4)])
    yield Case(
        "singular_values", builtin_call(builtin.SVD(compute_uv=False), 3), [draw.normal(4, 3)]
    )


def flattened(module):
    def call(*inputs):
        y, state = module(*inputs)
        return [y, *state] if isinstance(state, tuple) else [y, state]

    return call


def sequence_cases(draw):
    x, h = draw.normal(2, 3), draw.normal(2, 4)
    for activation in ["tanh", "relu"]:
        yield Case(
            f"rnn_cell_{activation}", freeze(M.RNNCell(3, 4, nonlinearity=activation), draw), [x, h]
        )
    cell = freeze(M.LSTMCell(3, 4), draw)
    yield Case("lstm_cell", lambda x, h, c: cell(x, (h, c)), [x, h, draw.normal(2, 4)])
    steps = draw.normal(draw.between(2, 5), 2, 3)
    for kind in [M.RNN, M.LSTM]:
        for name, attributes in {
            "plain": {},
            "unbiased": {"bias": False, "batch_first": True},
            "deep": {"num_layers": 2, "bidirectional": True},
        }.items():
            module = freeze(kind(3, 4, **attributes), draw)
            yield Case(f"{kind.__name__}_{name}", flattened(module), [steps])
    module = freeze(M.RNN(3, 4, num_layers=2, nonlinearity="relu"), draw)
    yield Case("RNN_with_state", flattened(module), [steps, draw.normal(2, 2, 4)])
    attention = freeze(M.MultiHeadAttention(4, 2), draw)
    q, kv = draw.normal(2, 3, 4), draw.normal(2, 5, 4)
    yield Case("attention", lambda q, kv: attention(q, kv, kv, need_weights=True), [q, kv])
    yield Case(
        "attention_masked",
        lambda q, kv, mask: attention(q, kv, kv, attn_mask=mask)[0],
        [q, kv, draw.normal(3, 5)],
    )


def gradients_of(function):
    """The gradients of all inputs but the last, which is the gradient of the result."""

    def backward(*inputs):
        with GradManager().attach(inputs[:-1]) as manager:
            manager.backward(function(*inputs[:-1]), inputs[-1])
        return [x.grad for x in inputs[:-1]]

    return backward


def gradient_cases(draw):
    x = draw.normal(2, 4, 5, 6)
    for name, function, inputs in [
        ("conv", partial(F.conv2d, **geometry(draw)), [x, draw.normal(3, 4, 2, 3)]),
        ("grouped", partial(F.conv2d, groups=2, **geometry(draw)), [x, draw.normal(2, 3, 2, 2, 3)]),
        ("local", partial(F.local_conv2d, stride=2), [x, draw.normal(2, 2, 2, 2, 2, 3, 1)]),
        ("sort", lambda x: F.sort(x)[0], [draw.integers(-2, 2, 2, 7, dtype="float32")]),
        ("topk", lambda x: F.topk(x, 3)[0], [draw.integers(-2, 2, 2, 7, dtype="float32")]),
    ]:
        result = draw.normal(*function(*map(megengine.tensor, inputs)).shape)
        yield Case(f"gradient_of_{name}", gradients_of(function), [*inputs, result])


GROUPS = [
    gradient_cases,
    convolution_cases,
    quantized_cases,
    pooling_cases,
    normalization_cases,
    algebra_cases,
    sequence_cases,
]
