"""Compares a network's working memory with the least that its values need."""

import json


def arena_and_live_bytes(network, folder):
    """The arena's size, and the most that the values alive at one step cover of it.

    Values that share memory count once, and the scratch memory of kernels does not count.
    """
    network.call("get_static_memory_alloc_info", folder)
    report = json.loads((folder / "StaticMemoryInfo.json").read_text())
    values = sorted(report["values"], key=lambda value: value["offset"])

    def covered(step):
        total = end = 0
        for value in values:
            if value["first_step"] <= step <= value["last_step"]:
                total += max(value["offset"] + value["bytes"] - max(value["offset"], end), 0)
                end = max(end, value["offset"] + value["bytes"])
        return total

    return report["arena_bytes"], max(map(covered, range(len(report["steps"]))))
