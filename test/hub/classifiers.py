"""Pretrained ImageNet classifiers, exported once."""

import os
from pathlib import Path


def pretrained(name):
    path = Path(os.environ["WRENLITE_CACHE"]) / f"{name}.onnx"
    if not path.exists():
        import timm
        import torch

        network = timm.create_model(name, pretrained=True).eval()
        torch.onnx.export(
            network, torch.zeros(1, 3, 224, 224), path, input_names=["data"], dynamo=False
        )
    return path
