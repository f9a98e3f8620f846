"""Operators that move, index, rank and generate elements."""

import megengine
import megengine.functional as F
import numpy as np
from case import Case, builtin_call, qint8
from megengine.core.ops import builtin

SUBSCRIPTS = {
    "slice": np.s_[1:, :-1],
    "steps": np.s_[::2, ::-1, 3:0:-2],
    "scalar": np.s_[1, :, -1],
    "element": np.s_[1, 2, 0],
    "ellipsis": np.s_[..., 1:3],
    "vector": np.s_[:, [2, 0, -1]],
    "adjacent": np.s_[:, [0, 2], [-1, 1]],
    "apart": np.s_[[0, 2], 1:, [3, 1]],
    "mixed": np.s_[1, :, [3, 0]],
    "broadcast": np.s_[np.array([[0], [2]]), np.array([1, 2, 0])],
}


def assigned(x, index, value):
    x = x + 0
    x[index] = value
    return x


def shape_cases(draw):
    x = draw.normal(2, *draw.shape(2))
    wider = [[draw.normal(4, *x.shape[1:])]]
    yield Case(
        "reshape",
        lambda x: [x.reshape(-1, 2), x.reshape(x.shape[0], -1), F.flatten(x), F.flatten(x, 0, 1)],
        [x],
        later_runs=wider,
    )
    order = tuple(draw.rng.permutation(3).tolist())
    yield Case("transpose", lambda x: [x.transpose(order), F.swapaxes(-x, 0, 2)], [x])
    yield Case("dimshuffle", builtin_call(builtin.Dimshuffle([2, -1, 0])), [draw.normal(2, 1, 3)])
    yield Case(
        "axes",
        lambda x: [F.squeeze(x, (0, 2)), F.expand_dims(x, (1, 4)), F.squeeze(x.sum(1))],
        [draw.normal(1, 3, 1)],
    )
    yield Case("broadcast", lambda x: F.broadcast_to(x, (2, 3, 4)), [draw.normal(3, 1)])
    yield Case("concat", lambda x: [F.concat([x, -x], -1), F.stack([x, x * 2], 1)], [x])
    yield Case("concat_empty", lambda x: F.concat([x[:0], x]), [x], later_runs=wider)
    yield Case("split", lambda x: [*F.split(x, 3, 1), *F.split(x, [1, 2], 1)], [draw.normal(2, 7)])
    yield Case("repeat", lambda x: [F.repeat(x, 2, 1), F.tile(x, (2, 1, 2)), F.roll(x, 1, 2)], [x])
    yield Case("pixel_shuffle", lambda x: F.pixel_shuffle(x, 2), [draw.normal(1, 8, 2, 3)])
    yield Case("like", lambda x: [F.zeros_like(x), F.full_like(x, 3) + x], [x], later_runs=wider)
    yield Case("copy", lambda x: [F.copy(x), -x], [x])
    optimised = {"optimize_for_inference": True}
    yield Case("one_variable_twice", lambda x: [F.relu(x), F.relu(x), -x], [x], optimised)
    yield Case("meshgrid", lambda a, b: F.meshgrid(a, b), [draw.normal(3), draw.normal(2)])
    for mode in ["constant", "reflect", "replicate"]:
        pads = ((0, 0), draw.pair(0, 2), draw.pair(1, 2))
        yield Case(
            f"pad_{mode}", lambda x, m=mode, p=pads: F.pad(x, p, m, 1.5), [draw.normal(2, 3, 4)]
        )
    yield Case(
        "quantized_moves",
        lambda x: F.concat([x.astype(qint8(0.05))[1:], x.astype(qint8(0.05))]).transpose(2, 0, 1),
        [x],
    )


def index_cases(draw):
    x = draw.normal(3, 4, 4)
    yield Case("subscripts", lambda x: [x[index] for index in SUBSCRIPTS.values()], [x])
    yield Case("empty_slice", lambda x: x[:, 3:1], [x])
    for name, index in SUBSCRIPTS.items():
        value = draw.normal(*(x[index].shape or (1,)))
        yield Case(f"assign_{name}", lambda x, v, i=index: assigned(x, i, v), [x, value])
    yield Case("assign_constant", lambda x: assigned(x, np.s_[:, 1:3], 2), [x])
    rows = [draw.integers(-3, 2, 5) for _ in range(2)]
    yield Case("index_by_input", lambda x, i: x[i], [x, rows[0]], later_runs=[[x, rows[1]]])
    yield Case(
        "slice_by_input",
        lambda x, n: x[: n[0]],
        [x, np.int32([2])],
        later_runs=[[x, np.int32([1])]],
    )
    masks = [draw.mask(3, 4), np.zeros((3, 4), bool)]
    masks[0][0, 0] = True
    yield Case("mask", lambda x, m: x[m], [x, masks[0]])
    yield Case(
        "masked_fill", lambda x, m: assigned(x, m, 7), [x, masks[0]], later_runs=[[x, masks[1]]]
    )
    add_to_slice = builtin.IncrSubtensor(items=[(1, True, True, False, False)])
    yield Case(
        "add_to_slice",
        lambda x, v: builtin_call(add_to_slice)(x, v, megengine.tensor(1), megengine.tensor(3)),
        [x, draw.normal(3, 2, 4)],
    )
    add_to_rows = builtin.IndexingIncrMultiAxisVec(items=[(0, False, False, False, True)])
    yield Case("add_to_rows", builtin_call(add_to_rows), [x, draw.normal(5, 4, 4), rows[0]])
    labels = draw.integers(0, 3, 3, 4)
    yield Case(
        "one_hot", lambda x, i: [F.nn.indexing_one_hot(x, i, 1), F.one_hot(i, 5)], [x, labels]
    )
    yield Case("gather", lambda x, i: F.gather(x, 1, i), [x, draw.integers(0, 3, 3, 2, 4)])
    targets = np.argsort(draw.normal(3, 4), axis=0)[:2].astype("int32")
    yield Case("scatter", lambda x, i, v: F.scatter(x + 0, 0, i, v), [x[0, :3], targets, x[1, :2]])
    table = draw.weights(4, 3)
    yield Case("embedding", lambda i: F.nn.embedding(i, table), [labels])
    yield Case("diagonal", lambda x: [F.diag(x, k) for k in (0, 1, -2)], [draw.normal(3, 4)])
    yield Case("to_diagonal", lambda x: [F.diag(x, k) for k in (0, 1, -2)], [draw.normal(3)])


def generator_cases(draw):
    def ranges(x):
        n = x.shape[0]
        steps = F.linspace(x[0], x[1], n)
        return [
            F.arange(n) + x,
            steps,
            builtin_call(builtin.Eye(k=1, dtype="float32", comp_node="xpux"))(
                F.concat([x.shape[:1], x.shape[:1] + 1])
            )[0],
        ]

    yield Case("ranges", ranges, [draw.normal(5)], later_runs=[[draw.normal(3)]])
    seed = draw.between(1, 10**6)
    positive = [draw.uniform(0.2, 4, 12) for _ in range(2)]
    size = [np.int32([3, 3])]
    for name, op, inputs, outputs in [
        ("uniform", builtin.UniformRNG(seed=seed), size, 1),
        ("gaussian", builtin.GaussianRNG(seed=seed, mean=1, std=2), size, 1),
        ("permutation", builtin.PermutationRNG(seed=seed), [np.int32([9])], 1),
        ("shuffle", builtin.ShuffleRNG(seed=seed), [draw.normal(6, 2)], 2),
        ("gamma", builtin.GammaRNG(seed=seed), positive, 1),
        ("beta", builtin.BetaRNG(seed=seed), [values / 3 for values in positive], 1),
        ("poisson", builtin.PoissonRNG(seed=seed), [positive[0] * 6], 1),
    ]:
        megengine.random.seed(seed)
        yield Case(f"random_{name}", builtin_call(op, outputs), inputs, later_runs=[inputs])
    x = [draw.normal(4, 8)]
    yield Case("dropout", lambda x: F.dropout(x, 0.3), x, later_runs=[x])


def ranking_cases(draw):
    ties = draw.integers(-2, 2, 3, 9, dtype="float32")
    with_nans = ties.copy()
    with_nans[0, [2, 5]] = with_nans[1, 0] = np.nan
    for name, x in [("ties", ties), ("nans", with_nans), ("ints", ties.astype("int32"))]:
        yield Case(
            f"argmax_{name}",
            lambda x: [F.argmax(x, 1), F.argmin(x, 1), F.argmax(x, 0), F.argmin(x)],
            [x],
        )
    for name, x in [("ties", ties), ("ints", ties.astype("int32"))]:
        yield Case(f"sort_{name}", lambda x: [*F.sort(x), F.argsort(x, descending=True)], [x])
        yield Case(f"topk_{name}", lambda x: [*F.topk(x, 4), *F.topk(x, 3, descending=True)], [x])
    yield Case("topk_all", lambda x: F.topk(x, 20, descending=True), [ties[0]])
    yield Case(
        "topk_kth", lambda x: [F.topk(x, 4, d, kth_only=True)[0] for d in (False, True)], [ties]
    )
    yield Case("topk_unsorted", lambda x: F.sort(F.topk(x, 4, no_sort=True)[0])[0], [ties])
    yield Case("sort_empty", lambda x: F.sort(x[:0]), [ties])
    yield Case(
        "cond_take",
        lambda x: F.cond_take(x > 0, x),
        [with_nans],
        later_runs=[[-np.abs(ties)], [np.abs(ties) + 1]],
    )
    for name, x in [("float", draw.normal(3, 4)), ("int", draw.integers(-9, 9, 3, 4))]:
        sums = [
            builtin.Cumsum(axis=int(e), exclusive=e, reverse=r)
            for e in (False, True)
            for r in (False, True)
        ]
        yield Case(
            f"cumsum_{name}", lambda x, ops=sums: [builtin_call(op)(x)[0] for op in ops], [x]
        )
    yield Case(
        "check_non_finite",
        builtin_call(builtin.CheckNonFinite(scale=0.5), 3),
        [ties, draw.normal(4)],
        later_runs=[[with_nans, draw.normal(4)], [ties, np.float32([1, np.inf, 2, 3])]],
    )


GROUPS = [shape_cases, index_cases, generator_cases, ranking_cases]
