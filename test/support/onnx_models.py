"""Makes small ONNX models, and compares what Wrenlite gives for them with other runtimes."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from support.lite import Network
from support.onnx_folder import assert_matches

# The newest that every release of ONNX Runtime which we test with reads.
IR_VERSION = 10


def parse(text, opset=18):
    """A model in ONNX's text syntax, without its header. Functions are in the domain `local`."""
    header = f'<ir_version: {IR_VERSION}, opset_import: ["": {opset}, "local": 1]>'
    return onnx.parser.parse_model(header + text)


def with_weights(text, opset=18, **arrays):
    """As parse(), with the arrays as initializers, and the domain com.microsoft."""
    model = parse(text, opset)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    for name, array in arrays.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    return model


def single_node(op_type, inputs, *, outputs=1, opset=18, constants=True, **attributes):
    """A model of one node, and its inputs by name. None is an absent input.

    With `constants`, all inputs but the first are initializers. An `op_type` that starts with "ms."
    is in the domain com.microsoft.
    """
    names = ["" if array is None else f"x{i}" for i, array in enumerate(inputs)]
    arrays = {name: np.asarray(array) for name, array in zip(names, inputs, strict=True) if name}
    fed = dict(list(arrays.items())[:1]) if constants else arrays
    results = [f"y{i}" for i in range(outputs)]
    domain = "com.microsoft" if op_type.startswith("ms.") else ""
    node = helper.make_node(
        op_type.removeprefix("ms."), names, results, "node", domain=domain, **attributes
    )
    graph = helper.make_graph(
        [node],
        "graph",
        [
            helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
            for n, a in fed.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in results],
        [numpy_helper.from_array(array, name) for name, array in arrays.items() if name not in fed],
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets), fed


def run_ours(model, inputs, **settings):
    return Network(model.SerializeToString(), **settings).run(inputs)


def run_node(op_type, inputs, **options):
    return run_ours(*single_node(op_type, inputs, **options))


# The operators that ONNX Runtime computes with products of bytes, and which input is the weights.
BYTE_PRODUCTS = {
    "ConvInteger": 1,
    "DynamicQuantizeMatMul": 1,
    "MatMulInteger": 1,
    "MatMulIntegerToFloat": 1,
    "QGemm": 3,
    "QLinearConv": 3,
    "QLinearMatMul": 3,
}


def require_no_saturation(model, inputs):
    """On x86 without VNNI, ONNX Runtime adds pairs of uint8 x int8 products in saturating int16.

    So that no test passes on some processors only, weights that could saturate are refused on all.
    """
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type in BYTE_PRODUCTS:
            name = node.input[BYTE_PRODUCTS[node.op_type]]
            w = numpy_helper.to_array(constants[name]) if name in constants else inputs.get(name)
            if w is not None and w.dtype == np.int8:
                assert np.all(np.abs(w.astype(int)) <= 64), f"use numpy for this {node.op_type}"


def run_onnxruntime(model, inputs):
    require_no_saturation(model, inputs)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)


def check_model(model, *input_sets, oracle=run_onnxruntime, rtol=1e-4, atol=1e-5):
    """Runs all sets of inputs on one network, with optimisations on and off."""
    expected = [oracle(model, inputs) for inputs in input_sets]
    for optimize in [True, False]:
        network = Network(model.SerializeToString(), optimize=optimize)
        for inputs, outputs in zip(input_sets, expected, strict=True):
            for name, actual, wanted in zip(
                network.output_names, network.run(inputs), outputs, strict=True
            ):
                assert_matches(actual, wanted, rtol, atol, name)


def check_node(
    op_type, inputs, *, expected=None, oracle=run_onnxruntime, rtol=1e-4, atol=1e-5, **options
):
    """Checks one node, with its other inputs as constants and as data. `expected` lists outputs."""
    for constants in [True, False]:
        model, fed = single_node(op_type, inputs, constants=constants, **options)
        expected = expected or oracle(model, fed)
        try:
            check_model(model, fed, oracle=lambda *_, known=expected: known, rtol=rtol, atol=atol)
        except Exception as error:
            error.add_note(onnx.printer.to_text(model)[:2000])
            raise


class Random:
    """Seeded test data."""

    def __init__(self, seed=0):
        self.generator = np.random.default_rng(seed)

    def floats(self, *shape, dtype=np.float32):
        return self.generator.standard_normal(shape).astype(dtype)

    def integers(self, low, high, *shape, dtype=np.int64):
        """From low to high, both included."""
        return self.generator.integers(low, high, shape, dtype, endpoint=True)

    def full_range(self, dtype, *shape):
        return self.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, *shape, dtype=dtype)

    def between(self, low, high):
        return int(self.integers(low, high))

    def list(self, low, high, count):
        return self.integers(low, high, count).tolist()

    def choice(self, *options):
        return options[self.between(0, len(options) - 1)]
