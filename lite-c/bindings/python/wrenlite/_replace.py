"""Puts a package called onnxruntime ahead of any installed one.

It is an ordinary package with ordinary metadata, in a folder of its own. So find_spec(),
importlib.metadata and child processes need no hooks to see it. The metadata is an .egg-info,
because the builder of wheels drops any .dist-info but its own.
"""

import os
import sys
import warnings
from pathlib import Path

SITE = str(Path(__file__).resolve().with_name("_site"))


def replace_onnxruntime() -> None:
    """Makes `import onnxruntime` give Wrenlite, in this process and in those that it starts.

    Call it before importing what uses ONNX Runtime: a module keeps what it has already imported.
    """
    sys.path[:] = [SITE, *(folder for folder in sys.path if folder != SITE)]
    replace_in_child_processes()
    present = sys.modules.get("onnxruntime")
    if str(getattr(present, "__file__", "")).startswith(SITE):
        return
    for name in list(sys.modules):
        if name.partition(".")[0] == "onnxruntime":
            del sys.modules[name]
    if present is not None:
        message = "onnxruntime was already imported, and the modules that did so will keep using it"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    # Now, so that no later change to sys.path can undo it.
    __import__("onnxruntime")


def replace_in_child_processes() -> None:
    inherited = os.environ.get("PYTHONPATH")
    others = (
        [folder for folder in inherited.split(os.pathsep) if folder != SITE] if inherited else []
    )
    os.environ["PYTHONPATH"] = os.pathsep.join([SITE, *others])
