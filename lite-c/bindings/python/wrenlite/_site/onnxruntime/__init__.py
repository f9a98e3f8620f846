"""Wrenlite under ONNX Runtime's name: see wrenlite.replace_onnxruntime()."""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path

_SITE = Path(__file__).parents[1]


def _import_wrenlite() -> None:
    """A child process may be of another environment, which has this folder but not its parent."""
    if "wrenlite" in sys.modules or importlib.util.find_spec("wrenlite"):
        return
    spec = importlib.util.spec_from_file_location("wrenlite", _SITE.parent / "__init__.py")
    assert spec and spec.loader
    sys.modules["wrenlite"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["wrenlite"])


def _folders_of_the_real_package() -> list[str]:
    others = [folder for folder in sys.path if Path(folder).resolve() != _SITE]
    spec = importlib.machinery.PathFinder.find_spec("onnxruntime", others)
    return list(spec.submodule_search_locations or []) if spec else []


_import_wrenlite()

from wrenlite._onnxruntime import *  # noqa: E402, F403

from . import capi as capi  # noqa: E402

__version__ = capi._pybind_state.get_version_string()

# Its tools, such as onnxruntime.quantization, are plain Python, and run their models here. capi is
# imported by now, so its engine stays out of reach.
__path__[:0] = _folders_of_the_real_package()  # noqa: F405
