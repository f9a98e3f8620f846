"""Layers that the everyday suite's networks share."""

from torch import nn


def conv_norm(inputs, outputs, size=1, stride=1, activation=nn.ReLU, axes=2):
    conv, norm = {1: (nn.Conv1d, nn.BatchNorm1d), 2: (nn.Conv2d, nn.BatchNorm2d)}[axes]
    return nn.Sequential(
        conv(inputs, outputs, size, stride, size // 2, bias=False), norm(outputs), activation()
    )


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)
