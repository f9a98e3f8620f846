"""ONNX Runtime's exception classes. Each is also the wrenlite.Error of its kind."""

from .._errors import (
    CancelledError,
    Error,
    InputError,
    ModelError,
    OutOfMemoryError,
    UnsupportedError,
)

__all__ = [
    "EPFail",
    "EngineError",
    "Fail",
    "InvalidArgument",
    "InvalidGraph",
    "InvalidProtobuf",
    "ModelLoaded",
    "NoModel",
    "NoSuchFile",
    "NotFound",
    "NotImplemented",
    "RuntimeException",
]


class Fail(Error):
    pass


class RuntimeException(Error):
    pass


class InvalidArgument(InputError):
    pass


class NoSuchFile(ModelError):
    pass


class InvalidProtobuf(ModelError):
    pass


class InvalidGraph(ModelError):
    pass


class NotImplemented(UnsupportedError):
    pass


class _NeverRaised(Error):
    """For except clauses that name it."""


class EPFail(_NeverRaised):
    pass


class EngineError(_NeverRaised):
    pass


class ModelLoaded(_NeverRaised):
    pass


class NoModel(_NeverRaised):
    pass


class NotFound(_NeverRaised):
    pass


# For one kind of fault, ONNX Runtime's class depends on which of its checks happens to find it. So
# these derive from every class that an application may have learnt to catch.


class ModelUnreadable(InvalidProtobuf, InvalidGraph, InvalidArgument, Fail):
    pass


class ModelUnsupported(NotImplemented, InvalidGraph, Fail):
    pass


class RunFailed(InvalidArgument, Fail, RuntimeException):
    pass


class AllocationFailed(Fail, RuntimeException, OutOfMemoryError):
    pass


class Terminated(Fail, CancelledError):
    pass


_CLASSES: dict[type[Error], type[Error]] = {
    InputError: RunFailed,
    ModelError: ModelUnreadable,
    UnsupportedError: ModelUnsupported,
    OutOfMemoryError: AllocationFailed,
    CancelledError: Terminated,
}


def translated(error: Error) -> Error:
    if type(error) is InputError and not error._is_from_library:
        return InvalidArgument(*error.args)
    return _CLASSES.get(type(error), Fail)(*error.args)
