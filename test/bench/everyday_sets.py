"""The everyday suite's networks on tables and point clouds."""

from functools import partial
from itertools import pairwise

import torch
from bench.everyday_layers import conv_norm
from torch import nn


def perceptron(*widths):
    layers = [layer for a, b in pairwise(widths) for layer in (nn.Linear(a, b), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def per_point(*widths):
    return nn.Sequential(*(conv_norm(a, b, axes=1) for a, b in pairwise(widths)))


class Dlrm(nn.Module):
    """Ranks a batch of candidates, each of 13 numbers and 26 categories."""

    def __init__(self):
        super().__init__()
        self.tables = nn.ModuleList(nn.Embedding(20000, 16) for _ in range(26))
        self.bottom = perceptron(13, 512, 256, 64, 16).append(nn.ReLU())
        self.top = perceptron(16 + 27 * 26 // 2, 512, 256, 1)
        self.pairs = torch.tensor([27 * i + j for i in range(27) for j in range(i)])

    def forward(self, dense, sparse):
        x = self.bottom((dense.abs() + 1).log())
        vectors = torch.stack([x, *(table(sparse[:, i]) for i, table in enumerate(self.tables))], 1)
        interactions = (vectors @ vectors.transpose(1, 2)).flatten(1)[:, self.pairs]
        return self.top(torch.cat([x, interactions], 1)).sigmoid()


class Alignment(nn.Module):
    """PointNet's T-Net, which predicts a linear map of its input and applies it."""

    def __init__(self, width):
        super().__init__()
        self.features = per_point(width, 64, 128, 1024)
        self.matrix = perceptron(1024, 512, 256, width * width)
        self.identity = torch.eye(width)

    def forward(self, x):
        matrix = self.matrix(self.features(x).amax(2)).view(-1, *self.identity.shape)
        return (x.transpose(1, 2) @ (matrix + self.identity)).transpose(1, 2)


class PointNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(
            Alignment(3), per_point(3, 64), Alignment(64), per_point(64, 128, 1024)
        )
        self.classes = perceptron(1024, 512, 256, 40)

    def forward(self, points):
        return self.classes(self.features(points).amax(2)).log_softmax(1)


class Dgcnn(nn.Module):
    """Edge convolutions over each point's nearest neighbours in the space of its features."""

    NEIGHBOURS = 20

    def __init__(self, widths=(3, 64, 64, 128, 256)):
        super().__init__()
        layer = partial(conv_norm, activation=partial(nn.LeakyReLU, 0.2))
        self.edges = nn.ModuleList(layer(2 * a, b) for a, b in pairwise(widths))
        self.merge = layer(sum(widths[1:]), 1024, axes=1)
        self.classes = perceptron(2048, 512, 256, 40)

    def edge_features(self, x):
        batch, width, count = map(int, x.shape)
        points = x.transpose(1, 2)
        squares = (x**2).sum(1, True)
        _, nearest = (2 * (points @ x) - squares - squares.transpose(1, 2)).topk(self.NEIGHBOURS)
        neighbours = points.reshape(-1, width)[nearest + count * torch.arange(batch)[:, None, None]]
        centres = points[:, :, None].repeat(1, 1, self.NEIGHBOURS, 1)
        return torch.cat([neighbours - centres, centres], 3).permute(0, 3, 1, 2)

    def forward(self, x):
        levels = []
        for edge in self.edges:
            x = edge(self.edge_features(x)).amax(3)
            levels.append(x)
        x = self.merge(torch.cat(levels, 1))
        return self.classes(torch.cat([x.amax(2), x.mean(2)], 1))
