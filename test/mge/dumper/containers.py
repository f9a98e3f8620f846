"""Files whose framing matters more than their operators."""

import io
import pickle
import tempfile

import megengine
import megengine.functional as F
import megengine.module as M
import megenginelite
import numpy as np
from case import dump, trace
from megengine.core.ops import builtin
from megengine.core.tensor import megbrain_graph
from megengine.traced_module import trace_module

ROW = np.float32([[1, 2, 3]])
# Enough to make the hash table that decides their order grow.
INPUT_COUNT = 20


def affine(x0, x1):
    return x0 * megengine.tensor([2.0, 3.0, 4.0]) + x1


def input_order(model):
    network = megenginelite.LiteNetwork()
    with tempfile.NamedTemporaryFile() as file:
        file.write(model)
        file.flush()
        network.load(file.name)
    return " ".join(network.get_all_input_name()).encode()


def optical_flow(precision, **options):
    """Tracing would run NvOf, which needs NVIDIA's hardware."""
    graph = megbrain_graph.Graph()
    frames = graph.make_h2d(dtype="uint8", device="xpux", shape=(1, 2, 64, 64, 4), name="frames")
    [flow] = megbrain_graph.apply_normal_varnode(builtin.NvOf(precision=precision), frames)
    return megbrain_graph.dump_graph({"flow": flow}, **options)[0]


def files():
    traced = trace(affine, [ROW, ROW])
    with_cases = {"input_data": ["x0:#rand(0,9);x1:#rand(0,9)"], "repeat": 2, "silent": True}
    np.random.seed(0)
    yield "cases_v2", dump(traced, **with_cases)
    yield "cases_v1", dump(traced, **with_cases, dump_format="FBS")
    yield "unnamed", dump(traced, keep_var_name=0)
    yield "all_named_v1", dump(traced, keep_var_name=2, keep_opr_name=True, dump_format="FBS")

    many = dump(trace(lambda *xs: F.concat(xs), [ROW] * INPUT_COUNT))
    yield "many_inputs", many
    yield "many_inputs_order", input_order(many)

    for precision, name in enumerate(["slow", "medium", "fast"]):
        yield f"nvof_{name}", optical_flow(precision)
    yield "nvof_v1", optical_flow(1, dump_format="FBS")

    checkpoint = io.BytesIO()
    megengine.save({"weight": ROW}, checkpoint)
    yield "checkpoint", checkpoint.getvalue()
    yield "traced_module", pickle.dumps(trace_module(M.Sequential(M.ReLU()), megengine.tensor(ROW)))
