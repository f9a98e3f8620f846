"""The everyday suite's networks on speech, text lines and signals."""

import torch
import transformers
from bench.everyday_layers import Residual, conv_norm
from torch import nn


class Crnn(nn.Module):
    """Shi's reader of text lines, with two bidirectional LSTMs."""

    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(
            *(conv_norm(1, 64, 3), nn.MaxPool2d(2), conv_norm(64, 128, 3), nn.MaxPool2d(2)),
            *(conv_norm(128, 256, 3), conv_norm(256, 256, 3), nn.MaxPool2d(2, (2, 1), (0, 1))),
            *(conv_norm(256, 512, 3), conv_norm(512, 512, 3), nn.MaxPool2d(2, (2, 1), (0, 1))),
            *(nn.Conv2d(512, 512, 2), nn.ReLU()),
        )
        self.lstms = nn.ModuleList(nn.LSTM(width, 256, bidirectional=True) for width in (512, 256))
        self.linears = nn.ModuleList(nn.Linear(512, width) for width in (256, 97))

    def forward(self, line):
        x = self.features(line).squeeze(2).permute(2, 0, 1)
        for lstm, linear in zip(self.lstms, self.linears, strict=True):
            x = linear(lstm(x)[0])
        return x.log_softmax(2)


class HifiGan(nn.Module):
    """HiFi-GAN V2, which makes 256 samples of each frame of a spectrogram."""

    def __init__(self):
        super().__init__()

        def conv(width, size, dilation=1):
            layer = nn.Conv1d(width, width, size, 1, size // 2 * dilation, dilation)
            return nn.LeakyReLU(0.1), layer

        def block(width, size):
            return nn.Sequential(
                *(Residual(*conv(width, size, d), *conv(width, size)) for d in (1, 3, 5))
            )

        stages = ((64, 8), (32, 8), (16, 2), (8, 2))
        self.first = nn.Conv1d(80, 128, 7, 1, 3)
        self.up = nn.ModuleList(
            nn.Sequential(nn.LeakyReLU(0.1), nn.ConvTranspose1d(2 * w, w, 2 * s, s, s // 2))
            for w, s in stages
        )
        self.blocks = nn.ModuleList(
            nn.ModuleList(block(width, size) for size in (3, 7, 11)) for width, _ in stages
        )
        self.last = nn.Sequential(nn.LeakyReLU(), nn.Conv1d(8, 1, 7, 1, 3), nn.Tanh())

    def forward(self, mel):
        x = self.first(mel)
        for up, (a, b, c) in zip(self.up, self.blocks, strict=True):
            x = up(x)
            x = (a(x) + b(x) + c(x)) / 3
        return self.last(x)


class ConformerLayer(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.before, self.after = (
            nn.Sequential(
                nn.LayerNorm(width),
                nn.Linear(width, 4 * width),
                nn.SiLU(),
                nn.Linear(4 * width, width),
            )
            for _ in range(2)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.attention = nn.MultiheadAttention(width, 4, batch_first=True)
        self.conv = nn.Sequential(
            *(nn.Conv1d(width, 2 * width, 1), nn.GLU(1)),
            *(nn.Conv1d(width, width, 31, 1, 15, groups=width), nn.BatchNorm1d(width), nn.SiLU()),
            nn.Conv1d(width, width, 1),
        )

    def forward(self, x):
        x = x + 0.5 * self.before(x)
        y = self.norms[0](x)
        x = x + self.attention(y, y, y, need_weights=False)[0]
        x = x + self.conv(self.norms[1](x).transpose(1, 2)).transpose(1, 2)
        return self.norms[2](x + 0.5 * self.after(x))


class Conformer(nn.Module):
    """Eight layers of Conformer-S, with a CTC head of 1024 word pieces."""

    def __init__(self, width=144):
        super().__init__()
        self.subsample = nn.Sequential(
            nn.Conv2d(1, width, 3, 2), nn.ReLU(), nn.Conv2d(width, width, 3, 2), nn.ReLU()
        )
        layers = (ConformerLayer(width) for _ in range(8))
        self.layers = nn.Sequential(nn.Linear(19 * width, width), *layers, nn.Linear(width, 1024))

    def forward(self, features):
        x = self.subsample(features[:, None]).transpose(1, 2).flatten(2)
        return self.layers(x).log_softmax(2)


class Wav2Vec(nn.Module):
    """A narrow wav2vec 2.0 on raw samples."""

    def __init__(self):
        super().__init__()
        config = transformers.Wav2Vec2Config(
            conv_dim=[256] * 7,
            hidden_size=384,
            intermediate_size=1536,
            num_attention_heads=6,
            num_hidden_layers=4,
        )
        self.network = transformers.Wav2Vec2ForCTC(config)

    def forward(self, wave):
        return self.network(wave).logits.log_softmax(2)


class Tcn(nn.Module):
    """Dilated causal convolutions that classify a 12-lead electrocardiogram."""

    def __init__(self, width=64):
        super().__init__()

        def causal(dilation):
            conv = nn.Conv1d(width, width, 3, dilation=dilation)
            return nn.ConstantPad1d((2 * dilation, 0), 0.0), conv, nn.BatchNorm1d(width), nn.ReLU()

        layers = [nn.AvgPool1d(3, 1, 1), conv_norm(12, width, 15, axes=1), nn.MaxPool1d(2)]
        for level in range(6):
            layers += [Residual(*causal(2**level), *causal(2**level)), nn.ReLU()]
        self.layers = nn.Sequential(*layers)
        self.last = nn.Linear(2 * width, 27)

    def forward(self, signal):
        x = self.layers(signal)
        return self.last(torch.cat([x.mean(2), x.amax(2)], 1)).sigmoid()
