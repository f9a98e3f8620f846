"""example/rust. build_scripts/test.sh rust runs this."""

import re
import subprocess

import numpy as np
import pytest
from PIL import Image
from support import classifier
from support.abi import ROOT
from support.tiny_models import model

FOLDER = ROOT / "example/rust"


def classify(*arguments):
    command = ["cargo", "run", "--quiet", "--", *arguments]
    return subprocess.run(command, cwd=FOLDER, capture_output=True, text=True)


def results(*arguments):
    run = classify(*arguments)
    assert run.returncode == 0, run.stderr
    return [(label, float(score)) for label, score in re.findall(r": (.*) \((.*)\)", run.stdout)]


def test_more_pictures_than_networks_are_classified_as_onnx_runtime_does(tmp_path):
    pictures = classifier.pictures(12)
    paths = [FOLDER / "sample.pgm"] + [tmp_path / f"{number}.pnm" for number in range(1, 12)]
    for number, (picture, path) in enumerate(zip(pictures[1:], paths[1:], strict=True)):
        size = (28 * (1 + number % 3), 28 * (1 + number % 2))
        picture.resize(size, Image.NEAREST).convert("RGB" if number % 4 else "L").save(path)
    labels = classifier.LABELS.read_text().splitlines()
    expected = [classifier.probabilities(np.array(picture) / 255) for picture in pictures]

    assert results(classifier.MODEL, classifier.LABELS, *paths) == [
        (labels[scores.argmax()], pytest.approx(scores.max(), abs=1e-4)) for scores in expected
    ]
    assert len({scores.argmax() for scores in expected}) > 2


def test_colours_are_normalised_as_for_imagenet(tmp_path):
    (tmp_path / "model").write_bytes(
        model("(float[1, 3, 2, 2] x) => (float[1, 3, 1, 1] y) { y = GlobalAveragePool(x) }")
    )
    (tmp_path / "labels").write_bytes(b"\xef\xbb\xbfred\r\ngreen\r\nblue\r\n")
    (tmp_path / "red").write_bytes(b"P6\n# by hand\n1 1\n255\n\xff\x20\x00")
    assert results(tmp_path / "model", tmp_path / "labels", tmp_path / "red") == [
        ("red", pytest.approx((1 - 0.485) / 0.229, abs=1e-4))
    ]


@pytest.mark.parametrize(
    ("content", "message"), [(b"\x89PNG\r\n", "not a binary PGM"), (b"P5 9 9 255 .", "cut short")]
)
def test_a_bad_picture_is_named(tmp_path, content, message):
    (tmp_path / "bad").write_bytes(content)
    run = classify(classifier.MODEL, classifier.LABELS, "sample.pgm", tmp_path / "bad")
    assert run.returncode == 1
    assert re.search(f"bad: .*{message}", run.stderr)
