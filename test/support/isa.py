import os
from unittest import mock

from support.lite import LiteError, Network


def runnable_isas():
    """The values of WRENLITE_ISA that this processor can run, from the slowest to the fastest."""
    try:
        with mock.patch.dict(os.environ, WRENLITE_ISA="?"):
            Network(b"")
    except LiteError as refusal:
        return str(refusal).split("can run only: ")[1].split(", ")
    raise AssertionError("an unknown instruction set was accepted")
