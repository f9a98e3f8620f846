class Error(RuntimeError):
    """A load or a run failed. The message names the cause."""


class InputError(Error, ValueError):
    """An input is missing, unknown, or of the wrong type or shape."""


class CancelledError(Error):
    """Another thread called Network.cancel()."""


class TimedOutError(Error, TimeoutError):
    """A load or a run took longer than its timeout."""


def error_from(message: str) -> Error:
    """The exception for one of the library's messages."""
    if message == "cancelled":
        return CancelledError(message)
    return TimedOutError(message) if message.startswith("timed out") else Error(message)
