"""Runs the programs that stress the library in a process of their own."""

import os
import re
import subprocess

import pytest
from support.abi import BUILD, IS_SANITIZED, ROOT
from support.mge_dumps import NAMES, Dump
from support.node_tests import node_tests, with_constant_inputs
from support.small_models import FORMATS, write_model


def output_of(program, *arguments, folder=None):
    # Unlike Python, these have no leaks of their own.
    options = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=1"
    result = subprocess.run(
        [BUILD / "bin" / program, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=folder,
        env={**os.environ, "ASAN_OPTIONS": options},
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize(("kind", "threads"), [*((kind, 1) for kind in FORMATS), ("mge_v2", 3)])
def test_each_allocation_can_fail(tmp_path, kind, threads):
    assert int(output_of("failing_allocations", write_model(kind, tmp_path), threads)) > 100


@pytest.mark.parametrize("kind", ["onnx", "wren", "classifier"])
def test_16_threads_share_weights(tmp_path, kind):
    classifier = ROOT / "example/classifier/fashion.onnx"
    output_of(
        "many_threads", 8, classifier if kind == "classifier" else write_model(kind, tmp_path)
    )


@pytest.mark.parametrize("kind", FORMATS)
def test_the_library_works_while_the_process_exits(tmp_path, kind):
    assert output_of("while_exiting", write_model(kind, tmp_path)) == "done\n"


def survive(count, paths, folder):
    """Returns how many met the library's own timeout."""
    if IS_SANITIZED:
        pytest.skip("a sanitizer needs more than 4 GiB of address space")
    summary = output_of("damaged_models", count, *paths, folder=folder)
    print(summary)
    ran, refused, timed_out, faults = map(int, re.findall(r"\d+", summary))
    assert faults == 0
    assert min(ran, refused) > count // 20
    return timed_out


def test_10000_damaged_models(tmp_path):
    contents = [Dump(name).model for name in NAMES]
    for _, model, inputs, _ in node_tests()[::3]:
        contents.append(with_constant_inputs(model, inputs)[0].SerializeToString())
    paths = [tmp_path / str(index) for index in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    paths += [write_model(kind, tmp_path) for kind in FORMATS] * 30
    paths += sorted(ROOT.glob("test/wren/version_*/*.wren")) * 10
    # These run in a millisecond, unless the damage makes an endless loop.
    assert survive(10_000, paths, tmp_path) < 100


def test_damaged_published_models(shared, tmp_path):
    paths = sorted([*shared.glob("models/**/*.onnx"), *shared.glob("models/**/*.mge")])
    survive(int(os.environ.get("WRENLITE_DAMAGED_MODELS", "200")), paths, tmp_path)
