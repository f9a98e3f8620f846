"""Real exports of scikit-learn, LightGBM and XGBoost, against ONNX Runtime."""

import lightgbm
import numpy as np
import pytest
import skl2onnx
import xgboost
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType, StringTensorType
from sklearn import (
    cluster,
    ensemble,
    linear_model,
    naive_bayes,
    neighbors,
    preprocessing,
    svm,
    tree,
)
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.mixture import GaussianMixture
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from support.classical_exports import export, seeded_data
from support.ml_models import check_ml_model

pytestmark = pytest.mark.filterwarnings("ignore")
BOOSTED = {"n_estimators": 12, "n_jobs": 1}
CLASSIFIERS = [
    tree.DecisionTreeClassifier(),
    ensemble.RandomForestClassifier(10),
    ensemble.ExtraTreesClassifier(10, max_depth=5),
    ensemble.GradientBoostingClassifier(n_estimators=8),
    ensemble.AdaBoostClassifier(n_estimators=5),
    ensemble.BaggingClassifier(n_estimators=3),
    ensemble.VotingClassifier(
        [("a", naive_bayes.GaussianNB()), ("b", linear_model.LogisticRegression())],
        voting="soft",
        flatten_transform=False,
    ),
    linear_model.LogisticRegression(),
    linear_model.RidgeClassifier(),
    linear_model.SGDClassifier(loss="log_loss", random_state=0),
    svm.LinearSVC(),
    svm.SVC(),
    svm.SVC(kernel="poly", probability=True),
    svm.NuSVC(probability=True),
    naive_bayes.BernoulliNB(),
    neighbors.KNeighborsClassifier(),
    LinearDiscriminantAnalysis(),
    MLPClassifier((8,), max_iter=20),
    CalibratedClassifierCV(svm.LinearSVC(), cv=2),
    OneVsRestClassifier(linear_model.LogisticRegression()),
    lightgbm.LGBMClassifier(verbose=-1, **BOOSTED),
]
OTHERS = [
    ensemble.RandomForestRegressor(5),
    ensemble.GradientBoostingRegressor(n_estimators=8),
    ensemble.AdaBoostRegressor(n_estimators=4),
    ensemble.IsolationForest(n_estimators=3),
    linear_model.LinearRegression(),
    linear_model.BayesianRidge(),
    svm.SVR(),
    svm.LinearSVR(),
    svm.OneClassSVM(),
    neighbors.KNeighborsRegressor(),
    MLPRegressor(hidden_layer_sizes=(8,), max_iter=20),
    cluster.KMeans(3),
    GaussianMixture(2, reg_covar=0.1),
    make_pipeline(
        SimpleImputer(), preprocessing.RobustScaler(), PCA(4), preprocessing.Normalizer()
    ),
    make_pipeline(preprocessing.MinMaxScaler(), preprocessing.Binarizer(threshold=0.5)),
    make_pipeline(
        SelectKBest(k=3), preprocessing.PolynomialFeatures(), preprocessing.MaxAbsScaler()
    ),
    preprocessing.KBinsDiscretizer(encode="onehot-dense"),
]


@pytest.fixture(autouse=True)
def seeded():
    """Estimators without a random_state draw from numpy's global generator."""
    np.random.seed(0)


def check(model, x):
    check_ml_model(model, {"x": x[300:]}, {"x": x[300:301]}, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("labels", [[3, 8], ["no", "yes"], ["c", "a", "b"], [5, 0, 9, 2]], ids=str)
@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=lambda each: type(each).__name__)
def test_classifier(estimator, labels):
    x, y = seeded_data(len(labels), 500, 8)
    check(export(estimator.fit(x[:300], np.array(labels)[y[:300]]), x, zipmap=True), x)


@pytest.mark.parametrize("estimator", OTHERS, ids=lambda each: type(each).__name__)
def test_regressor_or_transformer(estimator):
    x, y = seeded_data(0, 500, 8)
    check(export(estimator.fit(x[:300], y[:300]), x), x)


@pytest.mark.parametrize(
    "estimator", [ensemble.RandomForestClassifier(5), linear_model.LogisticRegression()]
)
def test_float64(estimator):
    x, y = seeded_data(3, 500, 8)
    x = x.astype(np.float64) / 3
    check(export(estimator.fit(x[:300], y[:300]), x), x)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("library", ["XGBoost", "LightGBM"])
def test_boosted_trees_with_missing_values_and_categories(library, classes):
    x, y = seeded_data(classes, 1000, 8)
    x[:, 0] = (np.round(y) * 5 + np.arange(1000) % 7) % 23
    x[np.random.default_rng(0).random(x.shape) < 0.1] = np.nan
    if library == "XGBoost":
        estimator = (xgboost.XGBClassifier if classes else xgboost.XGBRegressor)(**BOOSTED).fit(
            x, y
        )
    else:
        kind = lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor
        estimator = kind(verbose=-1, min_data_per_group=5, **BOOSTED).fit(
            x, y, categorical_feature=[0]
        )
    check(export(estimator, x), x)


@pytest.mark.parametrize(
    "encoder",
    [
        preprocessing.OneHotEncoder(handle_unknown="ignore"),
        preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
    ],
)
def test_a_table_with_columns_of_strings(encoder):
    x, y = seeded_data(2, 200, 4)
    colours = np.array(["red", "green", "blue", "unseen"], object)[
        np.arange(200) % 3 + (np.arange(200) == 197)
    ]
    columns = {
        "age": x[:, :1],
        "colour": colours[:, None],
        "size": np.round(x[:, 1:2]).astype(np.int64),
    }
    steps = [("a", preprocessing.StandardScaler(), [0]), ("b", encoder, [1]), ("c", encoder, [2])]
    pipeline = make_pipeline(ColumnTransformer(steps), ensemble.RandomForestClassifier(5))
    pipeline.fit(np.hstack(list(columns.values()))[:150], np.array(["no", "yes"])[y[:150]])
    types = [kind([None, 1]) for kind in (FloatTensorType, StringTensorType, Int64TensorType)]
    check_ml_model(
        skl2onnx.to_onnx(pipeline, initial_types=list(zip(columns, types, strict=True))), columns
    )
