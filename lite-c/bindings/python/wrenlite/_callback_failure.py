"""Carries an exception from a custom operator, across the library, to the call that ran it."""

import threading

from ._errors import Error


class _Latest(threading.local):
    error: BaseException | None = None


latest = _Latest()


def describe(error: BaseException) -> bytes:
    return f"{type(error).__name__}: {error}".replace("\0", " ").encode(errors="replace")


def with_cause(failure: Error) -> Error:
    """Chains a callback's exception to the error, or raises one such as KeyboardInterrupt."""
    cause, latest.error = latest.error, None
    if not isinstance(cause, Exception | None):
        raise cause
    if cause is not None and describe(cause).decode()[:1000] in str(failure):
        failure.__cause__ = cause
    return failure
