"""The files that test/mge/dumper made with the real MegEngine.

The committed archive is a sample. test/mge/differential.sh makes a full one, and names it in the
environment.
"""

import io
import os
import zipfile

import numpy as np
from support.abi import ROOT

ARCHIVE = zipfile.ZipFile(os.environ.get("WRENLITE_MGE_DUMPS", ROOT / "test/mge/dumps.zip"))
NAMES = [member.removesuffix(".mge") for member in ARCHIVE.namelist() if member.endswith(".mge")]


def container(name):
    """One of the files of test/mge/dumper/containers.py."""
    return ARCHIVE.read(f"containers/{name}")


class Dump:
    def __init__(self, name):
        self.model = ARCHIVE.read(f"{name}.mge")
        arrays = dict(np.load(io.BytesIO(ARCHIVE.read(f"{name}.npz"))))
        # How far integers may be off, and whether the model computes in float16.
        self.steps, self.half = int(arrays.pop("steps")), bool(arrays.pop("half"))
        runs = {}
        for key, value in arrays.items():
            run, role, port = key.split("/")
            runs.setdefault(run, {"input": {}, "output": {}})[role][port] = value
        # For each run in order, the inputs by name and MegEngine's outputs.
        self.runs = [(run["input"], list(run["output"].values())) for run in runs.values()]
