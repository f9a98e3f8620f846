"""The inner loops of the matrix product keep their sums in NEON's registers."""

import re

from support.abi import BUILD
from support.commands import output_of

OBJECT = BUILD / "aarch64/dnn/CMakeFiles/wrenlite_neon.dir/cpu/micro/gemm.cpp.o"
BRANCH = re.compile(r"(?:b|b\.\w+|cbn?z|tbn?z)\s.*?([0-9a-f]+) <")


def innermost_loops(listing):
    for function in listing.split("\n\n"):
        code = [(int(at, 16), text) for at, text in re.findall(r"(?m)^ *(\w+):\t(.*)$", function)]
        jumps = [(int(found[1], 16), at) for at, text in code if (found := BRANCH.match(text))]
        loops = [(first, last) for first, last in jumps if first <= last]
        for first, last in loops:
            if sum(first <= start and end <= last for start, end in loops) == 1:
                yield [text for at, text in code if first <= at <= last]


def test_no_spills():
    listing = output_of("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", OBJECT)
    loops = [loop for loop in innermost_loops(listing) if any("fmla" in line for line in loop)]
    sums = [set(re.findall(r"fmla\t(v\d+)", "\n".join(loop))) for loop in loops]
    assert max(map(len, sums)) == 24
    for loop in loops:
        assert not [line for line in loop if re.search(r"\b(sp|x29)\b", line)], "\n".join(loop)
        assert not [line for line in loop if line.startswith("st")], "\n".join(loop)
