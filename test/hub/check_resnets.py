"""Pretrained ResNets on a real photograph. Only build_scripts/test.sh hub runs these."""

import numpy as np
import onnxruntime
import pytest
import skimage.data
import timm
from hub.classifiers import pretrained
from PIL import Image
from support.lite import run
from support.tool import Tool


@pytest.fixture(scope="module", params=["resnet18.a1_in1k", "resnet50.a1_in1k"])
def model(request):
    return pretrained(request.param)


@pytest.mark.parametrize("threads", [1, 2])
def test_outputs_match_onnx_runtime(model, threads):
    transform = timm.data.create_transform(224)
    inputs = {"data": transform(Image.fromarray(skimage.data.coffee()))[None].numpy()}
    (expected,) = onnxruntime.InferenceSession(model).run(None, inputs)
    (actual,) = run(model, inputs, threads=threads)
    error = np.abs(actual - expected).max() / np.abs(expected).max()
    print(f"off by {error:.1e} of the largest value")
    assert error <= 1e-4


def test_load_and_run_names_the_picture(model, tmp_path):
    Image.fromarray(skimage.data.coffee()).save(tmp_path / "coffee.jpg")
    (tmp_path / "labels.txt").write_text("\n".join(timm.data.ImageNetInfo().label_descriptions()))
    flags = ["--input=coffee.jpg", "--resize=256", "--labels=labels.txt", "--top=1"]
    flags += ["--mean=0.485,0.456,0.406", "--std=0.229,0.224,0.225"]
    assert "espresso" in Tool(tmp_path).run(model, *flags).stdout
