"""Runs ONNX, MegEngine and .wren models on numpy arrays.

    network = wrenlite.load("model.onnx", threads=2)
    outputs = network.run({"data": array})

A program written for ONNX Runtime runs unchanged as `python -m wrenlite app.py`. It can also call
replace_onnxruntime() first, or use `import wrenlite as onnxruntime`.
"""

import importlib

__version__ = "0.1.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api import *  # noqa: F403
    from ._onnxruntime import *  # noqa: F403
else:
    # On first use, so that `python -m wrenlite` starts a program without loading numpy twice.
    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            api = importlib.import_module("._api", __name__)
            globals().update({each: getattr(api, each) for each in [*api.__all__, "__all__"]})
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        __getattr__("__all__")
        return list(globals())
