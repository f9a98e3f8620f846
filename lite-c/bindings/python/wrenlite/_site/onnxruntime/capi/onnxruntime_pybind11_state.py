from wrenlite._onnxruntime import *  # noqa: F403
from wrenlite._onnxruntime.errors import *  # noqa: F403
