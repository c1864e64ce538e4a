"""An author's own questions: other groups, metrics, thresholds, units or a part of the test set.

A result records them in `options`, which keeps it off the leaderboard.
"""

import copy
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import msgspec
import numpy as np
lazy import pandas as pd

from earbench.benchmarks.benchmark import Benchmark
from earbench.benchmarks.groups import factor_levels, nuisance_levels
from earbench.benchmarks.schema import Grouping, Spec, check_spec
from earbench.harness.predictions import Predictions, decide
from earbench.harness.result import Result
from earbench.harness.sample import Sample
from earbench.harness.scoring import prepared, score_sample
from earbench.harness.submission import Submission
from earbench.loaders.columns import Levels, find_column, numbers
from earbench.loaders.errors import InputError, quoted
from earbench.stats.arrays import Ints, compress, sums

MIXED = "mixed"
# A numeric `--by` column with more values than this is cut at its quartiles.
_MOST_NUMBERS = 20

Names = str | Sequence[str] | None


def names(given: Names) -> tuple[str, ...]:
    """Names from a list, or from text with commas between them."""
    parts = given.split(",") if isinstance(given, str) else given or ()
    return tuple(dict.fromkeys(filter(None, (str(part).strip() for part in parts))))


@dataclass(frozen=True)
class Questions:
    """Departures from a benchmark's definition. With none, a result may be ranked."""

    by: tuple[str, ...] = ()
    nuisance: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    subset: bool = False
    threshold: float | None = None
    unit: Literal["item", "cluster"] = "item"

    def __post_init__(self) -> None:
        if self.unit not in ("item", "cluster"):
            raise InputError(f"The unit is 'item' or 'cluster', not {quoted(self.unit)}.")
        if self.threshold is not None and not np.isfinite(self.threshold):
            raise InputError(f"The threshold must be a finite number, not {self.threshold}.")

    def recorded(self) -> dict[str, str]:
        """The questions as a result's `options`."""
        return {
            key: ",".join(value) if isinstance(value, tuple) else str(value).lower()
            for key, value in vars(self).items()
            if value != getattr(Questions, key)
        }

    def redefine(self, spec: Spec, table: pd.DataFrame) -> Spec:
        """The definition with these groups and metrics in place of its own."""
        known = {**spec.nuisances, **spec.factors}
        if self.by:
            factors = dict(_grouping(name, known, table, spec.name, True) for name in self.by)
            kept = spec.official and spec.official.factor in (None, *factors)
            spec = msgspec.structs.replace(
                spec,
                factors=factors,
                intersections=tuple(combinations(factors, 2)),
                headline=(),
                official=spec.official if kept else None,
            )
        if self.nuisance:
            known = {**spec.factors, **spec.nuisances}
            nuisances = (_grouping(name, known, table, spec.name, False) for name in self.nuisance)
            spec = msgspec.structs.replace(spec, nuisances=dict(nuisances))
        spec = msgspec.structs.replace(spec, metrics=self.metrics or spec.metrics)
        return check_spec(spec, "options")

    def apply_to(self, benchmark: Benchmark) -> Benchmark:
        """The benchmark, regrouped if these questions ask for that."""
        if not (self.by or self.nuisance or self.metrics):
            return benchmark
        # It keeps its fingerprint: the result's options say how it was regrouped.
        _ = benchmark.fingerprint
        old, spec = benchmark.spec, self.redefine(benchmark.spec, benchmark.table)
        regrouped = copy.copy(benchmark)
        regrouped.spec = spec
        regrouped.factors, regrouped.nuisances = (
            {
                name: known[name]
                if grouping == declared.get(name)
                else make(benchmark.column(name), grouping, spec.name)
                for name, grouping in wanted.items()
            }
            for wanted, declared, known, make in (
                (spec.factors, old.factors, benchmark.factors, factor_levels),
                (spec.nuisances, old.nuisances, benchmark.nuisances, nuisance_levels),
            )
        )
        return regrouped


def answer(
    benchmark: Benchmark,
    predictions: Predictions,
    submission: Submission,
    questions: Questions,
    null: Predictions | None = None,
    sample: Sample | None = None,
) -> Result:
    """Score predictions on a benchmark to which the questions are already applied."""
    sample = sample or prepared(benchmark)
    options, coverage = questions.recorded(), {}
    if (covered := predictions.covered) is not None:
        sample, null = sample.take(covered), None
        expected = len(benchmark.test_rows)
        coverage = {"predicted": len(covered), "expected": expected, "extra": predictions.extra}
        # Only entries that cover the same items can be paired.
        options["items"] = hashlib.sha256(covered.astype("<i4").tobytes()).hexdigest()[:12]
    if questions.unit == "cluster":
        sample, predictions = _by_cluster(sample, predictions, questions.threshold)
        null = None
    return score_sample(sample, predictions, submission, null, options, coverage)


def _grouping(
    written: str, known: dict[str, Grouping], table: pd.DataFrame, source: str, factor: bool
) -> tuple[str, Grouping]:
    """A column and its cuts, from `age` or `age:40:65`."""
    name, *cuts = [written] if written in table.columns else written.split(":")
    column = find_column(name, table.columns, source)
    if cuts:
        return column, Grouping(tuple(numbers(pd.Series(cuts, name=written), "options").tolist()))
    if column in known or not factor:
        return column, known.get(column, Grouping())
    try:
        values = numbers(table[column], source)
    except InputError:
        return column, Grouping()
    values = values[np.isfinite(values)]
    if len(np.unique(values)) <= _MOST_NUMBERS:
        return column, Grouping()
    return column, Grouping(tuple(np.unique(np.quantile(values, [0.25, 0.5, 0.75])).tolist()))


def _by_cluster(
    sample: Sample, predictions: Predictions, threshold: float | None
) -> tuple[Sample, Predictions]:
    """One row for each cluster in each fold, decided from its mean score."""
    if sample.spec.cluster is None:
        raise InputError("--unit cluster needs a cluster column.")
    count = int(sample.clusters.max()) + 1
    keys = sample.truth.folds * count + sample.clusters
    units = compress(keys, int(keys.max()) + 1)[1]
    first = np.unique(units, return_index=True)[1]
    if (sample.truth.labels != sample.truth.labels[first][units]).any():
        raise InputError(
            f"--unit cluster needs one class for each {sample.spec.cluster}, and some have several."
        )

    def merge(groups: dict[str, Levels]) -> dict[str, Levels]:
        return {name: _merge_levels(levels, units, first) for name, levels in groups.items()}

    def pool(found: Predictions, threshold: float | None) -> Predictions:
        scores = found.scores
        if scores is not None:
            totals = np.array([[sums(units, column) for column in run.T] for run in scores])
            scores = (totals / np.bincount(units)).transpose(0, 2, 1)
        decisions = decide(
            scores, found.lone_class, sample.truth.positive, threshold, "predictions"
        )
        conditions = {name: pool(each, threshold) for name, each in found.conditions.items()}
        return Predictions(found.runs, decisions, scores, found.lone_class, conditions)

    def with_scores(rule: Predictions) -> Predictions:
        votes = np.eye(len(sample.classes))[rule.decisions]
        return rule if rule.scores is not None else replace(rule, scores=votes)

    pooled = replace(
        sample.take(first),
        items=sample.clusters[first],
        factors=merge(sample.factors),
        nuisances=merge(sample.nuisances),
        moments=None,
        shortcuts={name: pool(with_scores(rule), None) for name, rule in sample.shortcuts.items()},
    )
    return pooled, pool(predictions, threshold)


def _merge_levels(levels: Levels, units: Ints, first: Ints) -> Levels:
    """Each unit's level, or `mixed` where its items have several."""
    codes, level_names = levels
    mixed = np.bincount(units, codes != codes[first][units]) > 0
    if mixed.any() and MIXED not in level_names:
        level_names = (*level_names, MIXED)
    return Levels(
        np.where(mixed, level_names.index(MIXED) if mixed.any() else 0, codes[first]), level_names
    )
