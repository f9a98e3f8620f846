"""--quantize on pretrained classifiers. Only build_scripts/test.sh hub runs this.

The photographs are those of scikit-image, and of Debian's lomiri-wallpapers-16.04 and
mate-backgrounds. Every third is for calibration, and the others are for judging.
"""

import importlib.util
import re
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from hub.classifiers import pretrained
from onnxruntime import quantization
from PIL import Image
from support.lite import Network
from support.tool import Tool

SIDE = 224
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
CALIBRATION_CROPS, JUDGING_CROPS = 5, 18


def photographs():
    samples = Path(importlib.util.find_spec("skimage").origin).parent / "data"
    names = ["astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg"]
    names += ["camera.png", "coins.png"]
    backgrounds = Path("/usr/share/backgrounds")
    wallpapers = ["Bridge", "Dragonfly", "Picture_0B", "Picture_1A", "Wine", "aitzgorri", "free"]
    wallpapers += ["friends", "greentock", "life", "picosdeeuropa", "seeding", "sunset", "umang"]
    return [
        *(samples / name for name in names),
        *(next(backgrounds.glob(f"{name}_by_*.jpg")) for name in wallpapers),
        *sorted(backgrounds.glob("mate/nature/*.jpg")),
    ]


def crops(paths, count):
    """Squares of 40% to 100% of the shorter side, normalised as for ImageNet."""
    random, result = np.random.default_rng(0), []
    for path in paths:
        picture = Image.open(path)
        picture.draft("RGB", (600, 600))
        picture = picture.convert("RGB")
        for _ in range(count):
            side = min(picture.size) * random.uniform(0.4, 1)
            left, top = (random.uniform(0, extent - side) for extent in picture.size)
            crop = picture.resize((SIDE, SIDE), box=(left, top, left + side, top + side))
            pixels = (np.asarray(crop, np.float32) / 255 - MEAN) / DEVIATION
            result.append({"data": np.ascontiguousarray(pixels.transpose(2, 0, 1)[None])})
    return result


class Reader(quantization.CalibrationDataReader):
    def __init__(self, samples):
        self.left = iter(samples)

    def get_next(self):
        return next(self.left, None)


def scores_by_onnxruntime(path, samples):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(path, options)
    return np.concatenate([session.run(None, sample)[0] for sample in samples])


def quantize_by_onnxruntime(model, samples, path):
    quantization.quant_pre_process(model, path, skip_symbolic_shape=True)
    quantization.quantize_static(
        path,
        path,
        Reader(samples),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )


class Trial:
    """One network, quantised with the default flags, and crops that calibration did not see."""

    def __init__(self, name, folder):
        self.model, paths = pretrained(name), photographs()
        self.calibration = crops(paths[::3], CALIBRATION_CROPS)
        self.judging = crops([path for path in paths if path not in paths[::3]], JUDGING_CROPS)
        self.exact = scores_by_onnxruntime(self.model, self.judging)

        (folder / "samples").mkdir()
        for index, sample in enumerate(self.calibration):
            np.save(folder / f"samples/{index}.npy", sample["data"])
        flags = ["--quantize=ours.wren", "--calibration=samples"]
        self.report = Tool(folder).run(self.model, *flags).stdout
        print(self.report)
        self.size = (folder / "ours.wren").stat().st_size / self.model.stat().st_size
        network = Network(folder / "ours.wren")
        scores = np.concatenate([network.run(sample)[0] for sample in self.judging])
        self.same_top_class = self.agreement("Wrenlite", scores)

    def agreement(self, label, scores):
        exact = self.exact
        share = 100 * np.mean(scores.argmax(1) == exact.argmax(1))
        centred = exact - exact.mean(1, keepdims=True)
        error = 100 * np.linalg.norm(scores - exact) / np.linalg.norm(centred)
        print(f"{label}: same top class in {share:.1f}% of {len(exact)}, error {error:.1f}%")
        return share


@pytest.mark.parametrize(
    "name", ["mobilenetv3_small_100", "mobilenetv3_large_100.ra_in1k", "efficientnet_b0.ra_in1k"]
)
def test_the_top_class_survives_in_networks_that_are_hard_to_quantise(name, tmp_path):
    trial = Trial(name, tmp_path)
    assert trial.same_top_class >= 85
    assert trial.size < 0.4


@pytest.mark.parametrize("name", ["resnet50.a1_in1k", "resnet18.a1_in1k"])
def test_the_top_class_survives_as_often_as_with_onnx_runtime(name, tmp_path):
    trial, path = Trial(name, tmp_path), tmp_path / "theirs.onnx"
    quantize_by_onnxruntime(trial.model, trial.calibration, path)
    theirs = trial.agreement("ONNX Runtime", scores_by_onnxruntime(path, trial.judging))
    assert trial.same_top_class >= theirs - 1
    in_int8, layers = map(int, re.search(r"(\d+) of (\d+) layers in int8", trial.report).groups())
    assert in_int8 >= 0.85 * layers
