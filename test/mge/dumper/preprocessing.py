"""What enable_fuse_preprocess makes of pictures of bytes: warps and relayouts that also convert."""

import itertools
from functools import partial

import megengine
import megengine.functional as F
import numpy as np
from case import Case, qint8
from megengine.core.tensor import dtype

FUSED = {"enable_fuse_preprocess": True}
FOR_INT8 = {**FUSED, "enable_fuse_conv_bias_nonlinearity": True, "enable_nchw4": True}
ZERO_POINT = 120


def as_signed(x, scale):
    """Plain bytes are centred, and quantised ones lose their zero point."""
    return (x if scale != 1 else x.astype("float32") - 128).astype(qint8(scale))


def in_blocks(x):
    """NCHW4, spelled as the pass expects it."""
    n, c, h, w = x._tuple_shape
    zeros = megengine.tensor(np.zeros((n, 4 - c, h, w), "float32")).astype(x.dtype)
    return F.concat([x, zeros], 1).reshape(n, 1, 4, h, w).transpose(0, 1, 3, 4, 2)


def warped(x, matrices, chosen=None, *, layout, scale, border="constant", in_floats=False):
    fill = 40
    if scale != 1:
        x = ((x.astype("float32") - ZERO_POINT) * scale).astype(dtype.quint8(scale, ZERO_POINT))
        fill = (fill - ZERO_POINT) * scale if in_floats else fill
    x = x.astype("float32") if in_floats else x
    y = F.warp_perspective(x, matrices, (4, 6), chosen, border, border_val=fill, format=layout)
    return y if layout == "NCHW" else y.transpose(0, 3, 1, 2)


def to_floats(*inputs, **warp):
    return warped(*inputs, **warp).astype("float32") * 0.5 + 1


def to_blocks(*inputs, **warp):
    return in_blocks(as_signed(warped(*inputs, **warp), warp["scale"]))


def to_layer(*inputs, weights, bias, **warp):
    x = as_signed(warped(*inputs, **warp), warp["scale"])
    return F.quantized.conv_bias_activation(x, weights, bias, dtype=qint8(9 * warp["scale"]))


def warp_cases(draw):
    spread = np.float32([[0.4, 0.4, 3]] * 2 + [[0.03, 0.03, 0]])
    matrices = np.float32(np.eye(3)) + draw.uniform(-1, 1, 2, 3, 3) * spread
    for layout, scale in itertools.product(["NCHW", "NHWC"], [1, 0.25]):
        weights = megengine.tensor(draw.normal(4, 3, 3, 3)).astype(qint8(0.023))
        bias = megengine.tensor(draw.normal(1, 4, 1, 1)).astype(dtype.qint32(0.023 * scale))
        for name, function, channels, more_inputs, options in [
            ("floats", to_floats, draw.between(1, 4), [], FUSED),
            ("chosen", partial(to_floats, border="reflect"), 3, [np.int32([1, 1])], FUSED),
            ("blocks", to_blocks, draw.between(1, 3), [], FUSED),
            ("layer", partial(to_layer, weights=weights, bias=bias), 3, [], FOR_INT8),
        ]:
            shape = (2, channels, 5, 7) if layout == "NCHW" else (2, 5, 7, channels)
            pipeline = partial(function, layout=layout, scale=scale)
            # On x86, MegEngine's NCHW kernel writes bytes into a result of floats.
            is_unrunnable = (
                layout == "NCHW" and name != "blocks" and (name != "layer" or scale == 1)
            )
            yield Case(
                f"preprocess_{layout}_{'uint8' if scale == 1 else 'quint8'}_{name}",
                pipeline,
                [draw.integers(0, 255, *shape, dtype="uint8"), matrices, *more_inputs],
                options,
                steps=1,
                stand_in=partial(pipeline, in_floats=True) if is_unrunnable else None,
            )


def relayout_cases(draw):
    picture = [draw.integers(0, 255, 2, draw.between(1, 3), 3, 5, dtype="uint8")]
    yield Case("preprocess_relayout", lambda x: in_blocks(as_signed(x, 1)), picture, FUSED)


GROUPS = [warp_cases, relayout_cases]
