"""Drop the features that carry a nuisance, and probe whether the models still follow it."""

from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from earbench.harness.predictions import Predictions
from earbench.harness.result import Result
from earbench.harness.scoring import score_predictions
from earbench.harness.shortcuts import benchmark_shortcuts
from earbench.harness.submission import Submission
from earbench.stats.arrays import Floats
from earbench.stats.dependence import distance_correlation
from earbench.studies.audit_fits import Design, Trial, summarise
from earbench.studies.audit_plan import matching_columns
from earbench.studies.audit_study import Study, feature_table, nuisance_table, step

THRESHOLDS = (0.3, 0.4)
NOTHING = "nothing"


@dataclass(frozen=True, eq=False)
class Mitigation:
    """Scores and probes for each nuisance, variant and model, and what each variant could drop.

    `features` has a row for each nuisance and feature: whether it is one of the nuisance's `own`,
    and its largest distance `correlation` with the nuisance or with those.
    """

    scores: pd.DataFrame
    features: pd.DataFrame


def variant_name(threshold: float, *, own: bool) -> str:
    """What a variant drops."""
    return f"{'own features and ' * own}correlates at {threshold}"


def closest_correlation(features: pd.DataFrame, anchors: pd.DataFrame) -> Floats:
    """Each feature's largest distance correlation with any of `anchors`."""
    matrix = distance_correlation(np.hstack([features, anchors]))
    closest: Floats = matrix[: features.shape[1], features.shape[1] :].max(axis=1)
    return closest


def probe_trial(model: str, trial: Trial) -> Result:
    """A trial on a benchmark's own folds, scored and probed as any entry is."""
    benchmark, (decisions, scores) = trial.design.benchmark, trial.output
    predictions = Predictions(("0",), decisions[None], None if scores is None else scores[None])
    return score_predictions(
        benchmark, predictions, Submission(benchmark=benchmark.name, name=model)
    )


@step
def nuisance_features(study: Study) -> pd.DataFrame:
    """How closely each feature follows each nuisance that is to be mitigated."""
    benchmark, features = study.matched, feature_table(study.matched)
    targets = study.plan.mitigate
    if targets is None:
        probes = [shortcut.probe for shortcut in benchmark_shortcuts(study.benchmark)]
        targets = {
            p.nuisance: () for p in probes if p.flagged and p.nuisance in benchmark.nuisances
        }
    rows = []
    for name, patterns in targets.items():
        listed = matching_columns(benchmark, patterns)
        own = {*listed, benchmark.column(name).name}
        anchors = pd.concat([nuisance_table(benchmark, name), benchmark.features(listed)], axis=1)
        closest = closest_correlation(features, anchors)
        pairs = sorted(zip(features.columns, closest, strict=True), key=lambda pair: -pair[1])
        rows += [(name, feature, feature in own, value) for feature, value in pairs]
    return pd.DataFrame(rows, columns=["nuisance", "feature", "own", "correlation"])


@step
def mitigation_designs(study: Study) -> dict[tuple[str, str], Design]:
    """For each nuisance: all features, then without its correlates, then without its own too."""
    features, designs = feature_table(study.matched), {}
    for name, found in nuisance_features(study).groupby("nuisance", sort=False):
        dropped = {NOTHING: found["feature"][:0]}
        for own in (False, True) if found["own"].any() else (False,):
            for threshold in THRESHOLDS:
                drop = (found["correlation"] >= threshold).where(~found["own"], own)
                dropped[variant_name(threshold, own=own)] = found["feature"][drop]
        for variant, names in dropped.items():
            if len(names) < len(found):
                designs[str(name), variant] = Design.of(study.matched, features.drop(columns=names))
    return designs


@step
def audit_mitigation(study: Study) -> Mitigation:
    """Refit without each nuisance's features and correlates, and probe the models again."""
    trials = study.fit(mitigation_designs(study), "Mitigation")
    probes = []
    for (nuisance, _), by_model in trials.items():
        for model, trial in by_model.items():
            result = probe_trial(model, trial)
            matched, reliance = (result.probe(nuisance, kind) for kind in ("matched", "reliance"))
            assert matched
            assert reliance
            probes.append((matched.value, reliance.value, reliance.p_value, reliance.flagged))
    found = pd.DataFrame(probes, columns=["matched", "reliance", "p_value", "flagged"])
    scores = pd.concat([summarise(trials, "nuisance", "dropped"), found], axis="columns")
    return Mitigation(scores, nuisance_features(study))
