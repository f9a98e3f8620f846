"""Pairs of frames whose optical flow is known."""

import numpy as np
from PIL import Image

BLOCK, STEPS_PER_PIXEL = 4, 32


def similarity(size, shift=(0, 0), turn=0, zoom=0):
    """A 3 x 3 matrix. `turn` and `zoom` are how many pixels each moves the frame's corners."""
    centre = np.divide(size, 2)
    radius = np.hypot(*centre)
    factor = (1 + zoom / radius) * np.exp(1j * turn / radius)
    linear = np.array([[factor.real, -factor.imag], [factor.imag, factor.real]])
    return np.vstack([np.column_stack([linear, centre + shift - linear @ centre]), [0, 0, 1]])


def view(picture, size, motion):
    """The middle of a larger picture, after it has moved. Pixel i spans i to i + 1."""
    source = np.linalg.inv(motion)[:2]
    source[:, 2] += np.subtract(picture.size, size) // 2
    moved = picture.transform(size, Image.Transform.AFFINE, source.flat, Image.Resampling.BICUBIC)
    return np.asarray(moved.convert("RGBA"))


def frames_of(picture, size, motion):
    return np.stack([view(picture, size, np.eye(3)), view(picture, size, motion)])


def flow_of(size, motion):
    """At the centre of each block."""
    centres = np.stack(np.meshgrid(*(np.arange(0, side, BLOCK) + BLOCK / 2 for side in size)), -1)
    return centres @ motion[:2, :2].T + motion[:2, 2] - centres


def mean_error(flow, expected, border):
    """The mean distance in pixels, without `border` pixels on each side."""
    inner = np.s_[border // BLOCK : -border // BLOCK]
    return float(np.linalg.norm(flow - expected, axis=-1)[inner, inner].mean())
