import subprocess

import numpy as np
from PIL import Image
from support.abi import BUILD, ROOT
from support.lite import run

MODEL = ROOT / "example/classifier/fashion.onnx"
PICTURE = ROOT / "example/classifier/sample.png"


def example(name, *arguments):
    command = [BUILD / f"bin/example_{name}", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()


def rnn(sequence):
    history = [np.zeros(2)]
    for x in sequence:
        history.append(np.tanh(np.multiply(x, 0.5) + history[-1] @ [[0, 1], [-1, 0]]))
    return np.array(history[1:])


def test_the_hand_written_rnn_matches_numpy_and_its_file_opens_through_the_c_api(tmp_path):
    printed = example("rnn", tmp_path / "rnn.wren")

    for line, sequence in zip(printed, [[[1, 0], [0, 1]], [[0, -1], [1, 0], [0, 1]]], strict=True):
        numbers, peak = line.split(" peaks at step ")
        np.testing.assert_allclose(np.float64(numbers.split()), rnn(sequence).ravel(), atol=1e-4)
        assert int(peak) == rnn(sequence)[:, 0].argmax()

    sequence = np.random.default_rng(0).standard_normal((50, 2), np.float32)
    history, _ = run(tmp_path / "rnn.wren", {"sequence": sequence})
    np.testing.assert_allclose(history, rnn(sequence), atol=1e-5)


def test_the_saliency_map_matches_finite_differences():
    title, *rows = example("saliency", MODEL, PICTURE)
    drawn = np.array([[" .:-=+*#%@".index(c) for c in row.split("|")[1][::2]] for row in rows])

    picture = np.float32(Image.open(PICTURE))[None, None] / 255
    best = run(MODEL, {"picture": picture})[0].argmax()
    nudges = 1e-3 * np.eye(picture.size, dtype=np.float32).reshape(-1, *picture.shape[1:])
    # The other classes' sum is 1 - p, without the rounding of a probability that is nearly 1.
    above, below = (
        np.log1p(-np.delete(run(MODEL, {"picture": picture + step})[0], best, 1).sum(1, np.float64))
        for step in (nudges, -nudges)
    )

    assert title.startswith(f"Class {best}.")
    assert np.corrcoef(drawn.ravel(), np.abs(above - below))[0, 1] > 0.9


def test_fine_tuning_lowers_the_loss():
    losses = [float(line.split()[-1]) for line in example("fine_tune", MODEL, PICTURE)]

    assert losses[0] > 2
    assert losses[-1] < 0.5
