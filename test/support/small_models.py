"""One small model in each format and container. Their arithmetic is exact on small integers."""

import json

import numpy as np
from support import packing
from support.lite import Network
from support.mge_writer import Graph
from support.onnx_models import parse

ONES = ",".join(["1"] * 4 * 4 * 9)
# It is folded, packed, looped over and planned in two stages.
ONNX = parse(f"""small (float[1, 4, 6, W] x) => (float[] y)
    <float[4, 4, 3, 3] w = {{{ONES}}}, int64 passes = {{3}}, float two = {{2}}> {{
  doubled = Mul(w, two)
  filtered = Conv<pads = [1, 1, 1, 1]>(x, doubled)
  positive = Relu(filtered)
  last, all = Loop(passes, , positive) <body = b (int64 i, bool c, float[] s)
      => (bool d, float[] t, float[] u) {{ d = Identity(c)  t = Add(s, x)  u = Neg(t) }}>
  places = NonZero(all)
  numbers = Cast<to = 1>(places)
  y = ReduceSum(numbers)
}}""").SerializeToString()
FORMATS = ["onnx", "mge_v1", "mge_v2", "wren", "packed"]


def mge_graph():
    graph = Graph()
    x = graph.input("x", np.zeros((2, 3), np.float32))
    constant = graph.constant(np.arange(6, dtype=np.float32).reshape(2, 3))
    return graph, graph.add("Elemwise", [x, constant], ("Elemwise", {"mode": "ADD"}))


def write_model(kind, folder):
    path = folder / kind
    if kind == "wren":
        Network(ONNX).call("dump_layout_transform_model", path)
    elif kind == "packed":
        info = {"valid": True, "name": "net", "IO": {"inputs": [{"name": "x"}]}, "extra_info": [[]]}
        parts = map(packing.encrypt_rc4, [ONNX, json.dumps(info).encode()])
        path.write_bytes(
            packing.pack(*parts, model_cipher="RC4_default", info_cipher="RC4_default")
        )
    elif kind == "onnx":
        path.write_bytes(ONNX)
    else:
        graph, output = mge_graph()
        path.write_bytes(graph.v1(output) if kind == "mge_v1" else graph.v2(output))
    return path
