"""The voice paper's four models, with its settings, written as any participant's would be.

Each standardises its features first. The paper's data has no missing values; here they take the
training mean.
"""

import warnings
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegressionCV, SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from earbench.harness.context import Context


def standardised(*steps: Any) -> Pipeline:
    """`steps` after scaling to mean 0 and variance 1, with missing values at 0."""
    return make_pipeline(StandardScaler(), FunctionTransformer(np.nan_to_num), *steps)


def logistic(context: Context) -> Pipeline:
    """L1 logistic regression, its strength chosen by five-fold accuracy on the training items."""
    # Only the paper's solver gives the paper's value on every fold. setup.cfg keeps it available.
    warnings.filterwarnings("ignore", "The solver 'liblinear' was deprecated", FutureWarning)
    classifier = LogisticRegressionCV(
        solver="liblinear",
        l1_ratios=(1,),
        scoring="accuracy",
        random_state=context.fold_seed,
    )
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
