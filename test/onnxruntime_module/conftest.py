import onnxruntime
import pytest
from onnxruntime.capi import onnxruntime_pybind11_state

import wrenlite
from wrenlite._onnxruntime import errors as our_errors


@pytest.fixture(params=[onnxruntime, wrenlite], ids=["real", "ours"])
def ort(request):
    """Repeats the test on ONNX Runtime, which shows that it expects the right things."""
    return request.param


@pytest.fixture
def errors(ort):
    return our_errors if ort is wrenlite else onnxruntime_pybind11_state
