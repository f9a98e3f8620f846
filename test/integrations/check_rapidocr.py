"""RapidOCR, a program for ONNX Runtime, with nothing changed but its session class."""

from pathlib import Path

import numpy as np
import onnxruntime
import rapidocr
from PIL import Image, ImageDraw, ImageFont
from rapidocr.inference_engine.onnxruntime import main as engine

import wrenlite

LINES = ["The quick brown fox", "Invoice 2048, total 731.50", "jumps over the lazy dog"]
# The models in its package. With their paths given, it downloads nothing.
FOLDER = Path(rapidocr.__file__).parent / "models"
MODELS = {
    f"{task}.model_path": str(next(FOLDER.glob(f"*_{task.lower()}_*")))
    for task in ("Det", "Cls", "Rec")
}


def pages():
    page = Image.new("RGB", (760, 740), "white")
    for number, line in enumerate(LINES):
        font = ImageFont.load_default(32 + 8 * number)
        ImageDraw.Draw(page).text((40, 80 + 200 * number), line, "black", font)
    return [page, page.rotate(184, Image.BICUBIC, expand=True, fillcolor="white")]


def read_pages(session_class, monkeypatch):
    monkeypatch.setattr(engine, "InferenceSession", session_class)
    reader = rapidocr.RapidOCR(params=MODELS)
    results = [reader(page) for page in pages()]
    for stage in (reader.text_det, reader.text_cls, reader.text_rec):
        assert type(stage.session.session) is session_class
    return results


def test_it_finds_the_same_boxes_texts_and_scores(monkeypatch):
    ours = read_pages(wrenlite.InferenceSession, monkeypatch)
    theirs = read_pages(onnxruntime.InferenceSession, monkeypatch)
    assert list(ours[0].txts) == LINES
    for got, expected in zip(ours, theirs, strict=True):
        assert got.txts == expected.txts
        np.testing.assert_array_equal(got.boxes, expected.boxes)
        np.testing.assert_allclose(got.scores, expected.scores, atol=1e-4)
