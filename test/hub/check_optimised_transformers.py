"""Small transformers with seeded weights, as ONNX Runtime's own tools rewrite them for the CPU."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
import transformers
from onnxruntime import quantization
from onnxruntime.transformers import optimizer
from support.lite import Network
from support.onnx_folder import assert_matches

HEADS, WIDTH = 4, 32
SIZES = {
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_hidden_layers": 2,
    "intermediate_size": 48,
}
LAYERS = {
    "d_model": WIDTH,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": HEADS,
    "decoder_attention_heads": HEADS,
    "encoder_ffn_dim": 48,
    "decoder_ffn_dim": 48,
}
TEXT, PICTURE = ["input_ids", "attention_mask"], ["pixel_values"]
# The optimiser's name for the model, its class in transformers, its configuration and its inputs.
MODELS = {
    "bert": ("bert", "Bert", SIZES | {"vocab_size": 50}, [*TEXT, "token_type_ids"]),
    "distilbert": (
        "bert",
        "DistilBert",
        {"dim": WIDTH, "n_heads": HEADS, "n_layers": 2, "hidden_dim": 48, "vocab_size": 50},
        TEXT,
    ),
    "roberta": ("bert", "Roberta", SIZES | {"vocab_size": 50}, TEXT),
    "gpt2": (
        "gpt2",
        "GPT2",
        {"n_embd": WIDTH, "n_head": HEADS, "n_layer": 2, "vocab_size": 50, "use_cache": False},
        TEXT,
    ),
    "vit": ("vit", "ViT", SIZES | {"image_size": 16, "patch_size": 4}, PICTURE),
    "clip": ("clip", "CLIPVision", SIZES | {"image_size": 16, "patch_size": 4}, PICTURE),
    "t5": (
        "t5",
        "T5",
        {
            "d_model": WIDTH,
            "d_kv": 8,
            "num_heads": HEADS,
            "num_layers": 2,
            "d_ff": 48,
            "vocab_size": 50,
            "use_cache": False,
        },
        [*TEXT, "decoder_input_ids"],
    ),
    "bart": (
        "bart",
        "Bart",
        LAYERS | {"vocab_size": 50, "use_cache": False},
        [*TEXT, "decoder_input_ids"],
    ),
}
FOLDER = tempfile.TemporaryDirectory()


def inputs_for(names, batch, steps):
    generator = np.random.default_rng(steps)
    arrays = {
        "input_ids": generator.integers(3, 50, (batch, steps)),
        "decoder_input_ids": generator.integers(3, 50, (batch, steps)),
        "attention_mask": (np.arange(steps) < steps - np.arange(batch)[:, None]).astype(np.int64),
        "token_type_ids": generator.integers(0, 2, (batch, steps)),
        "pixel_values": generator.standard_normal((batch, 3, 16, 16), np.float32),
    }
    return {name: arrays[name] for name in names}


class ByPosition(torch.nn.Module):
    def __init__(self, model, names):
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs):
        return self.model(**dict(zip(self.names, inputs, strict=True))).last_hidden_state


@functools.cache
def exported(name):
    _, family, sizes, names = MODELS[name]
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(
        **sizes, initializer_range=0.2, attn_implementation="eager"
    )
    model = ByPosition(getattr(transformers, f"{family}Model")(config), names).eval()
    path = Path(FOLDER.name) / f"{name}.onnx"
    axes = {name: {0: "batch"} if name in PICTURE else {0: "batch", 1: "steps"} for name in names}
    inputs = tuple(map(torch.from_numpy, inputs_for(names, 2, 7).values()))
    torch.onnx.export(
        model, inputs, path, input_names=names, dynamic_axes=axes, opset_version=17, dynamo=False
    )
    return path


def optimised(name, path):
    model = optimizer.optimize_model(str(exported(name)), MODELS[name][0], HEADS, WIDTH)
    model.save_model_to_file(str(path))


def quantised(name, path):
    optimised(name, path)
    # Weights of 7 bits cannot saturate ONNX Runtime's sums on processors without VNNI.
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantization.quantize_dynamic(path, path, reduce_range=True, extra_options=options)


def saved(name, path):
    quantization.quantize_dynamic(exported(name), path.with_stem("bytes"), reduce_range=True)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(path.with_stem("bytes"), options)


@pytest.mark.parametrize("rewrite", [optimised, quantised, saved])
@pytest.mark.parametrize("name", MODELS)
def test_a_rewritten_model(name, rewrite, tmp_path):
    path = tmp_path / "model.onnx"
    rewrite(name, path)
    print(sorted({node.op_type for node in onnx.load(path).graph.node if node.domain}))
    session, network = onnxruntime.InferenceSession(path), Network(path)
    for batch, steps in [(2, 7), (1, 12)]:
        fed = inputs_for(MODELS[name][3], batch, steps)
        (actual,), (expected,) = network.run(fed), session.run(None, fed)
        if rewrite is optimised:
            assert_matches(actual, expected, 1e-3, 1e-4)
        else:
            # One rounding that goes the other way spreads through a quantised model.
            assert np.linalg.norm(actual - expected) <= 2e-2 * np.linalg.norm(expected)
