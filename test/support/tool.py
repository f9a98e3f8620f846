"""Runs load_and_run in a folder of the test's."""

import subprocess

from support.abi import BUILD
from support.dumps import read_binary_dump


class Tool:
    """A model is a path, or bytes."""

    def __init__(self, folder):
        self.folder = folder

    def start(self, arguments, status):
        command = [BUILD / "bin" / "load_and_run", *arguments]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        return result

    def run(self, model, *flags, status=0):
        if isinstance(model, bytes):
            (self.folder / "model").write_bytes(model)
            model = "model"
        return self.start([model, *flags], status)

    def fail(self, model, *flags):
        """The last line of a run that has to fail."""
        return self.run(model, *flags, status=1).stderr.splitlines()[-1]

    def output(self, model, *flags):
        """The model's first output."""
        self.run(model, *flags, "--iter=1", "--warmup_iter=0", "--bin_out_dump=outputs")
        return read_binary_dump(self.folder / "outputs/run0-var0")[1]
