"""The voice paper's four models, with its settings, written as any participant's would be.

Each standardises its features first. The paper's data has no missing values; here they take the
training mean.
"""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from earbench.harness.context import Context
from earbench.stats.arrays import Floats, Ints


def standardised(*steps: Any) -> Pipeline:
    """`steps` after scaling to mean 0 and variance 1, with missing values at 0."""
    return make_pipeline(StandardScaler(), FunctionTransformer(np.nan_to_num), *steps)


class TunedLogistic(LogisticRegression):  # type: ignore[misc]
    """Two-class logistic regression whose `fit` first chooses `alpha` by five-fold accuracy."""

    def fit(self, items: Floats, labels: Ints) -> Self:
        """The final fit is liblinear's, since only that gives the paper's value on every fold."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The solver 'liblinear' was dep", FutureWarning)
            self.alpha = self._best_alpha(items, labels)
            super().fit(items, labels)
        return self

    def _best_alpha(self, items: Floats, labels: Ints) -> float:
        """liblinear spends nearly all its time on the weakest penalties, where Newton is quick."""
        search = partial(LogisticRegressionCV, l1_ratios=(1,), scoring="accuracy")
        # liblinear penalises the intercept as it does a feature.
        with_ones = np.column_stack([items, np.ones(len(items))])
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            try:
                found = search(fit_intercept=False).fit(with_ones, labels)
            except ConvergenceWarning:  # which it raises when its line search fails
                found = search(solver="liblinear", random_state=self.random_state).fit(
                    items, labels
                )
        return float(found.alpha_)


def logistic(context: Context) -> Pipeline:
    """L1 logistic regression, its strength chosen by five-fold accuracy on the training items."""
    classifier = TunedLogistic(solver="liblinear", l1_ratio=1, random_state=context.fold_seed)
    # liblinear takes two classes at a time.
    return standardised(OneVsRestClassifier(classifier) if len(context.classes) > 2 else classifier)


def sgd(context: Context) -> Pipeline:
    """Elastic-net logistic regression by stochastic gradient descent, stopped early."""
    return standardised(
        SGDClassifier(
            loss="log_loss",
            penalty="elasticnet",
            early_stopping=True,
            max_iter=5000,
            random_state=context.fold_seed,
        )
    )


def random_forest(context: Context) -> Pipeline:
    """A forest of 100 trees."""
    return standardised(RandomForestClassifier(random_state=context.fold_seed))


def mlp(context: Context) -> Pipeline:
    """One hidden layer of 100 units, with an L2 penalty of 1."""
    return standardised(MLPClassifier(alpha=1, max_iter=1000, random_state=context.fold_seed))
