class Error(RuntimeError):
    """A call failed. The message names the cause, and the subclass its kind."""

    _is_from_library = False


class InputError(Error, ValueError):
    """An input or an argument is wrong, or the model cannot run on these inputs."""


class ModelError(Error):
    """The model cannot be read, or is not valid."""


class UnsupportedError(Error):
    """It needs an operator, type or device that this build or machine lacks."""


class OutOfMemoryError(Error, MemoryError):
    """The memory limit or the system refused an allocation."""


class TimedOutError(Error, TimeoutError):
    """A load or a run took longer than its timeout."""


class CancelledError(Error):
    """Another thread called Network.cancel(), or set the run's `stop` flag."""


# By WrenliteErrorKind.
_CLASSES = {
    1: InputError,
    2: ModelError,
    3: UnsupportedError,
    4: OutOfMemoryError,
    5: TimedOutError,
    6: CancelledError,
}


def error_from(kind: int, message: bytes) -> Error:
    error = _CLASSES.get(kind, Error)(message.decode())
    error._is_from_library = True
    return error
