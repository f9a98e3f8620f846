"""A damaged file either runs or gives an error. A crash would end the test process."""

import os

import numpy as np
import pytest
from support.lite import LiteError, Network
from support.mge_dumps import NAMES, Dump, container

ROUNDS = int(os.environ.get("WRENLITE_MGE_DAMAGE_ROUNDS", "8"))
# Damage can make an extent or a window as large as memory allows, which takes long but is no fault.
MOST_ELEMENTS = 1 << 16


@pytest.mark.parametrize("name", ["all_named_v1", "unnamed"])
def test_every_truncation_is_refused(name):
    model = container(name)
    for length in range(12, len(model)):
        with pytest.raises(LiteError, match="truncated"):
            Network(model[:length])


def damaged(model, rng):
    data = np.frombuffer(model, np.uint8).copy()
    # Offsets and sizes mostly fail verification. Small numbers are what parameters and ids are.
    words = data[len(data) % 4 :].view("<u4")
    words[rng.choice(np.flatnonzero(words < 16), rng.integers(0, 3))] = rng.integers(0, 9)
    data[rng.integers(0, len(data), rng.integers(0, 2))] = rng.integers(0, 256)
    return data.tobytes()


def test_damaged_bytes():
    rng = np.random.default_rng(0)
    outcomes = {"refused": 0, "ran": 0}
    for name in NAMES:
        dump = Dump(name)
        for _ in range(ROUNDS):
            try:
                network = Network(damaged(dump.model, rng))
                shapes = [network.output(port).shape for port in network.output_names]
                if all(np.prod(shape, dtype=float) <= MOST_ELEMENTS for shape in shapes):
                    network.run(dump.runs[0][0])
                    outcomes["ran"] += 1
            except (LiteError, UnicodeDecodeError):
                outcomes["refused"] += 1
    assert min(outcomes.values()) > len(NAMES)
