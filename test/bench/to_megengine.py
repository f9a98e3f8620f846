"""to_megengine.py MODEL.onnx MODEL.mge: rebuilds a model of fixed shapes in MegEngine.

MegEngine has no ONNX reader. This runs in its own environment, and knows only what the benchmark's
feed-forward float models use once their constants are folded.
"""

import sys

import megengine
import megengine.functional as F
import numpy as np
import onnx
from megengine import jit
from onnx import helper, numpy_helper


def symmetric(pads):
    assert pads[:2] == pads[2:]
    return tuple(pads[:2])


def convolution(function):
    def convolve(
        x, weights, bias=None, *, group=1, strides=(1, 1), pads=(0,) * 4, dilations=(1, 1), **_
    ):
        if group > 1:
            weights = weights.reshape(group, -1, *weights.shape[1:])
        bias = None if bias is None else bias.reshape(1, -1, 1, 1)
        return function(
            x,
            weights,
            bias,
            stride=tuple(strides),
            padding=symmetric(pads),
            dilation=tuple(dilations),
            groups=group,
        )

    return convolve


def max_pool(x, *, kernel_shape, strides, pads=(0,) * 4, **_):
    return F.max_pool2d(x, tuple(kernel_shape), tuple(strides), symmetric(pads))


def batch_norm(x, scale, bias, mean, variance, *, epsilon=1e-5, **_):
    factor = (scale / F.sqrt(variance + epsilon)).reshape(1, -1, 1, 1)
    return (x - mean.reshape(1, -1, 1, 1)) * factor + bias.reshape(1, -1, 1, 1)


def take(x, starts, ends, axes, steps=(1,)):
    (axis,) = axes
    extent = x.shape[axis]
    return x[(slice(None),) * (axis % x.ndim) + (slice(starts[0], min(ends[0], extent), steps[0]),)]


def resize(x, _roi, scales, sizes=None, *, mode, **_):
    assert mode == b"nearest"
    sizes = sizes or [int(extent * scale) for extent, scale in zip(x.shape, scales)]  # noqa: B905
    return F.vision.interpolate(x, tuple(sizes[2:]), mode="nearest")


def reshape(x, shape, **_):
    return x.reshape([extent or x.shape[axis] for axis, extent in enumerate(shape)])


OPERATORS = {
    "Add": F.add,
    "BatchNormalization": batch_norm,
    "Clip": lambda x, low, high: F.minimum(F.maximum(x, low), high),
    "Concat": lambda *parts, axis: F.concat(parts, axis),
    "Conv": convolution(F.conv2d),
    "ConvTranspose": convolution(F.conv_transpose2d),
    "Div": F.div,
    "Erf": lambda x: F.elemwise._elwise(x, mode=F.elemwise.Elemwise.Mode.ERF),
    "Flatten": lambda x, axis: F.flatten(x, axis),
    "Gather": lambda x, index, axis=0: x[(slice(None),) * axis + (index,)],
    "Gemm": lambda a, b, c, transB=0, **_: F.matmul(a, b, transpose_b=bool(transB)) + c,
    "GlobalAveragePool": lambda x: F.avg_pool2d(x, tuple(x.shape[2:])),
    "HardSigmoid": lambda x, alpha=0.2, beta=0.5: F.clip(x * alpha + beta, 0, 1),
    "HardSwish": F.hswish,
    "LayerNormalization": lambda x, w, b, epsilon, **_: F.layer_norm(
        x, w.shape, True, w, b, epsilon
    ),
    "MatMul": F.matmul,
    "MaxPool": max_pool,
    "Mul": F.mul,
    "ReduceMean": lambda x, axes, keepdims=1: F.mean(x, axes, bool(keepdims)),
    "Relu": F.relu,
    "Reshape": reshape,
    "Resize": resize,
    "Sigmoid": F.sigmoid,
    "Slice": take,
    "Softmax": lambda x, axis: F.softmax(x, axis),
    "Split": lambda x, sizes, axis=0: F.split(x, np.cumsum(sizes)[:-1].tolist(), axis),
    "Squeeze": lambda x, axes: F.squeeze(x, axes),
    "Transpose": lambda x, perm: x.transpose(perm),
}


def main(source, target):
    graph = onnx.load(source).graph
    (port,) = graph.input

    def as_argument(array, node):
        return (
            array.tolist()
            if array.dtype == np.int64 or node.op_type == "Resize"
            else megengine.tensor(array)
        )

    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}

    @jit.trace(symbolic=True, capture_as_const=True, symbolic_shape=False)
    def forward(x):
        values = {port.name: x, "": None}
        for node in graph.node:
            arguments = [
                values[name] if name in values else as_argument(constants[name], node)
                for name in node.input
            ]
            attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
            results = OPERATORS[node.op_type](*arguments, **attributes)
            for index, name in enumerate(node.output):
                values[name] = results[index] if len(node.output) > 1 else results
        return [values[output.name] for output in graph.output]

    forward(
        megengine.tensor(
            np.zeros([d.dim_value for d in port.type.tensor_type.shape.dim], np.float32)
        )
    )
    forward.dump(target, arg_names=[port.name], enable_fuse_conv_bias_nonlinearity=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
