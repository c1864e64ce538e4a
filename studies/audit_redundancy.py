"""Which features repeat each other, and how few of them the models need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

lazy import pandas as pd

from earbench.benchmarks.benchmark import Benchmark
from earbench.harness.runner import Task
from earbench.stats.arrays import Floats
from earbench.stats.dependence import distance_correlation, independent_columns
from earbench.studies.audit_fits import Design, summarise
from earbench.studies.audit_study import Study, feature_table, step

THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
TOLERANCE = 0.03


@dataclass(frozen=True, eq=False)
class Redundancy:
    """Distance correlations between the features, and the names kept at each threshold."""

    correlation: pd.DataFrame
    kept: dict[float, list[str]]


@dataclass(frozen=True, eq=False)
class Sweep:
    """Each model's scores at each threshold, and the threshold that the three-point rule picks."""

    scores: pd.DataFrame
    threshold: float


def correlation_frame(table: pd.DataFrame) -> pd.DataFrame:
    """The distance correlations between a table's columns."""
    return pd.DataFrame(distance_correlation(table.to_numpy()), table.columns, table.columns)


def find_redundancy(benchmark: Benchmark) -> Redundancy:
    """The redundancy of a benchmark's features over all its rows."""
    correlation = correlation_frame(feature_table(benchmark))
    kept = _kept(correlation.to_numpy(), list(correlation.columns), THRESHOLDS)
    return Redundancy(correlation, kept)


@step
def audit_sweep(study: Study) -> Sweep:
    """Fit every model at the nine thresholds, and choose one by the three-point rule."""
    designs = _designs(study, THRESHOLDS)
    scores = summarise(study.fit(designs, "Threshold sweep"), "threshold")
    return Sweep(scores, choose_threshold(scores))


def choose_threshold(scores: pd.DataFrame) -> float:
    """The lowest threshold whose best model is within three points of the best on all features."""
    best = scores.groupby("threshold")["median"].max()
    return float(best.index[best >= best.iloc[-1] - TOLERANCE - 1e-12][0])


def chosen_threshold(study: Study) -> float:
    """The study's own threshold, or else the sweep's."""
    return study.threshold or audit_sweep(study).threshold


@step
def reduced_design(study: Study) -> Design:
    """The features that the Independence Factor keeps at the chosen threshold."""
    threshold = chosen_threshold(study)
    return _designs(study, sorted({*THRESHOLDS, threshold}))[threshold]


def _designs(study: Study, thresholds: Sequence[float]) -> dict[float, Design]:
    design, values = study.design, study.features.to_numpy()
    select = partial(_select, names=list(study.features.columns), thresholds=tuple(thresholds))
    if study.selection == "all":
        by_fold = [select(values)] * len(design.splits)
    else:
        tasks = (Task("Feature selection", partial(select, values[t])) for t, _ in design.splits)
        by_fold = study.runner.run(tasks, "Selecting features", total=len(design.splits))
    return {t: replace(design, columns=[kept[t] for kept in by_fold]) for t in thresholds}


def _select(
    values: Floats, names: list[str], thresholds: Sequence[float]
) -> dict[float, list[str]]:
    return _kept(distance_correlation(values), names, thresholds)


def _kept(
    correlation: Floats, names: list[str], thresholds: Sequence[float]
) -> dict[float, list[str]]:
    return {t: [names[i] for i in independent_columns(correlation, names, t)] for t in thresholds}
