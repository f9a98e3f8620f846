"""Runs load_and_run in a folder of the test's."""

import json
import subprocess

from support.abi import BUILD
from support.dumps import read_binary_dump


class Tool:
    """A model is a path, or bytes."""

    def __init__(self, folder, program="load_and_run"):
        self.folder = folder
        self.program = BUILD / "bin" / program

    def start(self, arguments, status):
        command = [self.program, *arguments]
        result = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, errors="replace"
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def run(self, model, *flags, status=0):
        if isinstance(model, bytes):
            (self.folder / "model").write_bytes(model)
            model = "model"
        return self.start([model, *flags], status)

    def fail(self, model, *flags):
        """The last line of a run that has to fail."""
        return self.run(model, *flags, status=1).stderr.splitlines()[-1]

    def findings(self, model, *flags, status=0):
        """What --json prints, after one timed run unless the flags say otherwise."""
        return json.loads(self.run(model, "--json", "--iter=1", *flags, status=status).stdout)

    def output(self, model, *flags):
        """The model's first output."""
        self.run(model, *flags, "--iter=1", "--warmup_iter=0", "--bin_out_dump=outputs")
        return read_binary_dump(self.folder / "outputs/run0-var0")[1]
