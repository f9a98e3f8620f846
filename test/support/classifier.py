"""The demo classifier, and what ONNX Runtime makes of pictures with it."""

import functools

import numpy as np
import onnxruntime
from PIL import Image
from support.abi import ROOT

FOLDER = ROOT / "example/classifier"
MODEL = FOLDER / "fashion.onnx"
LABELS = FOLDER / "labels.txt"


def pictures(count):
    """Grey pictures of the model's size, which fall into several classes."""
    sample = Image.open(FOLDER / "sample.png").convert("L")
    return [sample.rotate(360 * number / count) for number in range(count)]


@functools.cache
def _session():
    return onnxruntime.InferenceSession(MODEL)


def probabilities(pixels):
    """For pixels from 0 to 1."""
    picture = np.asarray(pixels, np.float32).reshape(1, 1, 28, 28)
    return _session().run(None, {"picture": picture})[0][0]
