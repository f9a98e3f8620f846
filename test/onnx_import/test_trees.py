"""The tree ensembles of ai.onnx.ml, against ONNX Runtime and worked values."""

import numpy as np
import pytest
from onnx.numpy_helper import from_array
from support.lite import LiteError
from support.ml_models import (
    COMPARISONS,
    TRANSFORMS,
    check_ml_model,
    check_ml_node,
    ml_model,
    random_trees,
    session,
    tree_rows,
)
from support.onnx_models import Random, run_ours

import wrenlite

STUMP = {
    "nodes_treeids": [0, 0, 0],
    "nodes_nodeids": [0, 1, 2],
    "nodes_featureids": [0, 0, 0],
    "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
    "nodes_truenodeids": [1, 0, 0],
    "nodes_falsenodeids": [2, 0, 0],
    "nodes_values": [1.0, 0.0, 0.0],
    "target_treeids": [0, 0],
    "target_nodeids": [1, 2],
    "target_ids": [0, 0],
    "target_weights": [10.0, 20.0],
    "n_targets": 1,
}


def regress(x, **attributes):
    (y,) = run_ours(*ml_model("TreeEnsembleRegressor", x, **attributes))
    return y.ravel().tolist()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("modes", [*([mode] for mode in COMPARISONS), COMPARISONS], ids="+".join)
def test_each_branch_mode_with_missing_values(isa, modes, dtype):
    r = Random()
    trees = random_trees(r, "target", lambda _: {0: float(r.floats())}, modes=modes)
    model, fed = ml_model("TreeEnsembleRegressor", tree_rows(r, 300, dtype), n_targets=1, **trees)
    check_ml_model(model, fed, {"x0": fed["x0"][:3]})
    assert run_ours(model, {"x0": fed["x0"][7]})[0] == run_ours(model, fed)[0][7]
    assert run_ours(model, {"x0": fed["x0"][:0]})[0].shape == (0, 1)


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE", "MIN", "MAX"])
@pytest.mark.parametrize("targets", [1, 3])
def test_regressor(aggregate, transform, targets):
    r = Random()

    def weights(_):
        return {r.between(0, targets - 1): r.between(1, 9) / 64 for _ in range(2)}

    check_ml_node(
        "TreeEnsembleRegressor",
        tree_rows(r, 50),
        n_targets=targets,
        aggregate_function=aggregate,
        post_transform=transform,
        # ONNX Runtime drops the base value of a target that no leaf has reached.
        base_values=[0.1] if targets == 1 else None,
        **random_trees(r, "target", weights, count=3),
    )


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("base", [None, [0.1, 0.0, 0.2]])
@pytest.mark.parametrize("is_boosted", [False, True])
def test_classifier(transform, base, is_boosted):
    r = Random()

    def weights(tree):
        return {
            target: r.between(1, 99) / 2000 for target in ([tree % 3] if is_boosted else [0, 1, 2])
        }

    labels = {"classlabels_int64s": [7, -1, 3]} if base else {"classlabels_strings": list("zñb")}
    trees = random_trees(r, "class", weights, depth=3)
    options = {"post_transform": transform, "base_values": base}
    # The probit's formula cancels near 1/2.
    options["atol"] = 1e-3 if transform == "PROBIT" else 1e-5
    check_ml_node("TreeEnsembleClassifier", tree_rows(r, 80), **labels, **options, **trees)


@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC", "SOFTMAX"])
@pytest.mark.parametrize("base", [None, [0.03]])
@pytest.mark.parametrize("lowest", [0, -20], ids=["probabilities", "margins"])
@pytest.mark.parametrize("target", [0, 1])
def test_two_classes_with_one_score(transform, base, lowest, target):
    r = Random()
    trees = random_trees(r, "class", lambda _: {target: r.between(lowest, 20) / 180}, depth=3)
    options = {"post_transform": transform, "base_values": None if target else base}
    x = tree_rows(r, 80)
    check_ml_node("TreeEnsembleClassifier", x, classlabels_int64s=[5, 9], **options, **trees)


def test_two_classes_with_two_scores_give_the_label_of_the_higher():
    r = Random()
    trees = random_trees(r, "class", lambda _: dict(enumerate(r.floats(2).tolist())))
    model = ml_model("TreeEnsembleClassifier", tree_rows(r, 40), classlabels_int64s=[5, 9], **trees)
    labels, scores = run_ours(*model)
    assert labels.tolist() == [[5, 9][i] for i in scores.argmax(1)]


def test_tied_votes_fall_as_in_onnxruntime_on_any_number_of_threads():
    r = Random()
    trees = random_trees(r, "class", lambda _: {0: r.between(0, 1) / 1000}, count=1000, depth=3)
    model, fed = ml_model(
        "TreeEnsembleClassifier", tree_rows(r, 300), classlabels_int64s=[0, 1], **trees
    )
    check_ml_model(model, fed, rtol=0, atol=0)
    for rows in [{"x0": fed["x0"][:9]}, fed]:
        one, two = (session(wrenlite, model, threads).run(None, rows)[1] for threads in (1, 2))
        np.testing.assert_array_equal(one, two)


def test_thresholds_keep_float64():
    threshold = 1 + 2.0**-40
    exact = {
        "nodes_values": None,
        "nodes_values_as_tensor": from_array(np.array([threshold, 0, 0])),
    }
    x = np.array([[1], [threshold], [np.nextafter(threshold, 2)]])
    assert regress(x, **STUMP | exact) == [10, 10, 20]
    below = exact | {"nodes_modes": ["BRANCH_LT", "LEAF", "LEAF"]}
    assert regress(np.array([[1], [1 + 2.0**-23]], "f4"), **STUMP | below) == [10, 20]


@pytest.mark.parametrize("threshold", [np.nan, np.inf, -np.inf, -0.0, 1e-45])
@pytest.mark.parametrize("mode", COMPARISONS)
def test_odd_thresholds(mode, threshold):
    x = np.array([np.nan, -np.inf, -1, -0.0, 0, 1e-45, 3e-45, np.inf], "f4")
    compare = [np.less_equal, np.less, np.greater_equal, np.greater, np.equal, np.not_equal]
    holds = compare[COMPARISONS.index(mode)](x, np.float32(threshold))
    stump = STUMP | {
        "nodes_modes": [f"BRANCH_{mode}", "LEAF", "LEAF"],
        "nodes_values": [threshold, 0.0, 0.0],
    }
    assert regress(x[:, None], **stump) == np.where(holds, 10, 20).tolist()
    stump["nodes_missing_value_tracks_true"] = [1, 0, 0]
    assert regress(x[:, None], **stump) == np.where(holds | np.isnan(x), 10, 20).tolist()


def test_base_values_count_for_targets_that_no_leaf_reaches():
    stump = STUMP | {"n_targets": 2, "target_ids": [0, 1], "base_values": [1.0, 2.0]}
    assert regress(np.array([[0], [2]], "f4"), **stump) == [11, 2, 1, 22]


def test_integer_features():
    assert regress(np.array([[1], [2]]), **STUMP) == [10, 20]


def test_nodes_may_have_any_numbers_and_any_order_after_the_root():
    shuffled = {
        "nodes_treeids": [8, 8, 8],
        "nodes_nodeids": [70, 900, 3],
        "nodes_truenodeids": [3, 0, 0],
        "nodes_falsenodeids": [900, 0, 0],
        "target_treeids": [8, 8],
        "target_nodeids": [3, 900],
    }
    assert regress(np.array([[0], [2]], "f4"), **STUMP | shuffled) == [10, 20]


def chain(length, mode, if_true):
    """Node i compares the feature with i, and goes on to the next one if that fails."""
    return STUMP | {
        "nodes_treeids": [0] * (length + 2),
        "nodes_nodeids": range(length + 2),
        "nodes_featureids": [0] * (length + 2),
        "nodes_modes": [mode] * length + ["LEAF"] * 2,
        "nodes_values": np.arange(length + 2.0),
        "nodes_truenodeids": [*if_true, 0, 0],
        "nodes_falsenodeids": [*range(1, length + 1), 0, 0],
        "target_nodeids": [length + 1, length],
    }


@pytest.mark.parametrize("mode", ["BRANCH_EQ", "BRANCH_LEQ"])
def test_a_long_chain_that_shares_a_leaf(mode):
    length = 100_000
    x = np.array([[0], [77], [length - 1], [length], [np.nan], [0.5]], "f4")
    expected = [10, 10, 10, 20, 20, 20 if mode == "BRANCH_EQ" else 10]
    assert regress(x, **chain(length, mode, [length + 1] * length)) == expected


def test_shared_subtrees_are_not_copied():
    """As a tree, it would have 2 ** 200 leaves."""
    x = np.array([[0], [500]], "f4")
    assert regress(x, **chain(200, "BRANCH_LEQ", [*range(1, 200), 201])) == [10, 20]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nodes_truenodeids": [0, 0, 0]}, "a tree has a cycle"),
        ({"nodes_modes": ["BRANCH_LEQ", "LEAF", "BRANCH_GT"]}, "a tree has a cycle"),
        (
            {"nodes_modes": ["BRANCH_EQ", "LEAF", "BRANCH_EQ"], "nodes_truenodeids": [1, 0, 1]},
            "a tree has a cycle",
        ),
        ({"nodes_falsenodeids": [3, 0, 0]}, "tree 0 has no node 3"),
        ({"nodes_falsenodeids": [-1, 0, 0]}, "tree 0 cannot have a node -1"),
        ({"nodes_nodeids": [0, 1, 1]}, "tree 0 has two nodes 1"),
        ({"nodes_featureids": [2, 0, 0]}, "a tree reads feature 2, but there are only 2"),
        ({"nodes_featureids": [-1, 0, 0]}, "a tree reads feature -1"),
        ({"nodes_featureids": [0, 0]}, "'nodes_featureids' has 2 entries, not 3"),
        ({"nodes_modes": ["BRANCH", "LEAF", "LEAF"]}, "the mode 'BRANCH' is not supported"),
        ({"target_treeids": [0, 1]}, "tree 1 has no node 2"),
        ({"target_ids": [0, 1]}, "a weight for output 1, but there are only 1"),
        ({"n_targets": 0}, "the trees cannot have 0 outputs"),
        ({"base_values": [1.0, 2.0]}, "1 outputs cannot have 2 base values"),
    ],
)
def test_bad_trees(change, message):
    with pytest.raises(LiteError, match=message):
        regress(np.zeros((1, 2), "f4"), **STUMP | change)


def indexed_trees(r, dtype, count=30):
    """TreeEnsemble's attributes: full trees of three nodes and four leaves, in all modes."""
    modes = r.integers(0, 6, 3 * count, dtype=np.uint8)
    sets = [[*r.integers(-2, 2, r.between(1, 4)), np.nan] for _ in range((modes == 6).sum())]
    children = np.array(
        [[[3 * t + 1, 3 * t + 2], [4 * t, 4 * t + 1], [4 * t + 2, 4 * t + 3]] for t in range(count)]
    )
    return {
        "n_targets": 3,
        "tree_roots": range(0, 3 * count, 3),
        "nodes_modes": from_array(modes),
        "nodes_featureids": r.list(0, 3, 3 * count),
        "nodes_splits": from_array((r.integers(-4, 4, 3 * count) / 2).astype(dtype)),
        "nodes_missing_value_tracks_true": r.list(0, 1, 3 * count),
        "nodes_truenodeids": children[..., 0].ravel().tolist(),
        "nodes_falsenodeids": children[..., 1].ravel().tolist(),
        "nodes_trueleafs": [0, 1, 1] * count,
        "nodes_falseleafs": [0, 1, 1] * count,
        "membership_values": from_array(np.concatenate(sets).astype(dtype)),
        "leaf_targetids": r.list(0, 2, 4 * count),
        "leaf_weights": from_array(r.floats(4 * count, dtype=dtype)),
    }


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("aggregate", range(4))
def test_tree_ensemble(dtype, aggregate):
    r = Random(aggregate)
    options = {"aggregate_function": aggregate, "post_transform": aggregate % 2 * 3, "version": 5}
    # ONNX Runtime cuts off a feature's fraction before it looks for it in a set.
    x = np.round(tree_rows(r, 60, dtype))
    check_ml_node("TreeEnsemble", x, **options, **indexed_trees(r, dtype))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"post_transform": 1}, "ONNX Runtime swap"),
        ({"tree_roots": [90]}, "'tree_roots' has 90, which is out of range"),
        ({"nodes_truenodeids": [0] * 90}, "a tree has a cycle"),
        ({"nodes_falsenodeids": [100] * 90}, "'nodes_falsenodeids' has 100, which is out of range"),
        ({"membership_values": from_array(np.zeros(3, "f4"))}, "has too few sets"),
        ({"leaf_targetids": [-1] * 120}, "a weight for output -1"),
    ],
)
def test_bad_tree_ensembles(change, message):
    attributes = indexed_trees(Random(), "f4") | change
    with pytest.raises(LiteError, match=message):
        run_ours(*ml_model("TreeEnsemble", np.zeros((1, 4), "f4"), version=5, **attributes))
