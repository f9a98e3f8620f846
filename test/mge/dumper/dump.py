"""Dumps seeded graphs with the real MegEngine, and records what it computes from each file.

The archive has two members per dump: NAME.mge, and NAME.npz with the arrays "RUN/input/NAME",
"RUN/output/INDEX", "steps" and "half".
"""

import argparse
import dataclasses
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
import preprocessing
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
SAMPLED_IN_FLOAT16 = {"inverse", "color_float", "check_non_finite", "warp_affine_reflect_filters"}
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
        try:
            model = judged = dump(traced, **VARIANTS[variant], **case.options)
        except RuntimeError:
            # Its pass fails on many operators, such as LSTM, SVD and those for detection.
            if not HALF_OPTIONS & case.options.keys():
                raise
            print(f"MegEngine cannot dump {case.name}", flush=True)
            return
        if case.stand_in:
            judged = dump(trace(case.stand_in, case.inputs), **VARIANTS[variant])
        elif UNRUNNABLE_OPTIONS & case.options.keys():
            judged = dump(traced, **VARIANTS[variant])
        yield f"{case.name}-{variant}-{seed}.mge", model
        yield f"{case.name}-{variant}-{seed}.npz", record(case, judged)


def in_float16(case):
    """The case under each float16 option, on inputs that the dump's first casts do not change."""

    def rounded(inputs):
        return [x.astype("float16").astype(x.dtype) if x.dtype == "float32" else x for x in inputs]

    if case.options or not case.suits_float16:
        return
    for option in sorted(HALF_OPTIONS):
        yield dataclasses.replace(
            case,
            name=f"{case.name}_{option.removeprefix('enable_')}",
            inputs=rounded(case.inputs),
            later_runs=[rounded(inputs) for inputs in case.later_runs],
            options={option: True},
            is_sampled=option == "enable_io16xc32" and case.name in SAMPLED_IN_FLOAT16,
        )


def cases(groups, seed, pattern):
    for group in groups:
        for case in group(Draw([seed, zlib.crc32(group.__name__.encode())])):
            for form in [case, *in_float16(case)]:
                if re.search(pattern, form.name):
                    yield form


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive")
    parser.add_argument("--sample", action="store_true", help="make the small, committed archive")
    parser.add_argument("--seeds", type=int, default=1, help="how often to draw each small case")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    arguments = parser.parse_args()
    megengine.set_log_level(logging.ERROR)
    small = [
        *elementwise.GROUPS,
        *shapes.GROUPS,
        *layers.GROUPS,
        *vision.GROUPS,
        *preprocessing.GROUPS,
        networks.small_networks,
    ]
    rounds = [(small, arguments.first_seed + i) for i in range(arguments.seeds)]
    if not arguments.sample:
        rounds.append(([networks.large_networks], arguments.first_seed))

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
                is_half = HALF_OPTIONS & case.options.keys()
                if arguments.sample or is_half or networks.large_networks in groups:
                    variants = [variants[(zlib.crc32(case.name.encode()) + seed) % len(variants)]]
                if arguments.sample and not case.is_sampled:
                    continue
                print(case.name, seed, flush=True)
                for name, data in members(case, variants, seed):
                    add(name, data)


if __name__ == "__main__":
    main()
