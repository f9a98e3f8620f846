"""Models that scikit-learn, LightGBM and XGBoost train on seeded data, exported as users do it."""

import os
from pathlib import Path

import lightgbm
import numpy as np
import onnxmltools
import skl2onnx
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx.common.data_types import guess_data_type
from sklearn import ensemble, linear_model, svm
from sklearn.base import is_classifier
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

CACHE = Path(os.environ.get("WRENLITE_CACHE", Path.home() / ".cache/wrenlite")) / "classical-models"
TRAINING_ROWS, TEST_ROWS, FEATURES = 3000, 10_000, 30
BOOSTED = {"n_jobs": 1, "random_state": 0}

# An estimator, and its number of classes or 0. Each ensemble has 500 trees.
TIMED = {
    "Random forest, depth 6, 2 classes": (
        ensemble.RandomForestClassifier(500, max_depth=6, random_state=0),
        2,
    ),
    "Random forest, full depth, 5 classes": (
        ensemble.RandomForestClassifier(500, random_state=0),
        5,
    ),
    "Extra trees, full depth, regression": (
        ensemble.ExtraTreesRegressor(500, max_features=4, random_state=0),
        0,
    ),
    "XGBoost, depth 3, regression": (
        xgboost.XGBRegressor(n_estimators=500, max_depth=3, **BOOSTED),
        0,
    ),
    "XGBoost, depth 8, 5 classes": (
        xgboost.XGBClassifier(n_estimators=100, max_depth=8, learning_rate=0.05, **BOOSTED),
        5,
    ),
    "LightGBM, 31 leaves, 2 classes": (
        lightgbm.LGBMClassifier(n_estimators=500, learning_rate=0.02, verbose=-1, **BOOSTED),
        2,
    ),
    "Logistic regression, 5 classes": (linear_model.LogisticRegression(), 5),
    "Ridge regression": (linear_model.Ridge(), 0),
    "SVC with probabilities, 3 classes": (svm.SVC(probability=True, random_state=0), 3),
    "Imputer, scaler, PCA, logistic regression": (
        make_pipeline(
            SimpleImputer(), StandardScaler(), PCA(10), linear_model.LogisticRegression()
        ),
        2,
    ),
}


def seeded_data(classes, rows=TRAINING_ROWS + TEST_ROWS, features=FEATURES):
    x, y = make_classification(
        rows,
        features,
        n_informative=features // 2,
        n_classes=max(classes, 2),
        flip_y=0.05,
        random_state=0,
    )
    return x.astype(np.float32), y if classes else y + np.sin(x[:, 0]) + x[:, 1] * x[:, 2] / 9


def export(estimator, x, zipmap=False):
    """The bytes of a trained estimator's model, whose input is "x"."""
    types = [("x", FloatTensorType([None, x.shape[1]]))]
    if isinstance(estimator, xgboost.XGBModel):
        model = onnxmltools.convert_xgboost(estimator, initial_types=types)
    elif isinstance(estimator, lightgbm.LGBMModel):
        model = onnxmltools.convert_lightgbm(estimator, initial_types=types, zipmap=zipmap)
    else:
        options = (
            {"zipmap": False}
            if hasattr(estimator, "predict_proba") and is_classifier(estimator) and not zipmap
            else None
        )
        tensor = guess_data_type(x[:1])[0][1]
        tensor.shape = [None, x.shape[1]]
        model = skl2onnx.to_onnx(
            estimator,
            initial_types=[("x", tensor)],
            options=options,
            target_opset={"": 18, "ai.onnx.ml": 3},
        )
    return model.SerializeToString()


def exported(name):
    """The path of one of TIMED, which is trained once, and rows that it was not trained on."""
    estimator, classes = TIMED[name]
    x, y = seeded_data(classes)
    path = CACHE / f"{name}.onnx"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_bytes(export(estimator.fit(x[:TRAINING_ROWS], y[:TRAINING_ROWS]), x))
    return str(path), x[TRAINING_ROWS:]
