"""The JavaScript package, installed as a user would, under node."""

import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper
from reliability.test_hosts import DEEP_MODELS
from support import classifier, tiny_models
from support.abi import BUILD, ROOT
from support.commands import output_of
from support.networks import CNN, expected_outputs, picture
from support.platforms import PLATFORMS

HERE = Path(__file__).parent
ONNX_TYPES = "float double int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 bool"


def with_odd_names():
    model = onnx.load_from_string(tiny_models.identity("float[1]"))
    model.graph.input[0].name = model.graph.node[0].input[0] = "größe 图"
    model.graph.output[0].name = model.graph.node[0].output[0] = "__proto__"
    helper.set_model_props(model, {"labels": "\ufeffcat\0dög"})
    return model.SerializeToString()


def models():
    yield from ((name, tiny_models.identity(f"{name}[N]")) for name in ONNX_TYPES.split())
    for name in ["DENSE", "SUM_AND_PICK", "UNKNOWN_OPERATOR", "NEGATIONS"]:
        yield name.lower(), getattr(tiny_models, name)
    yield "cnn", CNN
    yield "odd_names", with_odd_names()
    yield "not", tiny_models.model("(bool[N] x) => (bool[N] y) { y = Not(x) }")
    yield "zeros", tiny_models.model("(int64[1] n) => (float[N] y) { y = ConstantOfShape(n) }")
    yield from ((f"deep_{name}", make().SerializeToString()) for name, make in DEEP_MODELS.items())


def test_the_module(project):
    for name, model in models():
        (project / f"{name}.onnx").write_bytes(model)
    inputs = picture(40, 56)
    expected = {"x": inputs["x"], "y": expected_outputs(CNN, inputs)[0]}
    (project / "cnn.json").write_text(
        json.dumps({k: v.ravel().tolist() for k, v in expected.items()})
    )
    shutil.copy(HERE / "module.test.js", project)
    report = output_of("node", "--expose-gc", "--test-reporter=tap", "module.test.js", cwd=project)
    assert re.search(r"(?m)^# pass [1-9]\d+\n# fail 0$", report)


def test_the_manual_s_example(project):
    example = re.search(r"(?s)```js\n(.*?)```", (ROOT / "docs/web.md").read_text())[1]
    (project / "example.js").write_text(example)
    shutil.copy(classifier.MODEL, project)
    printed = re.findall(r"\d\.\d+(?:e-\d+)?", output_of("node", "example.js", cwd=project))
    expected = classifier.probabilities(np.full(28 * 28, 0.5))
    np.testing.assert_allclose(np.float32(printed), expected, 1e-4, 1e-6)


def test_the_types(project):
    shutil.copy(HERE / "types.ts", project)
    flags = ["--strict", "--noEmit", "--target", "es2022", "--module", "node16"]
    output_of("tsc", *flags, "types.ts", cwd=project)


@pytest.mark.parametrize("name", ["wrenlite", "wrenlite_threads"])
def test_the_size(name):
    module = (BUILD / f"wasm/npm/wasm/{name}.wasm").read_bytes()
    assert len(gzip.compress(module, 6)) < 1_200_000


def test_the_lite_api_runs_without_threads(tmp_path):
    (tmp_path / "model").write_bytes(CNN)
    inputs = picture(40, 40)
    (actual,) = PLATFORMS["wasm"].run(
        tmp_path / "model", inputs.values(), tmp_path / "run", "run_model_without_threads", 1
    )
    np.testing.assert_allclose(actual, expected_outputs(CNN, inputs)[0], 1e-4, 1e-4)
