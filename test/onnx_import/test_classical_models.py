"""The linear models, SVMs, scalers and encoders of ai.onnx.ml, against ONNX Runtime."""

import numpy as np
import pytest
from onnx.numpy_helper import from_array
from support.lite import LiteError
from support.ml_models import TRANSFORMS, check_ml_model, check_ml_node, ml_model
from support.onnx_models import Random, run_ours

TYPES = [np.float32, np.float64, np.int64, np.int32]
KERNELS = ["LINEAR", "POLY", "RBF", "SIGMOID"]


def reals(r, count, scale=1.0):
    return (r.floats(count) * scale).tolist()


@pytest.mark.parametrize("transform", TRANSFORMS[:4])
@pytest.mark.parametrize(("classes", "scores"), [(2, 1), (2, 2), (5, 5)])
def test_linear_classifier(transform, classes, scores):
    r = Random()
    for labels in [
        {"classlabels_ints": r.list(-9, 99, classes)},
        {"classlabels_strings": list("edcba")[:classes]},
    ]:
        weights = {"coefficients": reals(r, scores * 7), "intercepts": reals(r, scores)}
        model, fed = ml_model(
            "LinearClassifier",
            r.floats(30, 7),
            post_transform=transform,
            multi_class=1,
            **labels,
            **weights,
        )
        check_ml_model(model, fed, {"x0": fed["x0"][0]})


@pytest.mark.parametrize("dtype", TYPES)
def test_a_linear_classifier_takes_any_numbers(dtype):
    r = Random()
    weights = {"coefficients": reals(r, 12), "intercepts": reals(r, 3)}
    x = (r.floats(9, 4) * 3).astype(dtype)
    check_ml_node("LinearClassifier", x, classlabels_ints=[1, 2, 3], **weights)


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("targets", [1, 3])
def test_linear_regressor(transform, targets):
    r = Random()
    weights = {"coefficients": reals(r, targets * 6, 0.05), "intercepts": [0.5] * targets}
    options = {"targets": targets, "post_transform": transform}
    # The probit's formula cancels near 1/2.
    atol = 1e-3 if transform == "PROBIT" else 1e-5
    check_ml_node("LinearRegressor", r.floats(20, 6), atol=atol, **options, **weights)
    check_ml_node(
        "LinearRegressor", r.floats(20, 6), targets=targets, coefficients=weights["coefficients"]
    )


def support_vectors(r, kernel, count):
    return {
        "kernel_type": kernel,
        "kernel_params": [0.2, 0.5, 3.0],
        "support_vectors": reals(r, count * 5),
    }


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("output", ["NONE", "LOGISTIC", "SOFTMAX", "probabilities"])
def test_svm_classifier(kernel, classes, output):
    r = Random()
    sizes, pairs = r.list(1, 6, classes), classes * (classes - 1) // 2
    platt = {"prob_a": (-np.abs(r.floats(pairs))).tolist(), "prob_b": reals(r, pairs, 0.2)}
    check_ml_node(
        "SVMClassifier",
        r.floats(40, 5),
        classlabels_strings=list("fedcba")[:classes],
        vectors_per_class=sizes,
        coefficients=reals(r, (classes - 1) * sum(sizes)),
        rho=reals(r, pairs),
        **support_vectors(r, kernel, sum(sizes)),
        **(platt if output == "probabilities" else {"post_transform": output}),
    )


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("one_class", [0, 1])
def test_svm_regressor(kernel, one_class):
    r = Random()
    options = {"n_supports": 11, "one_class": one_class, "coefficients": reals(r, 11), "rho": [0.3]}
    check_ml_node("SVMRegressor", r.floats(40, 5), **options, **support_vectors(r, kernel, 11))


def test_svms_without_support_vectors():
    r = Random()
    options = {"rho": [0.3], "kernel_params": [0.0, 0.0, 0.0]}
    check_ml_node("SVMRegressor", r.floats(9, 5), coefficients=reals(r, 5), **options)
    check_ml_node(
        "SVMClassifier",
        r.floats(9, 5),
        coefficients=reals(r, 15),
        classlabels_ints=[4, 5, 6],
        **options,
    )


@pytest.mark.parametrize(("offset", "spread"), [(5000, 1), (0, 3), (0, 1000)])
def test_a_radial_kernel_does_not_cancel_on_unscaled_features(offset, spread):
    r = Random()
    vectors = r.floats(20, 5) * spread + offset
    check_ml_node(
        "SVMRegressor",
        vectors + r.floats(20, 5) / 4,
        n_supports=20,
        kernel_type="RBF",
        kernel_params=[1.0, 0.0, 0.0],
        support_vectors=vectors.ravel().tolist(),
        coefficients=reals(r, 20),
        rho=[0.0],
    )


@pytest.mark.parametrize("dtype", TYPES)
def test_scaler_and_normalizer(dtype):
    r = Random()
    x = (r.floats(6, 4) * 5).astype(dtype)
    x[2] = 0
    for count in [1, 4]:
        check_ml_node("Scaler", x, offset=reals(r, count), scale=reals(r, count))
    for norm in ["MAX", "L1", "L2"]:
        check_ml_node("Normalizer", x, norm=norm)
        check_ml_node("Normalizer", x[0], norm=norm)


def test_imputer_and_binarizer():
    x = np.array([[1, np.nan, 0], [np.nan, 2, -1]], "f4")
    for values in [[9.0], [7.0, 8.0, 9.0]]:
        for replaced in [np.nan, 2.0]:
            check_ml_node("Imputer", x, imputed_value_floats=values, replaced_value_float=replaced)
    check_ml_node(
        "Imputer",
        np.array([[1, -1], [-1, 2]]),
        imputed_value_int64s=[5, 6],
        replaced_value_int64=-1,
    )
    check_ml_node("Binarizer", np.nan_to_num(x), threshold=1.0)


@pytest.mark.parametrize("shape", [(5,), (3, 5), (2, 3, 5)])
@pytest.mark.parametrize("indices", [2, [4, 0], [[1], [1], [3]]])
def test_array_feature_extractor(shape, indices):
    check_ml_node("ArrayFeatureExtractor", Random().floats(*shape), np.array(indices))


def test_feature_vectorizer_cuts_and_fills():
    r = Random()
    check_ml_node(
        "FeatureVectorizer",
        r.floats(3, 2),
        r.floats(3, 2, 2),
        r.floats(3, 1),
        inputdimensions=[2, 3, 4],
    )
    check_ml_node("FeatureVectorizer", np.arange(3), inputdimensions=[3])


KEYS = {
    "int64s": [2**62 + 1, -(2**63), 2**62, 0, 2**63 - 1, 17],
    "floats": [0.1, np.nan, -np.inf, 0.0, 3.0, -2.5],
    "strings": ["b", "", "é", "a\0b", "a", "zz"],
}
OTHERS = {
    "int64s": [2**62 + 2, -1, 16],
    "floats": [0.2, -0.0, np.inf],
    "strings": ["c", "B", "zzz"],
}
DTYPES = {"int64s": np.int64, "floats": np.float32, "strings": object}


@pytest.mark.parametrize("keys", KEYS)
@pytest.mark.parametrize("values", KEYS)
def test_label_encoder(keys, values):
    x = np.array(KEYS[keys] + OTHERS[keys], DTYPES[keys]).reshape(3, 3)
    lists = {f"keys_{keys}": KEYS[keys], f"values_{values}": KEYS[values][::-1]}
    check_ml_node("LabelEncoder", x, version=4, **lists)
    check_ml_node(
        "LabelEncoder", x, version=4, **lists, **{f"default_{values[:-1]}": OTHERS[values][0]}
    )


def test_label_encoder_with_tensors_and_many_keys():
    r = Random()
    keys = r.generator.permutation(3000)[:2000]
    tensors = {
        "keys_tensor": keys,
        "values_tensor": r.floats(2000, dtype="f8"),
        "default_tensor": np.ones(1),
    }
    check_ml_node(
        "LabelEncoder",
        np.arange(-5, 3005),
        version=4,
        **{k: from_array(v) for k, v in tensors.items()},
    )


@pytest.mark.parametrize("x", [np.array([1, 5, 0, 2]), np.array(["b", "x", "a"], object)])
def test_encoders_that_work_either_way(x):
    defaults = {"default_int64": -7, "default_string": "?"}
    check_ml_node("CategoryMapper", x, cats_strings=["a", "b"], cats_int64s=[5, 1], **defaults)
    check_ml_node("LabelEncoder", x, version=1, classes_strings=["a", "b"], **defaults)


def test_one_hot_encoder():
    for dtype in TYPES[:3]:
        check_ml_node("OneHotEncoder", np.array([[4, 2], [9, 1]], dtype), cats_int64s=[4, 1, 2])
    check_ml_node("OneHotEncoder", np.array([["b"], ["?"]], object), cats_strings=["a", "b"])
    for categories in [range(-200, 0), range(-9000, 9000, 500)]:
        x = np.array([-(2**63), -500, -201, -200, -1, 0, 2**63 - 1])
        check_ml_node("OneHotEncoder", x, cats_int64s=categories)
    check_ml_node("OneHotEncoder", np.array([2, 4]), cats_int64s=[4, 1, 2], zeros=0)
    with pytest.raises(LiteError, match=r"known categories of a OneHotEncoder.*is outside"):
        run_ours(*ml_model("OneHotEncoder", np.array([2, 3]), cats_int64s=[4, 1, 2], zeros=0))


@pytest.mark.parametrize(
    ("op_type", "attributes", "message"),
    [
        ("LinearRegressor", {"coefficients": [1.0] * 5, "targets": 2}, "do not make 2 rows"),
        ("LinearClassifier", {"coefficients": [1.0] * 4}, "needs one list of class labels"),
        ("LabelEncoder", {"keys_floats": [1.0], "values_int64s": [1, 2]}, "differ in number"),
        ("LabelEncoder", {"keys_strings": ["a"], "values_int64s": [1]}, "differ in type"),
        (
            "SVMClassifier",
            {
                "classlabels_ints": [0, 1],
                "vectors_per_class": [1, 2],
                "support_vectors": [1.0] * 6,
                "coefficients": [1.0] * 2,
                "rho": [0.0],
            },
            "do not suit 2 classes",
        ),
    ],
)
def test_lists_that_do_not_agree(op_type, attributes, message):
    with pytest.raises(LiteError, match=message):
        run_ours(*ml_model(op_type, np.zeros((1, 2), "f4"), **attributes))
