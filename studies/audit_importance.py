"""Which features the models use: SHAP for every model and fold, put together."""

from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from earbench.loaders.errors import require_extra
from earbench.studies.audit_fits import Design, fit_designs, run_designs, summarise
from earbench.studies.audit_models import reduced_trials
from earbench.studies.audit_redundancy import reduced_design
from earbench.studies.audit_study import Study, step
lazy from earbench.studies.audit_shap import explain_fold

TOP = 5


@dataclass(frozen=True, eq=False)
class Importance:
    """Frames with a row for each feature, the most important first.

    `weighted` is a feature's share of a model's mean absolute SHAP value, averaged over folds and
    multiplied by the model's median score. `mean_rank` weighs the models' `ranks` by those scores.
    `fold_tops` are each fold's own top five, which owe nothing to any test label.
    """

    weighted: pd.DataFrame
    ranks: pd.DataFrame
    mean_rank: pd.Series
    fold_tops: list[list[str]]

    @property
    def top(self) -> list[str]:
        """The five most important features."""
        return list(self.mean_rank.index[:TOP])


@step
def audit_importance(study: Study) -> Importance:
    """Explain every model in every fold, and rank the features across models."""
    require_extra("audit", "shap")
    design = reduced_design(study)
    (explained,) = run_designs(study.runner, explain_fold, [design], study.models, "SHAP")
    folds = [
        pd.DataFrame({model: fits[fold][0] for model, fits in explained.items()}, sorted(names))
        for fold, names in enumerate(design.columns)
    ]
    scores = pd.Series({model: trial.median for model, trial in reduced_trials(study).items()})
    return rank_features(folds, scores)


@step
def audit_top_features(study: Study) -> pd.DataFrame:
    """The first model's score on each of the top five features alone."""
    top = audit_importance(study).top
    designs = {name: Design.of(study.benchmark, study.features[[name]]) for name in top}
    trials = fit_designs(study.runner, designs, study.models[:1], "Single features")
    return summarise(trials, "feature")


def rank_features(folds: list[pd.DataFrame], scores: pd.Series) -> Importance:
    """Combine the folds' mean absolute SHAP values, features × models, with the models' scores."""
    # Shares put log-odds and probabilities, and strong and weak penalties, on one scale.
    shares = [(fold / fold.sum()).fillna(0) for fold in folds]
    weighted = pd.concat(shares).groupby(level=0).sum() / len(shares) * scores
    mean_rank = _mean_rank(weighted, scores)
    order = mean_rank.index
    equal = pd.Series(1.0, scores.index)
    tops = [list(_mean_rank(share, equal).index[:TOP]) for share in shares]
    return Importance(
        weighted.loc[order], weighted.rank(ascending=False).loc[order], mean_rank, tops
    )


def _mean_rank(importance: pd.DataFrame, weights: pd.Series) -> pd.Series:
    ranks = importance.rank(ascending=False).to_numpy()
    means = np.average(ranks, axis=1, weights=np.maximum(weights.to_numpy(), 1e-9))
    order = np.lexsort((-importance.sum(axis="columns").to_numpy(), means.round(9)))
    return pd.Series(means, importance.index).iloc[order]
