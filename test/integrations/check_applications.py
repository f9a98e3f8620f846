"""Unmodified applications give ONNX Runtime's answers under `python -m wrenlite`."""

import numpy as np
import pytest
from integrations.programs import APPLICATIONS, Program

# For arrays. Anything else, such as texts, labels and boxes, must be equal.
ABSOLUTE_TOLERANCES = {
    "embeddings": 1e-5,
    "scores": 1e-4,
    "samples": 1e-3,
    "pitch": 1e-2,  # Hz
    "mask": 1,  # of 255
}


def outline(samples):
    """The logarithm of a spectrogram, as 24 times by 32 bands."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, 1024)[::256]
    power = np.abs(np.fft.rfft(frames * np.hanning(1024))[:, :512]) ** 2
    bands = power.reshape(len(frames), 32, -1).mean(-1)
    return np.log([part.mean(0) for part in np.array_split(bands, 24)]).ravel()


def assert_same_speech(actual, expected, is_quantized):
    """Kokoro reads phases that are rounding noise, so one unit in the last place of the voice
    changes ONNX Runtime's own samples by half. In int8, one rounding also changes the timing."""
    assert len(actual) == pytest.approx(len(expected), rel=0.05 if is_quantized else 0)
    assert np.corrcoef(outline(actual), outline(expected))[0, 1] > 0.95


def answers(name, engine):
    with Program(name, engine) as program:
        return program.run()[1]


@pytest.mark.parametrize("name", APPLICATIONS)
def test_application(name):
    actual = answers(name, "wrenlite")
    for key, expected in answers(name, "onnxruntime").items():
        assert len(expected) > 0, key
        if key == "speech":
            assert_same_speech(actual[key], expected, is_quantized=name.endswith("int8"))
        elif key in ABSOLUTE_TOLERANCES:
            tolerance = ABSOLUTE_TOLERANCES[key]
            np.testing.assert_allclose(
                actual[key].astype("f8"),
                expected.astype("f8"),
                0,
                tolerance,
                err_msg=key,
                strict=True,
            )
        else:
            assert actual[key] == expected, key
