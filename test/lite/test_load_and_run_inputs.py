"""Each form of --input, seen through a model that hands its input back."""

import json
import re

import numpy as np
import pytest
from PIL import Image, ImageOps
from support.tiny_models import SUM_AND_DIFFERENCE, identity, model

FLOATS = identity("float[]")
RGB = np.random.default_rng(0).integers(0, 256, (30, 44, 3), np.uint8)


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "f2", ">f8", "i8", "u2", "i1", "?"])
@pytest.mark.parametrize("order", "CF")
def test_npy(tool, tmp_path, dtype, order):
    x = np.arange(24).reshape(2, 3, 4).astype(dtype, order=order)
    np.save(tmp_path / "à b:c;d.npy", x)
    np.testing.assert_array_equal(tool.output(FLOATS, "--input", "à b:c;d.npy"), x)


@pytest.mark.parametrize("x", [np.int64(2**62 + 1), np.array([-(2**63), 2**63 - 1])])
def test_npy_of_rank_0_and_1_keeps_wide_integers(tool, tmp_path, x):
    with (tmp_path / "x").open("wb") as file:
        np.lib.format.write_array(file, np.asarray(x, ">i8"), version=(2, 0))
    assert tool.output(identity("int64[]"), "--input", "x:x").tolist() == np.ravel(x).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2,3", [1, 2, 3]),
        ("x:[1.5, -2e1]", [[1.5, -20]]),
        ("[1,2],[3,4]", [[1, 2], [3, 4]]),
        ("{2,1}", np.frombuffer(b"\1" * 8, np.float32).reshape(2, 1).tolist()),
    ],
)
def test_numbers_and_shapes(tool, text, expected):
    assert tool.output(FLOATS, "--input", text).tolist() == expected


def test_json_and_several_entries(tool, tmp_path):
    entries = {"a": {"shape": [2, 2], "type": "int", "raw": [1, 2, 3, 4]}}
    text = json.dumps(entries, indent=1)
    (tmp_path / "a.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    total = tool.output(SUM_AND_DIFFERENCE, "--input", "a.json;b:[10,20],[30,40];")
    assert total.tolist() == [[11, 22], [33, 44]]


def test_json_is_told_from_its_text_even_after_a_byte_order_mark(tool, tmp_path):
    text = '\n{"x": {"shape": [1], "type": "float32", "raw": [5]}}'
    (tmp_path / "a.txt").write_text(text, encoding="utf-8-sig")
    assert tool.output(FLOATS, "--input", "a.txt").tolist() == [5]


@pytest.mark.parametrize(
    ("declared", "value", "cause"),
    [("int32", 2**31, "2147483648"), ("float", 1e300, "1e+300"), ("int64", np.nan, "nan")],
)
def test_a_conversion_is_reported_or_refused(tool, tmp_path, declared, value, cause):
    np.save(tmp_path / "x.npy", np.array([1, value]))
    assert f"cannot hold the value {cause}" in tool.fail(
        identity(f"{declared}[2]"), "--input=x.npy"
    )
    np.save(tmp_path / "x.npy", np.array([1.0, 2.0]))
    assert "converting from float64" in tool.run(identity(f"{declared}[2]"), "--input=x.npy").stderr


def test_a_name_with_a_colon(tool):
    named = model("(float[2] x_0) => (float[2] y) { y = Neg(x_0) }").replace(b"x_0", b"x:0")
    assert tool.output(named, "--input", "x:0:1,2").tolist() == [-1, -2]


@pytest.mark.parametrize(("size", "expected"), [(1, [1]), (5, [1, 2, 1, 2, 1])])
def test_batch_size_repeats_or_cuts_the_input(tool, size, expected):
    assert tool.output(FLOATS, "--input", "1,2", f"--batch_size={size}").tolist() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("absent.npy", "No such file"),
        ("z:1", r"no input named 'z' \(inputs: 'x'\)"),
        ("1;2", "given twice"),
        ("1,256", "uint8 cannot hold the value 256"),
        ("0.5", "uint8 cannot hold the value 0.5"),
        ("[1,2],[3]", "rows differ"),
        ("[1,2", "expected ']'"),
        ("{2,-1}", "negative"),
        ("cut.npy", "cut short"),
        ("both.npz", "npz or zip archive"),
        ("text.npy", "type '<U1'"),
        ("short.json", r"1 values for the shape \{2\}"),
        ("cut.json", "parse error"),
        ("null.json", r"\(/x/raw/1\) type must be number"),
        ("cut.png", "cannot decode"),
        ("cut.ppm", "cut short"),
        ("model", "not an npy, JSON, PNG"),
    ],
)
def test_bad_inputs(tool, tmp_path, text, cause):
    np.save(tmp_path / "text.npy", ["a"])
    np.savez(tmp_path / "both.npz", x=[1])
    np.save(tmp_path / "cut.npy", RGB)
    for name in ("cut.png", "cut.ppm"):
        Image.fromarray(RGB).save(tmp_path / name)
    for name in ("short.json", "cut.json"):
        (tmp_path / name).write_text('{"x": {"shape": [2], "type": "uint8", "raw": [1]}}')
    (tmp_path / "null.json").write_text('{"x": {"shape": [2], "type": "int", "raw": [1, null]}}')
    for path in tmp_path.glob("cut.*"):
        path.write_bytes(path.read_bytes()[:-30])
    assert re.search(cause, tool.fail(identity("uint8[]"), "--input", text))


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", m) for m in ("RGB", "RGBA", "L", "LA", "P")] + [("a.ppm", "RGB"), ("a.pgm", "L")],
)
def test_pictures_of_each_kind(tool, tmp_path, name, mode):
    picture = Image.fromarray(RGB).convert(mode)
    picture.save(tmp_path / name)
    y = tool.output(identity("uint8[1, H, W, 3]"), "--input", name)
    np.testing.assert_array_equal(y[0], picture.convert("RGB"))


@pytest.mark.parametrize("name", ["a.png", "a.pgm"])
def test_16_bit_pictures_keep_their_precision(tool, tmp_path, name):
    grey = np.random.default_rng(0).integers(0, 2**16, (4, 5), np.uint16)
    Image.fromarray(grey).save(tmp_path / name)
    y = tool.output(identity("float[1, 1, H, W]"), "--input", name, "--white=65535")
    np.testing.assert_array_equal(y[0, 0].round(), grey)


def test_jpeg_to_grey(tool, tmp_path):
    Image.fromarray(RGB // 2 + 64).save(tmp_path / "a.jpg", subsampling=0)
    y = tool.output(identity("uint8[1, 30, 44]"), "--input", "a.jpg")
    # Decoders may differ by one level, and then round the luma differently.
    np.testing.assert_allclose(y[0], Image.open(tmp_path / "a.jpg").convert("L"), atol=1)


def with_fill_bytes(jpeg):
    return jpeg[:2] + b"\xff" + jpeg[2:].replace(b"\xff\xe1", b"\xff\xff\xff\xe1", 1)


def with_exif_after_the_pixels(png):
    start = png.index(b"eXIf") - 4
    end = start + 12 + int.from_bytes(png[start : start + 4], "big")
    return png[:start] + png[end:-12] + png[start:end] + png[-12:]


PHOTOS = {
    "jpeg": ("JPEG", bytes),
    "jpeg with fill bytes": ("JPEG", with_fill_bytes),
    "png": ("PNG", bytes),
    "png with late exif": ("PNG", with_exif_after_the_pixels),
}


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("kind", PHOTOS)
def test_a_photo_is_turned_as_its_exif_data_says(tool, tmp_path, kind, orientation):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif.update({0x010F: "a maker", 0x0112: orientation})
    encoding, rewrite = PHOTOS[kind]
    Image.fromarray(RGB[..., 0]).save(tmp_path / "plain", encoding, exif=exif)
    (tmp_path / "photo").write_bytes(rewrite((tmp_path / "plain").read_bytes()))
    y = tool.output(identity("uint8[1, 1, H, W]"), "--input", "photo")
    expected = np.array(ImageOps.exif_transpose(Image.open(tmp_path / "plain")))
    np.testing.assert_allclose(y[0, 0], expected, atol=1)


def test_a_ppm_for_a_uint8_input_keeps_its_size_as_in_megengine(tool, tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.ppm")
    np.testing.assert_array_equal(
        tool.output(identity("uint8[1, 8, 8, 3]"), "--input=a.ppm")[0], RGB
    )


@pytest.mark.parametrize(
    ("flags", "size", "box"),
    [
        ([], (16, 12), (0, 0, 16, 12)),
        (["--resize=60"], (88, 60), (36, 24, 52, 36)),
        (["--resize=15"], (22, 15), (3, 2, 19, 14)),
    ],
)
def test_resizing_and_normalising_match_pillow(tool, tmp_path, flags, size, box):
    Image.fromarray(RGB).save(tmp_path / "a.png")
    flags = [*flags, "--input=a.png", "--bgr", "--mean=0.1,0.2,0.3", "--std=0.5"]
    y = tool.output(identity("float[N, 3, 12, 16]"), *flags)
    planes = [Image.fromarray(plane / np.float32(255)) for plane in RGB.transpose(2, 0, 1)[::-1]]
    expected = np.array([plane.resize(size, Image.BILINEAR).crop(box) for plane in planes])
    expected = (expected - np.reshape([0.1, 0.2, 0.3], (3, 1, 1))) / 0.5
    np.testing.assert_allclose(y[0], expected, atol=1e-5)


def test_a_picture_that_does_not_fit(tool, tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png")
    assert "cannot take a picture" in tool.fail(identity("float[1, 8]"), "--input=a.png")
    cause = tool.fail(identity("float[1, 3, 16, 16]"), "--input=a.png", "--resize=15")
    assert "gives 22 by 15 pixels, but the input takes 16 by 16" in cause
