"""Published models against ONNX Runtime. Only build_scripts/test.sh hub runs these."""

import os

import numpy as np
import onnxruntime
import pytest
import skimage.data
from hub import exports
from huggingface_hub import hf_hub_download
from support.lite import Network

each_exporter = pytest.mark.parametrize("exporter", exports.EXPORTERS)


class Pair:
    """One model, loaded once in each runtime."""

    def __init__(self, path):
        self.ours = Network(str(path))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self.theirs = onnxruntime.InferenceSession(path, options)

    def check(self, inputs, tolerance=1e-4):
        """Every element must be within `tolerance` of its output's largest magnitude."""
        expected = self.theirs.run(None, inputs)
        for actual, wanted in zip(self.ours.run(inputs), expected, strict=True):
            assert (actual.shape, actual.dtype) == (wanted.shape, wanted.dtype)
            error = np.abs(actual - wanted).max() / np.abs(wanted).max()
            print(f"{wanted.shape}: off by {error:.1e} of the largest value")
            assert error <= tolerance
        return expected


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def normalized(picture):
    pixels = (picture / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return pixels.transpose(2, 0, 1)[None].astype(np.float32)


def tokens(shape, low, high):
    return np.random.default_rng(0).integers(low, high, shape)


def test_minilm():
    pair = Pair(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    for shape in [(1, 9), (3, 70)]:
        ids = tokens(shape, 1000, 20000)
        mask = np.ones_like(ids)
        mask[-1, -4:] = 0
        pair.check({"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0})


@each_exporter
def test_vit(exporter):
    pair = Pair(exports.export("vit", exporter, exports.vit))
    for batch in [1, 2]:
        pair.check({"pixels": noise(batch, 3, 224, 224)})


@each_exporter
def test_detr(exporter):
    pair = Pair(exports.export("detr", exporter, exports.detr))
    for picture in [skimage.data.astronaut()[:384:2, ::2], skimage.data.chelsea()]:
        pair.check({"pixels": normalized(picture)})


def greedy_tokens(run, prompt, count):
    past = [np.zeros((1, 12, 0, 64), np.float32)] * (2 * exports.GPT2_LAYERS)
    text = list(prompt)
    for _ in range(count):
        known = past[0].shape[2]
        inputs = {
            "tokens": np.array([text[known:]]),
            "positions": np.arange(known, len(text))[None],
            "mask": np.ones((1, len(text)), np.int64),
        }
        logits, *past = run(inputs | {f"past{i}": part for i, part in enumerate(past)})
        text.append(int(logits[0, -1].argmax()))
    return text[len(prompt) :]


@each_exporter
def test_distilgpt2(exporter):
    pair = Pair(exports.export("distilgpt2", exporter, exports.gpt2))
    # "The meaning of life is" and "Once upon a time, there was a little"
    for prompt in [[464, 3616, 286, 1204, 318], [7454, 2402, 257, 640, 11, 612, 373, 257, 1310]]:
        expected = greedy_tokens(lambda inputs: pair.theirs.run(None, inputs), prompt, 32)
        assert len(set(expected)) > 5
        assert greedy_tokens(pair.ours.run, prompt, 32) == expected


@each_exporter
def test_whisper(exporter):
    encoder = Pair(exports.export("whisper-encoder", exporter, exports.whisper_encoder))
    decoder = Pair(exports.export("whisper-decoder", exporter, exports.whisper_decoder))
    for batch, length in [(1, 4), (2, 11)]:
        (audio,) = encoder.check({"mel": noise(batch, 80, 3000) * 0.3})
        decoder.check({"tokens": tokens((batch, length), 0, 50000), "audio": audio})


def test_piper():
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    pair = Pair(hf_hub_download("rhasspy/piper-voices", voice))
    without_noise = np.array([0, 1, 0], np.float32)
    for length in [12, 41]:
        inputs = {"input": tokens((1, length), 14, 38), "input_lengths": np.array([length])}
        pair.check(inputs | {"scales": without_noise}, tolerance=1e-3)


def test_kokoro_is_as_loud_as_in_onnxruntime():
    """The phases of its quiet bins are rounding noise, so samples cannot be compared."""
    voice = os.environ.get("KOKORO_VOICE")
    if not voice:
        pytest.skip("KOKORO_VOICE must name one of Kokoro's voice files, such as af_heart.bin")
    pair = Pair(hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"))
    hello_world = np.array([[0, 50, 83, 54, 156, 57, 135, 16, 65, 156, 87, 158, 54, 46, 4, 0]])
    style = np.fromfile(voice, np.float32).reshape(-1, 1, 256)[hello_world.size - 2]
    inputs = {"input_ids": hello_world, "style": style, "speed": np.float32([1])}
    (ours,), (theirs,) = pair.ours.run(inputs), pair.theirs.run(None, inputs)
    assert np.linalg.norm(ours) == pytest.approx(np.linalg.norm(theirs), rel=0.03)
