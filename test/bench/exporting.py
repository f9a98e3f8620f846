"""Exports PyTorch networks to the cache."""

import os
import warnings
from pathlib import Path

from bench.model import Model

FOLDER = Path(os.environ["WRENLITE_CACHE"]) / "bench-models"


def calibrated(network, *batch):
    """Gives untrained batch normalisation real statistics, so that activations do not vanish."""
    import torch

    for module in network.modules():
        if isinstance(module, torch.nn.modules.batchnorm._BatchNorm):
            module.momentum = 1.0
            torch.nn.init.uniform_(module.weight, 0.5, 1.0)
            torch.nn.init.uniform_(module.bias, 0.0, 0.5)
    with torch.no_grad():
        network.train()(*batch)
    return network.eval()


def export(name, make_network, inputs):
    """Exports once. Speed does not depend on the weights, so most networks keep seeded ones."""
    path = FOLDER / f"{name}.onnx"
    if not path.exists():
        import torch

        print(f"Exporting {name}", flush=True)
        FOLDER.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(0)
        arguments = tuple(map(torch.from_numpy, inputs.values()))
        partial = path.with_suffix(".partial")
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                make_network(),
                arguments,
                partial,
                input_names=list(inputs),
                opset_version=17,
                dynamo=False,
            )
        partial.rename(path)
    return Model(name, path, inputs)
