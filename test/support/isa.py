import os
import re
from unittest import mock

from support.abi import ROOT
from support.lite import LiteError, Network

LIST = (ROOT / "dnn/cpu/instruction_sets.inc").read_text()
# The architecture of each.
INSTRUCTION_SETS = dict(re.findall(r"(?m)^WRENLITE_INSTRUCTION_SET\((\w+), (\w+)", LIST))


def runnable_isas():
    """The values of WRENLITE_ISA that this processor can run, from the slowest to the fastest."""
    try:
        with mock.patch.dict(os.environ, WRENLITE_ISA="?"):
            Network(b"")
    except LiteError as refusal:
        return str(refusal).split("can run only: ")[1].split(", ")
    raise AssertionError("an unknown instruction set was accepted")
