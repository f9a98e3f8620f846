"""Trains the demo classifier on Fashion-MNIST, and writes its model, labels and sample picture.

Needs torch, onnx and pillow, and Debian's dataset-fashion-mnist.
"""

import gzip
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

DATA = Path("/usr/share/datasets/fashion-mnist")
HERE = Path(__file__).parent
LABELS = [
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
]
EPOCHS = 4
BATCH = 128


def read_split(prefix: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Pictures {N, 1, 28, 28} from 0 to 1, and their classes."""

    def read(name: str, header: int) -> torch.Tensor:
        data = gzip.decompress((DATA / f"{prefix}-{name}-ubyte.gz").read_bytes())
        return torch.tensor(np.frombuffer(data, np.uint8, offset=header))

    return read("images-idx3", 16).view(-1, 1, 28, 28) / 255, read("labels-idx1", 8).long()


def make_network() -> nn.Sequential:
    def layer(
        inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1
    ) -> nn.Module:
        conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
        return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU())

    return nn.Sequential(
        layer(1, 16, 5, stride=2),
        layer(16, 32, 3),
        nn.MaxPool2d(2),
        layer(32, 32, 3, groups=32),
        layer(32, 64, 1),
        layer(64, 64, 3, stride=2, groups=64),
        layer(64, 64, 1),
        nn.Flatten(),
        nn.Linear(64 * 4 * 4, len(LABELS)),
    )


def train(network: nn.Module, pictures: torch.Tensor, classes: torch.Tensor) -> None:
    batches = [b for _ in range(EPOCHS) for b in torch.randperm(len(pictures)).split(BATCH)]
    optimizer = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=len(batches))
    for batch in batches:
        optimizer.zero_grad()
        nn.functional.cross_entropy(network(pictures[batch]), classes[batch]).backward()
        optimizer.step()
        schedule.step()


def main() -> None:
    torch.manual_seed(0)
    network = make_network()
    train(network, *read_split("train"))

    classifier = nn.Sequential(network, nn.Softmax(dim=1)).eval()
    pictures, classes = read_split("t10k")
    with torch.no_grad():
        print(f"Test accuracy: {(classifier(pictures).argmax(1) == classes).float().mean():.1%}")
    torch.onnx.export(
        classifier,
        (pictures[:1],),
        HERE / "fashion.onnx",
        dynamo=False,
        opset_version=17,
        input_names=["picture"],
        output_names=["probabilities"],
    )
    (HERE / "labels.txt").write_text("\n".join(LABELS) + "\n")
    Image.fromarray((pictures[0, 0] * 255).round().byte().numpy()).save(HERE / "sample.png")
    print(f"The sample is the first test picture, of class {LABELS[int(classes[0])]}")


if __name__ == "__main__":
    main()
