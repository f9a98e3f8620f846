"""Small networks with seeded weights, whose expected outputs come from ONNX Runtime."""

import numpy as np
import onnxruntime
from onnx import numpy_helper
from support.onnx_models import parse


def with_weights(text, shapes, dtype=np.float32):
    """The model as bytes. Each weight is scaled so that activations keep their size."""
    model = parse(text)
    generator = np.random.default_rng(0)
    for name, shape in shapes.items():
        weights = generator.standard_normal(shape) / np.sqrt(np.prod(shape[1:]))
        model.graph.initializer.append(numpy_helper.from_array(weights.astype(dtype), name))
    return model.SerializeToString()


def expected_outputs(model, inputs):
    return onnxruntime.InferenceSession(model).run(None, inputs)


def picture(height, width, channels=3):
    return {"x": np.random.default_rng(1).standard_normal((1, channels, height, width), np.float32)}


# Has each kind of packing: products with and without a table, Winograd, depthwise and phases.
CNN = with_weights(
    """cnn (float[1, 3, H, W] x) => (float[1, 37] y) {
        a = Conv <strides = [2, 2], pads = [1, 1, 1, 1]> (x, stem)
        b = Relu(a)
        c = Conv <pads = [1, 1, 1, 1]> (b, square)
        d = Conv (c, wider)
        e = Conv <group = 136, pads = [2, 2, 2, 2]> (d, depthwise)
        f = Relu(e)
        g = ConvTranspose <strides = [2, 2]> (f, larger)
        h = GlobalMaxPool(g)
        i = Flatten(h)
        y = Gemm <transB = 1> (i, head)
    }""",
    {
        "stem": (40, 3, 3, 3),
        "square": (72, 40, 3, 3),
        "wider": (136, 72, 1, 1),
        "depthwise": (136, 1, 5, 5),
        "larger": (136, 50, 2, 2),
        "head": (37, 50),
    },
)


def mobilenet_v2():
    """The layers of MobileNetV2, as PyTorch exports them, with only three of its blocks."""
    shapes = {"stem": (32, 3, 3, 3), "head": (1000, 1280), "bias": (1000,)}
    lines = ["s = Conv <strides = [2, 2], pads = [1, 1, 1, 1]> (x, stem)", "x0 = Clip(s, lo, hi)"]
    channels = 32
    for i, (outputs, stride) in enumerate([(24, 2), (24, 1), (64, 2)]):
        wide = 6 * channels
        shapes |= {f"e{i}": (wide, channels, 1, 1), f"d{i}": (wide, 1, 3, 3)}
        shapes |= {f"p{i}": (outputs, wide, 1, 1), f"b{i}": (outputs,)}
        window = f"group = {wide}, pads = [1, 1, 1, 1], strides = [{stride}, {stride}]"
        lines += [f"t{i} = Conv(x{i}, e{i})", f"u{i} = Clip(t{i}, lo, hi)"]
        lines += [f"v{i} = Conv <{window}> (u{i}, d{i})", f"w{i} = Clip(v{i}, lo, hi)"]
        lines += [f"z{i} = Conv(w{i}, p{i}, b{i})"]
        lines += [f"x{i + 1} = Add(z{i}, x{i})" if stride == 1 else f"x{i + 1} = Identity(z{i})"]
        channels = outputs
    shapes["last"] = (1280, channels, 1, 1)
    lines += ["l = Conv(x3, last)", "m = Clip(l, lo, hi)", "n = GlobalAveragePool(m)"]
    lines += ["o = Flatten(n)", "y = Gemm <transB = 1> (o, head, bias)"]
    header = "net (float[1, 3, 64, 64] x) => (float[1, 1000] y) <float lo = {0}, float hi = {6}>"
    return with_weights(f"{header} {{ {' '.join(lines)} }}", shapes)
