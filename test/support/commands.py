"""Runs other programs."""

import os
import subprocess


def output_of(*command, cwd=None, **variables):
    """What a command that has to succeed prints. Keywords are added to its environment."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
