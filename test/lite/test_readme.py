"""The README's program, built and run with the README's commands."""

import re
import subprocess

import numpy as np
import onnxruntime
from support.abi import BUILD, ROOT


def test_the_c_program_prints_the_classifiers_probabilities(tmp_path):
    program, commands = re.search(
        r"```c\n(.*?)```\s*```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.S
    ).groups()
    (tmp_path / "app.c").write_text(program)
    (tmp_path / "build").symlink_to(BUILD)
    for folder in ("lite", "lite-c", "example"):
        (tmp_path / folder).symlink_to(ROOT / folder)

    printed = subprocess.check_output(["bash", "-ec", commands], cwd=tmp_path, text=True)

    session = onnxruntime.InferenceSession(ROOT / "example/classifier/fashion.onnx")
    (expected,) = session.run(None, {"picture": np.full((1, 1, 28, 28), 0.5, np.float32)})
    np.testing.assert_allclose(np.array(printed.split(), float), expected[0], atol=1e-5)
