"""Lets Python's signal handlers, and so Ctrl-C, run while the library has the main thread."""

import threading
from collections.abc import Callable, Generator
from ctypes import addressof, c_int

from . import _abi

_Interruptible = _abi.WrenliteSettings | _abi.WrenliteRunOptions


def _answers(raised: list[BaseException], stop: c_int | None = None) -> Generator[int, None, None]:
    """Yields 0 to go on, and 1 to cancel.

    Handlers run as soon as any Python code does. A function would meet their exception before its
    first statement, and ctypes would discard it, but a generator resumes inside its try block.
    """
    try:
        yield 0
        while True:
            yield 0 if stop is None else stop.value
    except GeneratorExit:
        raise
    except BaseException as error:
        raised.append(error)
    while True:
        yield 1


class SignalWatch:
    """Keeps the interrupt callback of a struct right for the calling thread."""

    def __init__(self, struct: _Interruptible) -> None:
        self._struct = struct
        self._raised: list[BaseException] = []
        self._thread: int | None = None
        self._stop: c_int | None = None

    def before_call(self, stop: c_int | None = None) -> None:
        """Only the main thread handles signals. Others are spared the wait for the GIL, which
        would also abort the process if a daemon thread asked for it at exit."""
        thread = threading.get_ident()
        if thread == self._thread and stop is self._stop and not self._raised:
            return
        self._thread = None
        self._raised = []
        callback = _abi.InterruptCallback()
        if thread == threading.main_thread().ident:
            answers = _answers(self._raised, stop)
            next(answers)
            callback = _abi.InterruptCallback(answers.send)
        elif stop is not None:
            callback = _abi.read_flag
            self._struct.user_data = addressof(stop)
        self._struct.interrupt = self._callback = callback
        self._stop = stop
        self._thread = thread

    def failure(self) -> BaseException:
        """Why the call failed: what a signal handler raised, or else the library's error."""
        if not self._raised:
            return _abi.last_error()
        self._thread = None
        return self._raised.pop()


def call_watched(struct: _Interruptible, function: Callable[..., int], *arguments: object) -> None:
    """Calls a function of the library that takes its interrupt callback from `struct`."""
    watch = SignalWatch(struct)
    watch.before_call()
    if function(*arguments) != 0:
        raise watch.failure()
