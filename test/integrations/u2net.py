"""U²-Net (Qin et al., 2020), the architecture of rembg's u2net.onnx, with seeded weights."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

# Each block's height, middle and output channels. A height of 0 dilates in place of pooling.
ENCODER = [(7, 32, 64), (6, 32, 128), (5, 64, 256), (4, 128, 512), (0, 256, 512), (0, 256, 512)]
DECODER = [(0, 256, 512), (4, 128, 256), (5, 64, 128), (6, 32, 64), (7, 16, 64)]


class Graph:
    """A value is its name and its number of channels."""

    def __init__(self):
        self.nodes, self.weights, self.random = [], [], np.random.default_rng(0)

    def add(self, operator, *inputs, **attributes):
        self.nodes.append(helper.make_node(operator, inputs, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, array):
        self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def conv(self, parts, channels, dilation=1, size=3):
        x = self.add("Concat", *(name for name, _ in parts), axis=1) if parts[1:] else parts[0][0]
        shape = (channels, sum(count for _, count in parts), size, size)
        weights = self.random.standard_normal(shape, "f4") / np.float32(np.prod(shape[1:]) ** 0.5)
        bias = self.random.standard_normal(channels, "f4") / 10
        window = {"dilations": [dilation] * 2, "pads": [dilation * (size // 2)] * 4}
        return self.add("Conv", x, self.constant(weights), self.constant(bias), **window), channels

    def layer(self, parts, channels, dilation=1):
        return self.add("Relu", self.conv(parts, channels, dilation)[0]), channels

    def pool(self, x):
        return self.add("MaxPool", x[0], kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1), x[1]

    def resize(self, x, like):
        outer, inner = self.add("Shape", x[0], end=2), self.add("Shape", like[0], start=2)
        sizes = self.add("Concat", outer, inner, axis=0)
        return self.add("Resize", x[0], "", "", sizes, mode="linear"), x[1]

    def block(self, parts, height, middle, channels):
        first = self.layer(parts, channels)
        levels = [self.layer([first], middle)]
        dilations = [1] * (height - 1) if height else [1, 2, 4]
        for dilation in dilations[1:]:
            levels.append(
                self.layer([self.pool(levels[-1]) if height else levels[-1]], middle, dilation)
            )
        x = self.layer([levels[-1]], middle, 2 * dilations[-1])
        for index in reversed(range(len(levels))):
            x = self.layer([x, levels[index]], middle if index else channels, dilations[index])
            if height and index:
                x = self.resize(x, levels[index - 1])
        return self.add("Add", x[0], first[0]), channels


def u2net():
    graph, x, levels = Graph(), ("picture", 3), []
    for sizes in ENCODER:
        x = graph.block([graph.pool(x) if levels else x], *sizes)
        levels.append(x)
    sides = [levels.pop()]
    for sizes, level in zip(DECODER, reversed(levels), strict=True):
        sides.insert(0, graph.block([graph.resize(sides[0], level), level], *sizes))
    maps = [graph.conv([side], 1) for side in sides]
    maps[1:] = [graph.resize(each, maps[0]) for each in maps[1:]]
    outputs = [graph.add("Sigmoid", name) for name, _ in [graph.conv(maps, 1, size=1), *maps]]

    def port(name, channels):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, channels, 320, 320])

    ports = [port("picture", 3)], [port(name, 1) for name in outputs]
    whole = helper.make_graph(graph.nodes, "u2net", *ports, graph.weights)
    return helper.make_model(whole, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
