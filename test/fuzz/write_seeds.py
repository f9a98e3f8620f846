"""write_seeds.py FOLDER writes the seeds that no test loads as they are, a folder per fuzzer."""

import json
import random
import struct
import sys
from pathlib import Path

import numpy as np
from support import packing
from support.mge_dumps import NAMES, Dump, container
from support.onnx_models import parse
from support.tiny_models import DENSE

SHAPE = {"dim0": 2, "dim1": 3}
INFO = {
    "valid": True,
    "name": "net",
    "has_compression": False,
    "device": {"type": "CPU", "device_id": 0, "number_threads": 2, "enable_inplace_model": True},
    "options": {"graph_opt_level": 2},
    "IO": {
        "inputs": [{"name": "x", "dtype": "float32", "shape": SHAPE}],
        "outputs": [{"name": "y", "io_type": "shape"}],
    },
    "extra_info": {"classes": ["cat", "dog"]},
}


def models():
    info = json.dumps(INFO).encode()
    yield from (Dump(name).model for name in NAMES)
    yield from map(container, ["cases_v1", "cases_v2", "unnamed", "all_named_v1", "checkpoint"])
    yield packing.pack(DENSE, info)
    yield packing.pack(container("unnamed"))
    for cipher, encrypt in {
        "RC4_default": packing.encrypt_rc4,
        "SIMPLE_FAST_RC4_default": packing.encrypt_simple_fast_rc4,
        # Well formed, though it decrypts to noise.
        "AES_default": lambda _: bytes(48) + struct.pack(">Q", 20),
    }.items():
        yield encrypt(DENSE)
        yield packing.pack(encrypt(DENSE), encrypt(info), model_cipher=cipher, info_cipher=cipher)


def custom_operator(name):
    """A node of an operator that the fuzzer registers, with each kind of attribute."""
    attributes = 'f = 1.5, i = 2, s = "a", t = float[2] {1, 2}, fs = [1.0], ks = [1, 2], ss = ["b"]'
    body = f'c, z = fuzz.{name}<{attributes}>(x, k, "")  y = Relu(c)'
    return parse(f"g (float[n, 3] x, int64[2] k) => (y, z) {{ {body} }}").SerializeToString()


def main(root):
    for name in ["model", "npy", "api"]:
        (root / name).mkdir(parents=True, exist_ok=True)
    for index, model in enumerate(models()):
        (root / "model" / f"seed_{index}").write_bytes(model)
    for name in ["Copy", "LateCopy"]:
        (root / "model" / f"custom_{name}.onnx").write_bytes(custom_operator(name))
    for index, dtype in enumerate(["<f4", ">f8", "<f2", "|b1", ">i2", "<u8"]):
        np.save(root / "npy" / f"seed_{index}", np.ones((2, 3), dtype, order="CF"[index % 2]))
    for index in range(64):
        (root / "api" / f"seed_{index}").write_bytes(b"\1" + random.Random(index).randbytes(200))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
