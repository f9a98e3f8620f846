"""Sizes that a 32-bit system cannot hold are refused by name, and never wrap around."""

import struct

import numpy as np
import pytest
from support import tiny_models
from support.abi import ROOT
from support.onnx_models import parse

pytestmark = pytest.mark.where(lambda platform: platform.bits == 32)
GB = 1 << 30


def varint(number):
    groups = [number >> shift & 127 for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([group | 128 for group in groups[:-1]] + groups[-1:])


@pytest.fixture
def refusal(platform, tmp_path):
    def run(model, *inputs, size=None):
        with open(tmp_path / "model", "wb") as file:
            file.write(model)
            file.truncate(size)
        return platform.refusal(tmp_path / "model", inputs, tmp_path / "run")

    return run


# In 32 bits, the bytes of the first would be negative, and those of the others 4.
@pytest.mark.parametrize("count", [GB // 2, GB + 1, 4 * GB + 1])
def test_a_tensor_of_2_gb_or_more(refusal, count):
    model = tiny_models.model("(int64[1] n) => (float[N] y) { y = ConstantOfShape(n) }")
    message = refusal(model, np.int64([count]))
    assert f"float32 {{{count}}} is past the 2 GB that a 32-bit system allows" in message


def test_tensors_that_fit_only_one_at_a_time(refusal):
    """Three of 1.5 GB are alive at once, so the arena's size would wrap around to 0.5 GB."""
    model = tiny_models.model(f"""(float[1] x) => (float[1] y)
        <int64[1] n = {{{3 * GB // 8}}}, int64 axis = {{0}}> {{
            wide = Expand(x, n)  a = CumSum(wide, axis)  b = CumSum(a, axis)  c = CumSum(b, axis)
            ab = MatMul(a, b)  bc = MatMul(b, c)  ca = MatMul(c, a)  y = Sum(x, ab, bc, ca) }}""")
    assert "past the 2 GB that a 32-bit system allows" in refusal(model, np.float32([1]))


@pytest.mark.parametrize("size", [2 * GB, 4 * GB + len(tiny_models.DENSE)])
def test_a_file_of_2_gb_or_more(refusal, size):
    assert "larger than the address space" in refusal(tiny_models.DENSE, size=size)


def test_a_wren_file_whose_size_wraps_around(refusal):
    file = bytearray(max(ROOT.glob("test/wren/version_*/operators.wren")).read_bytes())
    struct.pack_into("<Q", file, 24, 4 * GB + len(file))
    assert f"it has {len(file)} of {4 * GB + len(file)} bytes" in refusal(file)


@pytest.mark.parametrize("padding", [0, 10_000], ids=["parsed", "skimmed"])
@pytest.mark.parametrize("length", [2 * GB, 4 * GB - 6])
def test_a_protobuf_length_that_would_be_negative(refusal, length, padding):
    """The second points back at its own field, which would be read for ever."""
    doc_string = bytes([6 << 3 | 2]) + varint(length) + b"x" * padding
    assert "truncated or damaged" in refusal(tiny_models.DENSE + doc_string)


def test_a_count_that_would_wrap_around(refusal):
    model = parse(f"""m (float[2] x) => (float[2] y) {{ y = Scan <num_scan_inputs = {4 * GB + 1},
        body = pass (float a) => (float b) {{ b = Neg(a) }}> (x) }}""")
    assert f"cannot scan {4 * GB + 1} of 1" in refusal(model.SerializeToString())


def test_indices_past_32_bits_are_not_cut_short(refusal):
    inputs = np.float32([1, 2]), np.float32([3, 4]), np.int64(4 * GB + 1)
    assert str(4 * GB + 1) in refusal(tiny_models.SUM_AND_PICK, *inputs)
