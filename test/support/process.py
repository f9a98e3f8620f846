"""What this process holds, and running code in a child of it."""

import ctypes
import os
import re
import signal
import traceback
import warnings
from pathlib import Path

MB = 1 << 20


class MallocInfo(ctypes.Structure):
    _fields_ = (
        ("before", ctypes.c_size_t * 4),
        ("mapped", ctypes.c_size_t),
        ("between", ctypes.c_size_t * 2),
        ("in_heap", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


def allocated_bytes():
    """What has been allocated and not freed."""
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = MallocInfo
    info = mallinfo2()
    return info.mapped + info.in_heap


def resident_bytes(field="VmRSS"):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def threads():
    return set(os.listdir("/proc/self/task"))


def in_forked_child(function):
    """Fails if the function does, or if it hangs."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if child == 0:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(60)
        try:
            function()
            os._exit(0)
        except BaseException:
            os.write(2, traceback.format_exc().encode())
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0
