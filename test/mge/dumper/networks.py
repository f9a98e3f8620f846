"""Whole networks with seeded weights, under each dump option."""

import megengine
import megengine.functional as F
import megengine.module as M
from case import Case, freeze
from megengine import quantization

FUSED = {"enable_fuse_conv_bias_nonlinearity": True}
LAYOUTS = {
    "plain": {},
    "fused": FUSED,
    "fused_z": {**FUSED, "enable_fuse_conv_bias_with_z": True},
    "nchw44": {**FUSED, "enable_nchw44": True},
    "nchw88": {**FUSED, "enable_nchw88": True},
}
FLOAT_OPTIONS = {
    **LAYOUTS,
    "nchw44_unfused": {"enable_nchw44": True},
    "io16xc32": {"enable_io16xc32": True},
    "ioc16": {"enable_ioc16": True},
}
INT8_OPTIONS = {
    **LAYOUTS,
    "nchw44_dot": {**FUSED, "enable_nchw44_dot": True},
    "nchw4": {**FUSED, "enable_nchw4": True},
    # In other layouts, MegEngine's CPU kernels leave z out of the sum.
    "fused_z": {**LAYOUTS["fused_z"], "enable_nchw4": True},
}


def conv(inputs, outputs, kernel=1, stride=1, groups=1, activation=M.ReLU):
    return M.Sequential(
        M.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        M.BatchNorm2d(outputs),
        activation(),
    )


class Residual(M.Module):
    def __init__(self, inputs, width, stride, bottleneck):
        super().__init__()
        self.outputs = outputs = width * 4 if bottleneck else width
        layers = (
            [conv(inputs, width), conv(width, width, 3, stride)]
            if bottleneck
            else [conv(inputs, width, 3, stride)]
        )
        last = conv(width, outputs, 1 if bottleneck else 3, activation=M.Identity)
        self.body = M.Sequential(*layers, last)
        same = inputs == outputs and stride == 1
        self.shortcut = M.Identity() if same else conv(inputs, outputs, 1, stride, 1, M.Identity)

    def forward(self, x):
        return F.relu(self.body(x) + self.shortcut(x))


class Shuffle(M.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        half = outputs // 2

        def separable(channels):
            return [conv(channels, channels, 3, stride, channels, M.Identity), conv(channels, half)]

        self.left = M.Sequential(*separable(inputs)) if stride > 1 else None
        self.right = M.Sequential(conv(inputs if stride > 1 else half, half), *separable(half))

    def forward(self, x):
        left, right = (self.left(x), x) if self.left else F.split(x, 2, 1)
        y = F.concat([left, self.right(right)], 1)
        n, c, h, w = y.shape
        return y.reshape(n, 2, c // 2, h, w).transpose(0, 2, 1, 3, 4).reshape(n, c, h, w)


class SqueezedInverted(M.Module):
    """The block of MobileNetV2 and EfficientNet."""

    def __init__(self, channels):
        super().__init__()
        wide = channels * 2
        self.widen = M.Sequential(
            conv(channels, wide, activation=M.SiLU), conv(wide, wide, 3, 1, wide, M.Identity)
        )
        self.gate = M.Sequential(
            M.AdaptiveAvgPool2d(1), M.Conv2d(wide, wide, 1, groups=2), M.Sigmoid()
        )
        self.narrow = conv(wide, channels, activation=M.Identity)

    def forward(self, x):
        y = F.relu6(self.widen(x))
        return x + self.narrow(y * self.gate(y))


class Classifier(M.Module):
    def __init__(self, layers, channels, classes):
        super().__init__()
        self.features = M.Sequential(*layers)
        self.head = M.Linear(channels, classes)

    def forward(self, x):
        return self.head(F.flatten(F.adaptive_avg_pool2d(self.features(x), 1), 1))


def resnet(depths, bottleneck):
    layers, channels = [conv(3, 64, 7, 2), M.MaxPool2d(3, 2, 1)], 64
    for stage, depth in enumerate(depths):
        for block in range(depth):
            layers.append(
                Residual(channels, 64 << stage, 2 if stage and not block else 1, bottleneck)
            )
            channels = layers[-1].outputs
    return Classifier(layers, channels, 1000)


def shufflenet_v2():
    layers, channels = [conv(3, 24, 3, 2), M.MaxPool2d(3, 2, 1)], 24
    for width, depth in [(116, 4), (232, 8), (464, 4)]:
        layers += [
            Shuffle(channels, width, 2),
            *(Shuffle(width, width, 1) for _ in range(depth - 1)),
        ]
        channels = width
    return Classifier([*layers, conv(channels, 1024)], 1024, 1000)


def small_cnn():
    blocks = [Residual(8, 8, 1, False), SqueezedInverted(8), Shuffle(8, 16, 2), Shuffle(16, 16, 1)]
    return Classifier([conv(3, 8, 3), M.MaxPool2d(3, 2, 1), *blocks], 16, 5)


class Detector(M.Module):
    """After YOLOX: a focus stem, a feature pyramid, decoded boxes, a threshold and NMS."""

    def __init__(self):
        super().__init__()
        self.stem = conv(12, 8, 3, activation=M.SiLU)
        self.down = conv(8, 8, 3, 2, activation=M.SiLU)
        self.merge = conv(16, 8, activation=M.SiLU)
        self.heads = [M.Conv2d(8, 7, 1), M.Conv2d(8, 7, 1)]

    def forward(self, x):
        fine = self.stem(F.concat([x[..., i::2, j::2] for i in (0, 1) for j in (0, 1)], 1))
        coarse = self.down(fine)
        coarse = F.max_pool2d(coarse, 3, 1, 1) + coarse
        upsampled = F.nn.interpolate(coarse, scale_factor=2, mode="nearest")
        levels = [self.merge(F.concat([fine, upsampled], 1)), coarse]
        rows = F.concat(
            [self.decode(self.heads[i](level), 2 << i) for i, level in enumerate(levels)]
        )
        scores = rows[:, 4] * F.maximum(rows[:, 5], rows[:, 6])
        scores, confident = F.cond_take(scores > 0.3, scores)
        rows = rows[confident]
        kept = F.nn.nms(rows[:, :4], scores, 0.3, max_output=10)
        return rows[kept, :4], scores[kept], rows[kept, 5] < rows[kept, 6]

    @staticmethod
    def decode(y, stride):
        cells = F.arange(y.shape[2] * y.shape[3])
        grid = F.stack([cells % y.shape[3], F.floor(cells / y.shape[3])], 1)
        y = F.flatten(y, 2)[0].transpose()
        centres, sizes = (y[:, :2] + grid) * stride, F.exp(F.tanh(y[:, 2:4])) * stride
        return F.concat([centres - sizes, centres + sizes, F.sigmoid(y[:, 4:])], 1)


class Tagger(M.Module):
    def __init__(self):
        super().__init__()
        self.embedding = M.Embedding(10, 6)
        self.lstm = M.LSTM(6, 5, 2, batch_first=True, bidirectional=True)
        self.head = M.Linear(10, 3)

    def forward(self, tokens):
        return F.softmax(self.head(self.lstm(self.embedding(tokens))[0]), -1)


class TransformerBlock(M.Module):
    def __init__(self, width=12):
        super().__init__()
        self.norm = M.LayerNorm(width)
        self.qkv = M.Linear(width, 3 * width)
        self.out = M.Linear(width, width)
        self.mlp = M.Sequential(
            M.LayerNorm(width), M.Linear(width, 24), M.GELU(), M.Linear(24, width)
        )

    def forward(self, x):
        """One sequence. For a batch, MegEngine would fail to dump the products in float16."""
        qkv = self.qkv(self.norm(x)).reshape(x.shape[0], 3, 2, -1).transpose(1, 2, 0, 3)
        weights = F.softmax(F.matmul(qkv[0], qkv[1], transpose_b=True) * 0.4, -1)
        x = x + self.out(F.matmul(weights, qkv[2]).transpose(1, 0, 2).reshape(x.shape))
        return x + self.mlp(x)


class Int8Cnn(M.Module):
    def __init__(self):
        super().__init__()
        self.stem = M.Sequential(M.QuantStub(), M.ConvBnRelu2d(3, 8, 3, 1, 1), M.MaxPool2d(2))
        self.body = M.Sequential(M.ConvRelu2d(8, 8, 3, 1, 1, groups=8), M.ConvBn2d(8, 8, 3, 1, 1))
        self.add = M.Elemwise("fuse_add_relu")
        self.concat = M.Concat()
        self.tail = M.Sequential(M.ConvRelu2d(16, 16, 1, groups=2), M.AvgPool2d(2))
        self.head = M.Linear(16, 5)

    def forward(self, x):
        x = self.stem(x)
        features = self.tail(self.concat([self.add(x, self.body(x)), x], 1))
        return features, self.head(F.flatten(F.max_pool2d(features, 3), 1))


def calibrated(module, samples):
    quantization.quantize_qat(module, qconfig=quantization.calibration_qconfig)
    quantization.enable_observer(module)
    module(megengine.tensor(samples))
    quantization.disable_observer(module)
    module = quantization.quantize(module)
    module.eval()
    return module


def under_options(name, module, inputs, options, **attributes):
    for option, keywords in options.items():
        is_sampled = option == "plain" or name.endswith("cnn")
        yield Case(
            f"{name}_{option}",
            module,
            inputs,
            keywords,
            is_sampled=is_sampled,
            suits_float16=False,
            **attributes,
        )


def small_networks(draw):
    pictures = [draw.normal(1, 3, 12, 12), draw.normal(2, 3, 8, 12)]
    later = {"later_runs": [pictures[1:]]}
    yield from under_options("cnn", freeze(small_cnn(), draw), pictures[:1], FLOAT_OPTIONS, **later)
    later = {"later_runs": [[draw.normal(1, 3, 8, 16)]], "symbolic": False}
    # MegEngine cannot dump NMS or an LSTM in float16.
    yield from under_options("detector", freeze(Detector(), draw), pictures[:1], LAYOUTS, **later)
    tokens = draw.integers(0, 9, 2, 5)
    yield from under_options("tagger", freeze(Tagger(), draw), [tokens], LAYOUTS)
    later = {"later_runs": [[draw.normal(3, 12)]]}
    yield from under_options(
        "transformer",
        freeze(TransformerBlock(), draw),
        [draw.normal(5, 12)],
        FLOAT_OPTIONS,
        **later,
    )
    int8 = calibrated(freeze(Int8Cnn(), draw), draw.normal(8, 3, 12, 12))
    yield from under_options("int8_cnn", int8, pictures[:1], INT8_OPTIONS, steps=1)


def large_networks(draw):
    picture = [draw.normal(1, 3, 96, 96)]
    for name, module, options in [
        ("resnet18", resnet([2, 2, 2, 2], False), {"plain": {}}),
        ("resnet50", resnet([3, 4, 6, 3], True), FLOAT_OPTIONS),
        ("shufflenet_v2", shufflenet_v2(), FLOAT_OPTIONS),
    ]:
        yield from under_options(name, freeze(module, draw), picture, options)
