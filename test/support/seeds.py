"""Collects the small models that the tests load, in $WRENLITE_SEEDS, to seed the fuzzer."""

import collections
import hashlib
import os
from pathlib import Path

MOST_BYTES = 16384
MOST_PER_TEST = 24
kept = collections.defaultdict(set)


def offer(model):
    folder = os.environ.get("WRENLITE_SEEDS")
    names = kept[os.environ.get("PYTEST_CURRENT_TEST")]
    if not folder or len(names) == MOST_PER_TEST:
        return
    if not isinstance(model, bytes):
        with open(model, "rb") as file:
            model = file.read(MOST_BYTES + 1)
    if len(model) <= MOST_BYTES:
        name = hashlib.sha1(model).hexdigest()
        names.add(name)
        (Path(folder) / name).write_bytes(model)
