"""Seeded random image and signal operators against ONNX Runtime and numpy."""

import numpy as np
import pytest
from support.onnx_models import Random, check_node

COORDINATES = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
]


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("coordinates", COORDINATES)
def test_resize(mode, coordinates):
    r = Random()
    for _ in range(12):
        x = r.floats(1, 2, *r.list(4, 9, 2))
        scales = np.array([1, 1, r.choice(0.5, 0.6, 1.5, 2, 3), r.choice(0.3, 0.75, 1.7, 4)], "f4")
        sizes = np.array([1, 2, *r.list(1, 14, 2)])
        options = {"mode": mode, "coordinate_transformation_mode": coordinates}
        if mode == "nearest":
            options["nearest_mode"] = r.choice(
                "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"
            )
        if mode == "cubic":
            options["exclude_outside"] = r.between(0, 1)
        opset = 19 if coordinates == "half_pixel_symmetric" else 18
        check_node(
            "Resize", r.choice([x, None, scales], [x, None, None, sizes]), opset=opset, **options
        )


def test_nearest_resize_picks_whole_multiples_exactly():
    for size in range(1, 40):
        for target in [size * 3, size * 7, 50]:
            x = np.arange(size, dtype="f4")
            expected = x[np.arange(target) * size // target]
            options = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
            check_node("Resize", [x, None, None, [target]], expected=[expected], **options)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_older_resizes(mode):
    x = Random().floats(1, 2, 5, 6)
    check_node("Upsample", [x], scales=[1, 1, 2, 1.5], mode=mode, opset=7)
    check_node("Upsample", [x, np.array([1, 1, 3, 2.5], "f4")], mode=mode, opset=9)
    check_node("Resize", [x, np.array([1, 1, 0.6, 2], "f4")], mode=mode, opset=10)
    nothing = np.zeros(0, "f4")
    check_node("Resize", [x, nothing, nothing, [1, 2, 8, 4]], mode=mode, opset=11)


@pytest.mark.parametrize(
    "nearest_mode", ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
)
def test_tensorflows_nearest_resize(nearest_mode):
    nothing = np.zeros(0, "f4")
    inputs = [Random().floats(1, 2, 5, 6), nothing, nothing, [1, 2, 8, 4]]
    check_node(
        "Resize",
        inputs,
        coordinate_transformation_mode="tf_half_pixel_for_nn",
        nearest_mode=nearest_mode,
        opset=11,
    )


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("padding_mode", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("align_corners", [0, 1])
def test_grid_sample(mode, padding_mode, align_corners):
    r = Random()
    for rank in [2] if mode == "cubic" else [2, 3]:
        inputs = [r.floats(2, 3, *r.list(2, 5, rank)), r.floats(2, *r.list(3, 6, rank), rank) * 1.5]
        check_node(
            "GridSample",
            inputs,
            mode=mode,
            padding_mode=padding_mode,
            align_corners=align_corners,
            opset=20,
        )


@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize("coordinates", ["half_pixel", "output_half_pixel"])
@pytest.mark.parametrize("samples", [0, 2])
def test_roi_align(mode, coordinates, samples):
    r = Random()
    corners = r.floats(12, 2) * 6 + 4
    regions = np.hstack([corners, corners + np.abs(r.floats(12, 2)) * 8])
    check_node(
        "RoiAlign",
        [r.floats(2, 3, 8, 7), regions, r.integers(0, 1, 12)],
        mode=mode,
        coordinate_transformation_mode=coordinates,
        sampling_ratio=samples,
        spatial_scale=0.5,
        output_height=3,
        output_width=2,
    )


def test_max_roi_pool():
    r = Random()
    corners = r.floats(30, 2) * 6 + 4
    images = r.integers(0, 1, 30, 1).astype("f4")
    regions = np.hstack([images, corners, corners + np.abs(r.floats(30, 2)) * 8])
    inputs = [r.floats(2, 3, 8, 7), regions]
    check_node("MaxRoiPool", inputs, pooled_shape=[3, 2], spatial_scale=0.5)


@pytest.mark.parametrize("centred", [0, 1])
def test_non_max_suppression(centred):
    r = Random()
    boxes, scores = np.abs(r.floats(2, 60, 4)), r.floats(2, 3, 60)
    for optional in [
        [],
        [[7]],
        [[2**40], np.float32([0.3])],
        [[9], np.float32([0.1]), np.float32([0.5])],
    ]:
        check_node("NonMaxSuppression", [boxes, scores, *optional], center_point_box=centred)


def as_pairs(signal):
    return np.stack([signal.real, signal.imag], -1)


@pytest.mark.parametrize("length", [1, 2, 3, 8, 12, 97, 400, 512])
def test_fourier_transforms(length):
    x = Random().floats(2, 100, 3, 2, dtype="f8")
    signal = x @ [1, 1j]
    for given, inverse, onesided, expected in [
        (x, 0, 0, as_pairs(np.fft.fft(signal, length, 1))),
        (x, 1, 0, as_pairs(np.fft.ifft(signal, length, 1))),
        (x[..., :1], 0, 1, as_pairs(np.fft.rfft(signal.real, length, 1))),
        (x, 1, 1, np.fft.irfft(signal, length, 1)[..., None]),
    ]:
        check_node(
            "DFT",
            [given, length, 1],
            inverse=inverse,
            onesided=onesided,
            opset=20,
            expected=[expected],
            rtol=0,
            atol=1e-11,
        )


def test_short_time_transform():
    r = Random()
    check_node("STFT", [r.floats(2, 100, 1), 7, r.floats(20), 20], atol=1e-4)
    check_node("STFT", [r.floats(2, 100), 8, None, 16], onesided=0, atol=1e-4)
