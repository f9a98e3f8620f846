import importlib
from typing import Any

import numpy as np

from wrenlite import InferenceSession, NodeArg
from wrenlite._onnxruntime import element_types


def _type_of(name: str, arguments: list[NodeArg]) -> str:
    for argument in arguments:
        if argument.name == name:
            return argument.type
    raise ValueError(f"{name!r} is not one of {[argument.name for argument in arguments]}")


def _by_name(session: InferenceSession, convert: Any) -> dict[str, Any]:
    return {each.name: convert(each.type) for each in session.get_inputs() + session.get_outputs()}


class TypeHelper:
    """Converts between ONNX Runtime's names for types, ONNX's numbers, numpy and torch."""

    @staticmethod
    def get_input_type(ort_session: InferenceSession, name: str) -> str:
        return _type_of(name, ort_session.get_inputs())

    @staticmethod
    def get_output_type(ort_session: InferenceSession, name: str) -> str:
        return _type_of(name, ort_session.get_outputs())

    @staticmethod
    def ort_type_to_onnx_type(ort_type: str) -> int:
        return element_types.number_of_name(ort_type)

    @staticmethod
    def ort_type_to_numpy_type(ort_type: str) -> Any:
        return element_types.as_dtype(element_types.number_of_name(ort_type)).type

    @staticmethod
    def ort_type_to_torch_type(ort_type: str) -> Any:
        name = element_types.NUMPY_NAMES[element_types.number_of_name(ort_type)]
        return getattr(importlib.import_module("torch"), name)

    @staticmethod
    def numpy_type_to_torch_type(numpy_type: Any) -> Any:
        return getattr(importlib.import_module("torch"), np.dtype(numpy_type).name)

    @staticmethod
    def torch_type_to_numpy_type(torch_type: Any) -> Any:
        return np.dtype(str(torch_type).removeprefix("torch.")).type

    @staticmethod
    def get_io_onnx_type_map(ort_session: InferenceSession) -> dict[str, int]:
        return _by_name(ort_session, TypeHelper.ort_type_to_onnx_type)

    @staticmethod
    def get_io_numpy_type_map(ort_session: InferenceSession) -> dict[str, Any]:
        return _by_name(ort_session, TypeHelper.ort_type_to_numpy_type)

    @staticmethod
    def get_io_torch_type_map(ort_session: InferenceSession) -> dict[str, Any]:
        return _by_name(ort_session, TypeHelper.ort_type_to_torch_type)
