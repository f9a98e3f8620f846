"""Published PyTorch models as ONNX files. Each is exported once per exporter, and then cached."""

import os
import shutil
import warnings
from pathlib import Path

FOLDER = Path(os.environ["WRENLITE_CACHE"]) / "hub-models"
EXPORTERS = ["torchscript", "dynamo"]
GPT2_LAYERS = 6


def export(name, exporter, prepare):
    """`prepare` returns a module, how to call it, and {input: (example, open axes)}."""
    folder = FOLDER / f"{name}-{exporter}"
    if folder.exists():
        return folder / "model.onnx"

    import torch
    import transformers

    network, function, inputs = prepare(torch, transformers)

    class Wrapper(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.network = network

        def forward(self, *tensors):
            return function(self.network, *tensors)

    if exporter == "dynamo":
        shapes = tuple(dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for _, axes in inputs.values())
        options = {"dynamo": True, "dynamic_shapes": (shapes,), "verbose": False}
    else:
        axes = {key: axes for key, (_, axes) in inputs.items()}
        options = {"dynamo": False, "dynamic_axes": axes, "opset_version": 17}
    partial = FOLDER / f"{folder.name}.partial"
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    examples = tuple(example for example, _ in inputs.values())
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            Wrapper().eval(), examples, partial / "model.onnx", input_names=list(inputs), **options
        )
    partial.rename(folder)
    return folder / "model.onnx"


def vit(torch, transformers):
    network = transformers.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")
    return network, lambda net, x: net(x).logits, {"pixels": (torch.randn(2, 3, 224, 224), [0])}


def detr(torch, transformers):
    def detect(net, pixels):
        found = net(pixels)
        return found.logits, found.pred_boxes

    network = transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    return network, detect, {"pixels": (torch.randn(1, 3, 192, 256), [2, 3])}


def with_cache(torch, transformers, network, layers, key_heads):
    def step(net, tokens, positions, mask, *past):
        cache = transformers.DynamicCache()
        for layer in range(layers):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = net(
            tokens, past_key_values=cache, position_ids=positions, attention_mask=mask
        ).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))

    inputs = {
        "tokens": (torch.ones(1, 3, dtype=torch.int64), [1]),
        "positions": (torch.arange(5, 8)[None], [1]),
        "mask": (torch.ones(1, 8, dtype=torch.int64), [1]),
    }
    past = {f"past{i}": (torch.randn(1, key_heads, 5, 64), [2]) for i in range(2 * layers)}
    return network, step, inputs | past


def gpt2(torch, transformers):
    network = transformers.GPT2LMHeadModel.from_pretrained(
        "distilbert/distilgpt2", attn_implementation="eager"
    )
    return with_cache(torch, transformers, network, GPT2_LAYERS, 12)


def whisper(transformers):
    return transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")


def whisper_encoder(torch, transformers):
    inputs = {"mel": (torch.randn(2, 80, 3000), [0])}
    return whisper(transformers).model.encoder, lambda net, mel: net(mel).last_hidden_state, inputs


def whisper_decoder(torch, transformers):
    def decode(net, tokens, audio):
        inputs = {"decoder_input_ids": tokens, "decoder_attention_mask": torch.ones_like(tokens)}
        return net(encoder_outputs=(audio,), use_cache=False, **inputs).logits

    inputs = {
        "tokens": (torch.ones(2, 4, dtype=torch.int64), [0, 1]),
        "audio": (torch.randn(2, 1500, 384), [0]),
    }
    return whisper(transformers), decode, inputs
