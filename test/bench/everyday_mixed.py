"""The everyday suite's networks with windows, two stages, gates, filter banks and graphs."""

import torch
import torchvision
from bench.everyday_layers import Residual
from torch import nn
from torchvision.models import detection


def swin():
    """Attention in shifted windows, narrower and shallower than Swin-T."""
    return torchvision.models.SwinTransformer([4, 4], 64, [2, 2, 4, 2], [2, 4, 8, 16], [7, 7])


class FasterRcnn(nn.Module):
    """Two stages, with proposals, RoiAlign and shapes that depend on the picture."""

    def __init__(self):
        super().__init__()
        self.network = detection.fasterrcnn_mobilenet_v3_large_320_fpn(
            weights_backbone=None, num_classes=5, box_detections_per_img=20
        )

    def forward(self, picture):
        if self.training:
            return self.network.backbone(picture)
        found = self.network([picture[0].sigmoid()])[0]
        return found["scores"], found["boxes"]


class NafBlock(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.affine = nn.Parameter(torch.rand(2, 2, width, 1, 1))
        self.widen = nn.ModuleList(nn.Conv2d(width, 2 * width, 1) for _ in range(2))
        self.narrow = nn.ModuleList(nn.Conv2d(width, width, 1) for _ in range(2))
        self.depthwise = nn.Conv2d(2 * width, 2 * width, 3, 1, 1, groups=2 * width)
        self.attention = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(width, width, 1))
        self.scales = nn.Parameter(torch.rand(2, width, 1, 1))

    def widened(self, x, half):
        centred = x - x.mean(1, True)
        x = centred / (centred.pow(2).mean(1, True) + 1e-6).sqrt()
        weight, bias = self.affine[half]
        return self.widen[half](weight * x + bias)

    def forward(self, x):
        y = torch.mul(*self.depthwise(self.widened(x, 0)).chunk(2, 1))
        x = x + self.narrow[0](y * self.attention(y)) * self.scales[0]
        return x + self.narrow[1](torch.mul(*self.widened(x, 1).chunk(2, 1))) * self.scales[1]


def nafnet():
    """A denoiser with gates in place of activations, and layer normalisation over the channels."""
    inner = nn.Sequential(NafBlock(128), NafBlock(128))
    for width in (64, 32, 16):
        down = nn.Conv2d(width, 2 * width, 2, 2)
        up = nn.Conv2d(2 * width, 4 * width, 1, bias=False), nn.PixelShuffle(2)
        inner = nn.Sequential(NafBlock(width), Residual(down, inner, *up), NafBlock(width))
    return Residual(nn.Conv2d(3, 16, 3, 1, 1), inner, nn.Conv2d(16, 3, 3, 1, 1))


class ConvTasNet(nn.Module):
    """Separates two voices by masks on a learned filter bank."""

    def __init__(self):
        super().__init__()

        def block(dilation):
            return Residual(
                *(nn.Conv1d(64, 256, 1), nn.PReLU(), nn.GroupNorm(1, 256, 1e-8)),
                nn.Conv1d(256, 256, 3, 1, dilation, dilation, 256),
                *(nn.PReLU(), nn.GroupNorm(1, 256, 1e-8), nn.Conv1d(256, 64, 1)),
            )

        self.encoder = nn.Sequential(nn.Conv1d(1, 256, 16, 8, bias=False), nn.ReLU())
        self.masks = nn.Sequential(
            *(nn.GroupNorm(1, 256, 1e-8), nn.Conv1d(256, 64, 1)),
            *(block(2 ** (i % 6)) for i in range(12)),
            *(nn.PReLU(), nn.Conv1d(64, 512, 1), nn.Sigmoid()),
        )
        self.decoder = nn.ConvTranspose1d(256, 1, 16, 8, bias=False)

    def forward(self, wave):
        bands = self.encoder(wave)
        voices = self.masks(bands).unflatten(1, (2, 256)) * bands[:, None]
        return self.decoder(voices.flatten(0, 1))


class GraphAttention(nn.Module):
    """Two layers that gather along edges, weigh them by a softmax, and scatter the sums."""

    HEADS = 4

    def __init__(self):
        super().__init__()
        self.linears = nn.ModuleList(nn.Linear(width, 64) for width in (128, 64))
        self.attention = nn.Parameter(torch.randn(2, 2, self.HEADS, 16) / 4)
        self.classes = nn.Linear(64, 7)

    def forward(self, nodes, edges):
        x, (sources, targets) = nodes[0], edges[0]
        for linear, (left, right) in zip(self.linears, self.attention, strict=True):
            x = linear(x).view(-1, self.HEADS, 16)
            scores = (x * left).sum(2)[sources] + (x * right).sum(2)[targets]
            weights = nn.functional.leaky_relu(scores, 0.2).exp()
            places = targets[:, None].expand_as(weights)
            totals = torch.zeros_like(x[..., 0]).scatter_add(0, places, weights)
            messages = x[sources] * (weights / (totals[targets] + 1e-16))[..., None]
            x = torch.zeros_like(x).scatter_add(0, places[..., None].expand_as(messages), messages)
            x = nn.functional.elu(x.flatten(1))
        return self.classes(x).log_softmax(1)
