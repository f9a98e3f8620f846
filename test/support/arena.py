"""Compares a network's working memory with the least that it needs."""

import json


def arena_ratios(network, folder):
    """The arena's size over the most that is alive at one step: with scratch memory, and without.

    A result that overwrites its input counts once.
    """
    network.call("get_static_memory_alloc_info", folder)
    report = json.loads((folder / "StaticMemoryInfo.json").read_text())
    blocks = [{} for _ in report["steps"]]
    for value in report["values"]:
        for step in range(value["first_step"], value["last_step"] + 1):
            blocks[step][value["offset"]] = value["bytes"]
    alive = [sum(sizes.values()) for sizes in blocks]
    with_scratch = [alive[block["step"]] + block["bytes"] for block in report["scratch"]]
    return report["arena_bytes"] / max(alive + with_scratch), report["arena_bytes"] / max(alive)
