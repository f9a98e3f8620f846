import subprocess

import numpy as np
import pytest
from support.abi import BUILD
from support.tiny_models import DENSE, dense, model


def line(values):
    return "".join(f"{value} " for value in values.flat)


EXPECTED = {
    "own_buffers": [line(dense(np.arange(3 * batch).reshape(batch, 3))) for batch in (1, 2)],
    "asynchronous": [f"frame {n}: {dense(np.full(3, n))[0]}" for n in range(3)],
    "one_call": ["x: N 3", line(dense(np.arange(6).reshape(2, 3)))],
    "custom_operator": ["0.5 1 1.5"],
    "shared_weights": [str(dense(np.full(3, n))[0]) for n in (1, 2, 3)],
}
SCALED = model("(float[N] x) => (float[N] y) { y = com.example.Scale<factor = 0.5>(x) }")


@pytest.mark.parametrize("name", EXPECTED)
def test_example(tmp_path, name):
    command = [BUILD / "bin" / f"example_{name}", tmp_path / "model"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "No such file" in result.stderr) == (1, True)
    (tmp_path / "model").write_bytes(SCALED if name == "custom_operator" else DENSE)
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr, result.stdout.splitlines()) == (0, "", EXPECTED[name])
