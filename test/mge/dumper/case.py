"""What a case of the differential suite is made of."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import megengine
import numpy as np
from megengine.core._imperative_rt.core2 import apply
from megengine.core.tensor import dtype


@dataclass
class Case:
    name: str
    function: Callable
    inputs: list
    # Keywords of dump(). A case that has some is only dumped with optimisation.
    options: dict = field(default_factory=dict)
    # How far integer results may be off: 1 where they are rounded from floats.
    steps: int = 0
    # More lists of inputs, for the same loaded model.
    later_runs: list = field(default_factory=list)
    # The variants of dump.py in which MegEngine itself fails to write it.
    undumpable: tuple = ()
    # Symbolic tracing loses the rank of whatever depends on data, which some functions need.
    symbolic: bool = True
    # Whether it belongs in the committed sample.
    is_sampled: bool = True
    # Whether it is also dumped under the float16 options.
    suits_float16: bool = True
    # If MegEngine computes garbage from the dump, a function that means the same.
    stand_in: Callable | None = None


class Draw:
    """Seeded random sizes, attributes and values."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def pair(self, low, high):
        return self.between(low, high), self.between(low, high)

    def shape(self, rank, low=2, high=4):
        return tuple(self.between(low, high) for _ in range(rank))

    def image(self, channels=None):
        return self.normal(self.between(1, 2), channels or self.between(2, 4), *self.pair(6, 8))

    def normal(self, *shape):
        """Values of few bits, so that the archive compresses them."""
        return (np.round(self.rng.standard_normal(shape) * 64) / 64).astype("float32")

    def uniform(self, low, high, *shape):
        return self.rng.uniform(low, high, shape).astype("float32")

    def integers(self, low, high, *shape, dtype="int32"):
        return self.rng.integers(low, high + 1, shape).astype(dtype)

    def mask(self, *shape):
        return self.rng.random(shape) < 0.5

    def weights(self, *shape):
        return megengine.tensor(self.normal(*shape))


def trace(function, inputs, symbolic=True):
    """Traces a function whose inputs will be named x0, x1 and so on, and its outputs y0, y1."""

    def with_list_result(*arguments):
        results = function(*arguments)
        return list(results) if isinstance(results, (list, tuple)) else [results]

    traced = megengine.jit.trace(with_list_result, symbolic=symbolic, capture_as_const=True)
    outputs = traced(*map(megengine.tensor, inputs))
    return partial(
        traced.dump,
        arg_names=[f"x{i}" for i in range(len(inputs))],
        output_names=[f"y{i}" for i in range(len(outputs))],
    )


def dump(traced, **options):
    file = io.BytesIO()
    traced(file, **options)
    return file.getvalue()


def builtin_call(op, outputs=1):
    """For operators and attributes that megengine.functional does not reach."""
    return lambda *inputs: list(apply(op, *inputs))[:outputs]


def qint8(scale):
    return dtype.qint8(scale)


def freeze(module, draw):
    """Gives a module seeded parameters and statistics, for inference."""
    for name, value in [*module.named_parameters(), *module.named_buffers()]:
        if value.ndim > 1 and value.size > max(value.shape):
            fan_in = np.prod(value.shape[-3:] if value.ndim > 3 else value.shape[-1:])
            value[...] = draw.normal(*value.shape) / 2 ** round(np.log2(fan_in) / 2)
        elif name.endswith(("var", "weight")):
            value[...] = 1 + np.abs(draw.normal(*value.shape)) / 4
        else:
            value[...] = draw.normal(*value.shape) / 4
    module.eval()
    return module
