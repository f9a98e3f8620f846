"""What a network's plan consists of."""

import json
import tempfile
from pathlib import Path

from support.lite import Network


def steps_of(network, inputs, folder):
    """Runs it with a profile in `folder`, and returns the operator of each step."""
    network.call("enable_profile_performance", folder / "profile.json")
    network.run(inputs)
    graph = json.loads((folder / "profile.json").read_text())["graph_exec"]
    return [graph["operator"][step]["type"] for step in graph["comp_seq"]]


def operators_run(model, inputs):
    """The same for a model, which is a path or bytes."""
    with tempfile.TemporaryDirectory() as folder:
        return steps_of(Network(model), inputs, Path(folder))
