"""The inputs that load_and_run makes up."""

import numpy as np
import pytest
from support.tiny_models import identity, model

TEXT = model("""(int64[batch, words] ids, float[batch, words] mask, float[2, batch, 4] state)
    => (float[batch, words] y) { numbers = Cast<to = 1>(ids)  y = Mul(numbers, mask) }""")


def shapes(findings):
    return [tensor["shape"] for tensor in findings["tests"][0]["inputs"]]


@pytest.mark.parametrize(
    ("declared", "lowest", "highest"),
    [("float", 0, 1), ("float16", 0, 1), ("int64", 0, 1), ("bool", 0, 1), ("int8", -128, 127)],
)
def test_values_span_a_range_that_suits_the_type(tool, declared, lowest, highest):
    x = tool.output(identity(f"{declared}[4000]")).astype(float)
    assert lowest <= x.min() < lowest + 0.01
    assert highest - 0.01 < x.max() <= highest


def test_the_seed_decides_the_values(tool):
    first, again, other = (tool.output(identity("float[9]"), f"--seed={n}") for n in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert (first != other).all()


def test_guessed_extents_are_reported(tool):
    log = tool.run(TEXT).stderr
    assert "input 'ids' is not given: using seeded int64 {1,128}" in log
    assert "open extents are taken as batch=1, words=128" in log
    assert "taken as N=1, height=224, x[3]=224" in tool.run(identity("float[N,3,height,?]")).stderr


@pytest.mark.parametrize(
    "flag", ["--dim=batch=3, words=2", "--shape=mask:3,2", "--input=ids:[1,2],[3,4],[5,6]"]
)
def test_axes_of_one_name_get_one_extent(tool, flag):
    assert shapes(tool.findings(TEXT, flag)) == [[3, 2], [3, 2], [2, 3, 4]]


def test_a_decoders_cache_starts_empty(tool):
    decoder = model("""(float[1, new] x, float[1, old] past_x, float[1, all] mask) => (float[] y)
        { both = Concat<axis = 1>(past_x, x)  y = Mul(both, mask) }""")
    assert shapes(tool.findings(decoder)) == [[1, 128], [1, 0], [1, 128]]


def test_other_lengths_are_tried_until_one_fits(tool):
    pooled = model("""(float[N, 1, L] x) => (float[N, 1, M] y)
        { y = MaxPool<kernel_shape = [400]>(x) }""")
    assert shapes(tool.findings(pooled)) == [[1, 1, 512]]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--dim=bach=2"], "no input has an axis named 'bach' (axes: batch, words)"),
        (["--dim=batch"], "--dim takes NAME=N"),
        (["--dim=batch=-1"], "0 or more"),
        (["--shape=1,2"], "say which input"),
        (["--shape=ids:1,2", "--input=ids:[1,2]"], "given already"),
    ],
)
def test_bad_extents(tool, flags, cause):
    assert cause in tool.fail(TEXT, *flags)


def test_an_input_of_open_rank_needs_a_shape(tool):
    assert "use --shape or --input" in tool.fail(identity("float[]"))
    assert tool.output(identity("float[]"), "--shape=2,5").shape == (2, 5)
