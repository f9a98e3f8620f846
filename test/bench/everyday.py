"""The everyday suite: whole jobs as users export them, with their pre- and post-processing."""

import importlib

import numpy as np
from bench.exporting import calibrated, export


def workload(network, **inputs):
    """`network` is `module.function`. An input is a shape of floats, or makes its own array."""

    def load(name):
        random = np.random.default_rng(0)
        arrays = {
            port: kind(random) if callable(kind) else random.standard_normal(kind, np.float32)
            for port, kind in inputs.items()
        }

        def make_network():
            import torch

            module, function = network.split(".")
            make = getattr(importlib.import_module(f"bench.everyday_{module}"), function)
            # Batch normalisation has no statistics of a single sample.
            samples = [torch.from_numpy(x) for x in arrays.values()]
            return calibrated(make(), *(torch.cat([x, x.flip(-1) * 2 // 3]) for x in samples))

        return export(name, make_network, arrays)

    return load


SUITE = {
    "yolo_nms": workload("images.Yolo", picture=(1, 3, 416, 416)),
    "resize_classify": workload("images.ResizedClassifier", picture=(1, 3, 1080, 1920)),
    "lraspp_segment": workload("images.Segmenter", picture=(1, 3, 512, 512)),
    "unet": workload("images.UNet", picture=(1, 1, 256, 256)),
    "pose_heatmaps": workload("images.Pose", picture=(1, 3, 256, 192)),
    "super_resolution": workload("images.SrResNet", picture=(1, 3, 64, 64)),
    "espcn": workload("images.espcn", luma=(1, 1, 240, 320)),
    "style_transfer": workload("images.style_transfer", picture=(1, 3, 160, 160)),
    "diffusion_unet": workload("images.Denoiser", latent=(1, 4, 32, 32), step=(1, 1)),
    "optical_flow": workload("images.Flow", first=(1, 3, 192, 256), second=(1, 3, 192, 256)),
    "video_r3d": workload("images.video", clip=(1, 3, 8, 56, 56)),
    "crnn_text": workload("sequences.Crnn", line=(1, 1, 32, 256)),
    "hifigan": workload("sequences.HifiGan", mel=(1, 80, 86)),
    "conformer_ctc": workload("sequences.Conformer", features=(1, 500, 80)),
    "wav2vec_ctc": workload("sequences.Wav2Vec", wave=(1, 32000)),
    "tcn_signal": workload("sequences.Tcn", signal=(1, 12, 5000)),
    "dlrm": workload(
        "sets.Dlrm", dense=(512, 13), sparse=lambda random: random.integers(0, 20000, (512, 26))
    ),
    "pointnet": workload("sets.PointNet", points=(1, 3, 2048)),
    "dgcnn": workload("sets.Dgcnn", points=(1, 3, 512)),
    "swin": workload("mixed.swin", picture=(1, 3, 224, 224)),
    "faster_rcnn": workload("mixed.FasterRcnn", picture=(1, 3, 320, 427)),
    "nafnet": workload("mixed.nafnet", picture=(1, 3, 192, 256)),
    "conv_tasnet": workload("mixed.ConvTasNet", wave=(1, 1, 16000)),
    "graph_attention": workload(
        "mixed.GraphAttention",
        nodes=(1, 5000, 128),
        edges=lambda random: random.integers(0, 5000, (1, 2, 40000)),
    ),
}
