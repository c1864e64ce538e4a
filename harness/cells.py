"""Measure one metric in every cell of a breakdown, and say why where that cannot be done."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from earbench.harness.breakdowns import Division
from earbench.harness.result import Cell, Status
from earbench.harness.sample import Sample
from earbench.stats.arrays import Bools, Floats, ratio
from earbench.stats.jackknife import MIN_CLUSTERS, Estimates, Jackknife, Scale, jackknife
from earbench.stats.metrics import METRICS, RELATIVE_F1
from earbench.stats.outcomes import Layout, Outcomes


@dataclass(frozen=True, eq=False)
class Measurement:
    """One metric in the cells of one breakdown."""

    division: Division
    metric: str
    jackknife: Jackknife
    cells: list[Cell]

    @property
    def estimates(self) -> Estimates:
        """The cells' values, with what their intervals need."""
        return self.jackknife.estimates


def optional(values: Floats) -> list[float | None]:
    """Floats for JSON, with None in place of NaN."""
    return [value if abs(value) < np.inf else None for value in values.tolist()]


def obstacle(metric: str, runs: list[Outcomes]) -> str | None:
    """Why these runs cannot give the metric in any cell."""
    return next(filter(None, map(METRICS[metric].obstacle, runs)), None)


def estimate(layout: Layout, name: str, runs: list[Outcomes]) -> Jackknife:
    """A metric's jackknife in each cell; NaN throughout if the runs cannot give it."""
    metric = METRICS[name]
    blocked = obstacle(name, runs)
    undefined = np.full(len(layout.cells.count), np.nan)
    tallies = (undefined if blocked else metric.compute(layout, run) for run in runs)
    rows = reduce(np.logical_or, map(metric.rows, runs)) if metric.rows else None
    return from_tallies(layout, tallies, metric.scale, rows, two_classes=metric.two_classes)


def from_tallies(
    layout: Layout,
    tallies: Iterable[Floats],
    scale: Scale,
    rows: Bools | None = None,
    *,
    two_classes: bool = False,
) -> Jackknife:
    """The jackknife of a figure that rests on `rows`. With `two_classes` it weighs them alike."""
    counted = None if rows is None else layout.cells.units_with(rows)
    found = jackknife(layout.cells, tallies, scale, counted)
    if not two_classes:
        return found
    variance = np.where(layout.thin(rows), np.nan, found.estimates.cluster_variance)
    return replace(found, estimates=replace(found.estimates, cluster_variance=variance))


def fold_values(sample: Sample, name: str, runs: list[Outcomes]) -> Floats:
    """A metric by run and fold."""
    return estimate(sample.by_fold, name, runs).runs


def listed_folds(sample: Sample, name: str, runs: list[Outcomes]) -> tuple[float | None, ...]:
    """Each fold's mean over runs, if there are several folds."""
    if sample.by_fold.cells.cell_count == 1:
        return ()
    return tuple(optional(fold_values(sample, name, runs).mean(axis=0)))


def measure(sample: Sample, division: Division, name: str, runs: list[Outcomes]) -> Measurement:
    """A metric's cells."""
    metric = METRICS[name]
    found = estimate(division.layout, name, runs)
    undefined = obstacle(name, runs) or metric.undefined
    if name == RELATIVE_F1:
        found = _relative(sample, division, found, runs)
        undefined = "it needs a cluster with one class, and some F1 around it"
    estimates = found.estimates
    measured = estimates.measured
    values = optional(estimates.value)
    lows, highs = (optional(np.where(measured, bound, np.nan)) for bound in estimates.bounds())
    folds = () if division.factors else listed_folds(sample, name, runs)
    cells = []
    for at, group in enumerate(division.groups):
        status, reason = status_of(values[at], estimates.clusters[at], measured[at], undefined)
        if not division.items[at]:
            status, reason = "empty", "no test item is in this cell"
        figures = (values[at], lows[at], highs[at], division.items[at], division.clusters[at])
        by_run = tuple(optional(found.runs[:, at])) if len(runs) > 1 and status != "empty" else ()
        cells.append(Cell(group, name, *figures, status, reason, folds, by_run))
    return Measurement(division, name, found, cells)


def status_of(
    value: float | None, clusters: float, measured: bool, undefined: str
) -> tuple[Status, str | None]:
    """A figure's status, and the reason if it is not `ok`."""
    if value is None:
        return "undefined", undefined
    if measured:
        return "ok", None
    if clusters < MIN_CLUSTERS:
        return "few_clusters", f"an interval needs {MIN_CLUSTERS} clusters, not {clusters:.0f}"
    return "few_clusters", "one class has too few clusters for an interval"


def _relative(sample: Sample, division: Division, f1: Jackknife, runs: list[Outcomes]) -> Jackknife:
    """Each cluster's F1 over the macro F1 of the cell that the other factors put it in."""
    around = sample.division(tuple(n for n in division.factors if n not in sample.cluster_factors))
    parent = np.zeros(len(division.groups), dtype=np.intp)
    parent[division.cells.row_cell] = around.cells.row_cell
    values = ratio(f1.runs, estimate(around.layout, "macro_f1", runs).runs[:, parent])
    values[:, division.class_counts != 1] = np.nan
    return replace(f1, runs=values, estimates=replace(f1.estimates, value=values.mean(axis=0)))
