"""SHAP values of one fitted model, by the fastest explainer that is right for it.

Linear models are explained exactly on their decision function, and forests exactly on their
probabilities. Any other model gets Kernel SHAP against five k-means centres of its training items.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
lazy import shap

from earbench.baselines.voice import TunedLogistic
from earbench.harness.context import Context
from earbench.harness.fitting import FoldData, train
from earbench.harness.models import Model
from earbench.harness.submission import CLEAN
from earbench.stats.arrays import Floats
from earbench.stats.shapley import kernel_shap

MAX_ITEMS = 200
_CENTRES = 5
# Exact types, since a subclass may predict in another way.
_LINEAR = (LogisticRegression, LogisticRegressionCV, SGDClassifier, LinearSVC, TunedLogistic)
_TREES = (RandomForestClassifier, ExtraTreesClassifier, DecisionTreeClassifier)
_SCALERS = (StandardScaler, MinMaxScaler, RobustScaler)


def explain_fold(model: Model, context: Context, data: FoldData) -> Floats:
    """Each feature's mean absolute SHAP value over the test items, which come shuffled."""
    # A model may scale its input in place.
    reference = data.train.copy()
    estimator = train(model, context, data)
    values = shap_values(estimator, reference, data.tests[CLEAN][:MAX_ITEMS], context.seed)
    importance: Floats = np.abs(values).mean(axis=(0, 2))
    return importance


def shap_values(estimator: Any, training: Floats, items: Floats, seed: int = 0) -> Floats:
    """SHAP values as items × features × outputs."""
    estimator, training, items = _past_scaling(estimator, training, items)
    parts = estimator.estimators_ if type(estimator) is OneVsRestClassifier else [estimator]
    if all(type(part) in _LINEAR for part in parts):
        slopes = np.vstack([part.coef_ for part in parts]).T
        linear: Floats = (items - training.mean(axis=0))[:, :, None] * slopes
        return linear
    if type(estimator) in _TREES:
        values: Floats = shap.TreeExplainer(estimator).shap_values(items, check_additivity=False)
        return np.atleast_3d(values)
    predict = _output_function(estimator, training)
    return kernel_shap(predict, items, *_centres(training), seed=seed)


def _past_scaling(estimator: Any, training: Floats, items: Floats) -> tuple[Any, Floats, Floats]:
    """Apply a pipeline's leading steps that treat each feature alone, which moves no SHAP value."""
    while type(estimator) is Pipeline:
        first = estimator[0]
        if len(estimator) == 1:
            estimator = first
        elif type(first) in _SCALERS or (
            type(first) is FunctionTransformer and first.func is np.nan_to_num
        ):
            training, items = (np.asarray(first.transform(rows)) for rows in (training, items))
            estimator = estimator[1:]
        else:
            break
    return estimator, training, items


def _output_function(estimator: Any, training: Floats) -> Callable[[Floats], Floats]:
    """The model's scores, or if it has none an indicator of each label that it gives."""
    for name in ("predict_proba", "decision_function"):
        if method := getattr(estimator, name, None):
            return lambda rows: np.asarray(method(rows.copy()), float).reshape(len(rows), -1)
    labels = np.unique(estimator.predict(training.copy()))
    return lambda rows: (np.reshape(estimator.predict(rows.copy()), (-1, 1)) == labels) * 1.0


def _centres(training: Floats) -> tuple[Floats, Floats]:
    """A few rows that stand for the training items, and how many items each stands for."""
    scaler = StandardScaler().fit(training)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        means = KMeans(min(_CENTRES, len(training)), random_state=0)
        means.fit(np.nan_to_num(scaler.transform(training)))
    counts = np.bincount(means.labels_, minlength=means.n_clusters).astype(np.float64)
    return scaler.inverse_transform(means.cluster_centers_), counts
