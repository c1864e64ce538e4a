"""A baseline that applies one of fairlearn's mitigations.

A model never sees test factors, which rules out post-processing such as `ThresholdOptimizer`. The
exponentiated-gradient reduction needs the factor only while it trains.
"""

import warnings
from typing import Self

import numpy as np
from fairlearn.reductions import EqualizedOdds, ExponentiatedGradient
from sklearn.linear_model import LogisticRegression
lazy import pandas as pd

from earbench.baselines.voice import standardised
from earbench.harness.context import Context
from earbench.loaders.errors import InputError, quoted, suggestion
from earbench.stats.arrays import Floats, Ints


class EqualizedOddsLogistic:
    """Logistic regressions, mixed so that error rates are equal across one factor's levels."""

    def __init__(self, factor: str | None, seed: int) -> None:
        self.factor, self.seed = factor, seed
        self.scaling = standardised()
        self.reduction = ExponentiatedGradient(LogisticRegression(max_iter=1000), EqualizedOdds())

    def fit(self, features: Floats, labels: Ints, factors: pd.DataFrame) -> Self:
        """Train under the constraint, by default on the first headline factor."""
        if factors.columns.empty:
            raise InputError("it needs a factor to equalise, and the benchmark has none.")
        factor = self.factor or factors.columns[0]
        if factor not in factors:
            raise InputError(
                f"{quoted(factor)} is no factor. {suggestion(factor, factors.columns)}"
            )
        scaled = self.scaling.fit_transform(features)
        with warnings.catch_warnings():
            # They concern fairlearn's own use of pandas, which no user can change.
            warnings.filterwarnings("ignore", category=DeprecationWarning, module="fairlearn")
            self.reduction.fit(scaled, labels, sensitive_features=factors[factor])
        return self

    def predict(self, features: Floats) -> Ints:
        """One member's decision, drawn for each item. A majority vote would undo the mitigation."""
        scaled = self.scaling.transform(features)
        return np.asarray(self.reduction.predict(scaled, random_state=self.seed))

    def predict_proba(self, features: Floats) -> Floats:
        """The members' weighted vote: the chance that the draw says each class."""
        scaled = self.scaling.transform(features)
        votes = sum(
            weight * self.reduction.predictors_[member].predict(scaled)
            for member, weight in self.reduction.weights_.items()
        )
        second = np.clip(votes, 0, 1)
        return np.column_stack([1 - second, second])


def fair_logistic(context: Context) -> EqualizedOddsLogistic:
    """Equalized odds over the factor that `--option factor=NAME` names."""
    if len(context.classes) != 2:
        raise InputError(f"equalized odds need two classes, and there are {len(context.classes)}.")
    return EqualizedOddsLogistic(context.options.get("factor"), context.fold_seed)
