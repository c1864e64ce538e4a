"""The models against their nulls and against each other."""

import math
from dataclasses import dataclass, replace

import numpy as np
lazy import pandas as pd

from earbench.stats.arrays import Floats
from earbench.stats.paired import empirical_p_value
from earbench.studies.audit_fits import Trials, summarise
from earbench.studies.audit_redundancy import reduced_design
from earbench.studies.audit_study import Study, step

# With few folds each is permuted several times. Under 20 values, no p could be below 0.05.
NULL_FITS, QUICK_NULL_FITS = 50, 20


@dataclass(frozen=True, eq=False)
class ModelComparison:
    """Each model's balanced accuracy, fit by fit, on true and on permuted labels.

    `p_values` tests a row's mean against a column's scores, and on the diagonal against its null.
    """

    scores: pd.DataFrame
    true: dict[str, Floats]
    null: dict[str, Floats]
    p_values: pd.DataFrame


@step
def reduced_trials(study: Study) -> Trials:
    """Every model on the features that the Independence Factor keeps."""
    return study.fit({"": reduced_design(study)}, "Models")[""]


@step
def audit_models(study: Study) -> ModelComparison:
    """Compare the models on the reduced features with their nulls and with each other."""
    design, trials = reduced_design(study), reduced_trials(study)
    repeats = math.ceil((QUICK_NULL_FITS if study.quick else NULL_FITS) / len(design.splits))
    nulls = study.fit({"": replace(design, permutations=repeats)}, "Permuted labels")[""]
    true = {model: trial.scores for model, trial in trials.items()}
    null = {model: trial.scores for model, trial in nulls.items()}
    p_values = p_value_matrix(true, null)
    scores = summarise({(): trials}).assign(
        null=[trial.median for trial in nulls.values()], p_value=np.diag(p_values)
    )
    return ModelComparison(scores, true, null, p_values)


def p_value_matrix(true: dict[str, Floats], null: dict[str, Floats]) -> pd.DataFrame:
    """The voice paper's one-sided empirical p-values, for "row beats column"."""
    values = [
        [
            empirical_p_value(ours.mean(), (null if row == column else true)[column])
            for column in true
        ]
        for row, ours in true.items()
    ]
    return pd.DataFrame(values, list(true), list(true))
