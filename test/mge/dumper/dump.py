"""Dumps seeded graphs with the real MegEngine, and records what it computes from each file.

The archive has two members per dump: NAME.mge, and NAME.npz with the arrays "RUN/input/NAME",
"RUN/output/INDEX", "steps" and "half".
"""

import argparse
import io
import logging
import re
import zipfile
import zlib

import containers
import elementwise
import layers
import megengine
import networks
import numpy as np
import shapes
import vision
from case import Draw, dump, trace
from megengine.utils.comp_graph_tools import GraphInference

AS_TRACED = {"optimize_for_inference": False, "no_change_graph": True}
VARIANTS = {
    "v2": {},
    "v1_as_traced": {"dump_format": "FBS", **AS_TRACED},
    "v1": {"dump_format": "FBS"},
    "v2_as_traced": AS_TRACED,
}
HALF_OPTIONS = {"enable_io16xc32", "enable_ioc16"}
# On x86, MegEngine computes garbage from its own float16 dumps, and on recent processors its NCHW88
# kernels crash. The same network dumped without these options stands in for them.
UNRUNNABLE_OPTIONS = {*HALF_OPTIONS, "enable_nchw88"}


def record(case, model):
    arrays = {"steps": case.steps, "half": bool(HALF_OPTIONS & case.options.keys())}
    network = GraphInference(io.BytesIO(model))
    for run, values in enumerate([case.inputs, *case.later_runs]):
        inputs = {f"x{i}": value for i, value in enumerate(values) if f"x{i}" in network._inp_dict}
        arrays.update({f"{run}/input/{name}": value for name, value in inputs.items()})
        for i, output in enumerate(network.run(inp_dict=inputs).values()):
            # Without the scale, which MegEngine attaches to numpy's type.
            arrays[f"{run}/output/{i}"] = output.view(output.dtype.str).copy()
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def variants_of(case):
    return [
        variant
        for variant in VARIANTS
        if variant not in case.undumpable and not (case.options and "as_traced" in variant)
    ]


def members(case, variants, seed):
    traced = trace(case.function, case.inputs, case.symbolic)
    for variant in variants:
        model = judged = dump(traced, **VARIANTS[variant], **case.options)
        if UNRUNNABLE_OPTIONS & case.options.keys():
            judged = dump(traced, **VARIANTS[variant])
        yield f"{case.name}-{variant}-{seed}.mge", model
        yield f"{case.name}-{variant}-{seed}.npz", record(case, judged)


def cases(groups, seed, pattern):
    for group in groups:
        draw = Draw([seed, zlib.crc32(group.__name__.encode())])
        yield from (case for case in group(draw) if re.search(pattern, case.name))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive")
    parser.add_argument("--sample", action="store_true", help="make the small, committed archive")
    parser.add_argument("--seeds", type=int, default=1, help="how often to draw each small case")
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    arguments = parser.parse_args()
    megengine.set_log_level(logging.ERROR)
    small = [
        *elementwise.GROUPS,
        *shapes.GROUPS,
        *layers.GROUPS,
        *vision.GROUPS,
        networks.small_networks,
    ]
    rounds = [(small, seed) for seed in range(arguments.seeds)]
    if not arguments.sample:
        rounds.append(([networks.large_networks], 0))

    with zipfile.ZipFile(arguments.archive, "w") as archive:

        def add(name, data):
            # Without a date, so that the same cases give the same archive.
            method = zipfile.ZIP_DEFLATED if arguments.sample else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), data, method)

        for name, data in containers.files():
            add(f"containers/{name}", data)
        for groups, seed in rounds:
            for case in cases(groups, seed, arguments.only):
                variants = variants_of(case)
                if arguments.sample or networks.large_networks in groups:
                    variants = [variants[zlib.crc32(case.name.encode()) % len(variants)]]
                if arguments.sample and not case.is_sampled:
                    continue
                print(case.name, seed, flush=True)
                for name, data in members(case, variants, seed):
                    add(name, data)


if __name__ == "__main__":
    main()
