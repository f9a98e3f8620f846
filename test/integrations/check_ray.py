"""example/python/ray_batch.py, on a local cluster."""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from support import classifier
from support.abi import ROOT

# A network namespace that has only loopback, whatever Ray's parts bind to or try to reach.
ISOLATED = [
    "unshare",
    "--net",
    "--map-root-user",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]


def test_two_workers_classify_a_folder_as_onnx_runtime_does(tmp_path):
    if subprocess.run([*ISOLATED, "true"]).returncode != 0:
        pytest.skip("this system does not let the test make a network namespace")
    (tmp_path / "pictures").mkdir()
    pictures = {f"{number}.png": each for number, each in enumerate(classifier.pictures(200))}
    for name, picture in pictures.items():
        picture.save(tmp_path / "pictures" / name)
    cluster = [sys.executable, Path(__file__).with_name("ray_cluster.py")]
    example = [sys.executable, ROOT / "example/python/ray_batch.py", classifier.MODEL]
    example += [tmp_path / "pictures", tmp_path / "results", "--workers=2", "--threads=2"]

    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"HOME": home, "RAY_TMPDIR": home}
        printed = subprocess.check_output(ISOLATED + cluster + example, env=environment, text=True)

    assert printed.splitlines()[-1] == "2"
    files = (tmp_path / "results").glob("*.csv")
    rows = [row for file in files for row in csv.DictReader(file.read_text().splitlines())]
    assert sorted(Path(row["path"]).name for row in rows) == sorted(pictures)
    for row in rows:
        expected = classifier.probabilities(np.array(pictures[Path(row["path"]).name]) / 255)
        assert int(row["class"]) == expected.argmax()
        assert float(row["score"]) == pytest.approx(expected.max(), abs=1e-4)
