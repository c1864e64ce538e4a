"""Estimates and intervals by the leave-one-cluster-out jackknife.

Intervals use t quantiles. With several runs a value is the mean over runs, and the variance of that
mean is added to the jackknife's, with Satterthwaite's degrees of freedom.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
lazy from scipy.special import expit, logit, ndtri, stdtr, stdtrit

from earbench.stats.arrays import Bools, Floats, Ints, ratio
from earbench.stats.partition import Partition

ALPHA = 0.05
MIN_CLUSTERS = 5
# A standard error below this is rounding, not variance.
_NO_ERROR = 1e-10

Scale = Literal["proportion", "positive", "difference"]


@dataclass(frozen=True, eq=False)
class Estimates:
    """A value for each cell, with what its interval needs."""

    value: Floats
    cluster_variance: Floats
    clusters: Floats
    run_variance: Floats
    run_freedom: Floats
    scale: Scale

    def __getitem__(self, cells: Bools | Ints) -> Estimates:
        return Estimates(
            self.value[cells],
            self.cluster_variance[cells],
            self.clusters[cells],
            self.run_variance[cells],
            self.run_freedom[cells],
            self.scale,
        )

    @cached_property
    def measured(self) -> Bools:
        """Cells with enough clusters for an interval."""
        return (self.clusters >= MIN_CLUSTERS) & np.isfinite(self.value + self.cluster_variance)

    @cached_property
    def error(self) -> Floats:
        """The standard error. Where clusters show no variance, it comes from Wilson's interval."""
        z = float(ndtri(1 - ALPHA / 2))
        variance = self.cluster_variance
        if self.scale != "positive" and self._flat.any():
            # A difference that no cluster departs from is like a proportion of zero.
            share = self.value if self.scale == "proportion" else np.zeros_like(self.value)
            low, high = wilson(share, self.clusters, z)
            reach = np.maximum(share - low, high - share)
            variance = np.where(self._flat, (reach / z) ** 2, variance)
        return np.sqrt(variance + self.run_variance)

    @cached_property
    def freedom(self) -> Floats:
        """The degrees of freedom of `error`."""
        between = np.where(self._flat, np.inf, np.maximum(self.clusters - 1, 1))
        variance = np.maximum(self.error**2 - self.run_variance, 0)
        return welch_freedom(variance, between, self.run_variance, self.run_freedom)

    def bounds(self, alpha: float = ALPHA) -> tuple[Floats, Floats]:
        """The two-sided interval, which means something only where `measured`."""
        value, measured = self.value, self.measured
        half = np.full(len(value), np.nan)
        half[measured] = stdtrit(self.freedom[measured], 1 - alpha / 2) * self.error[measured]
        if self.scale == "difference":
            return value - half, value + half
        if self.scale == "positive":
            factor = np.exp(np.minimum(ratio(half, value, otherwise=0), 50))
            return value / factor, value * factor
        half = ratio(half, value * (1 - value), otherwise=0)
        low, high = expit(logit(value) - half), expit(logit(value) + half)
        extreme = (value <= 0) | (value >= 1)
        use_wilson = extreme | (self._flat & (self.run_variance < _NO_ERROR**2))
        if not use_wilson.any():
            return low, high
        wilson_low, wilson_high = wilson(value, self.clusters, float(ndtri(1 - alpha / 2)))
        return np.where(use_wilson, wilson_low, low), np.where(use_wilson, wilson_high, high)

    def p_value(self) -> Floats:
        """The two-sided test that a difference is zero."""
        return np.asarray(2 * stdtr(self.freedom, -np.abs(ratio(self.value, self.error))))

    @cached_property
    def _flat(self) -> Bools:
        return self.cluster_variance < _NO_ERROR**2


@dataclass(frozen=True, eq=False)
class Jackknife:
    """Estimates, with the values that they were made from."""

    estimates: Estimates
    runs: Floats  # each run's value in each cell
    without: Floats  # the mean over runs, without each unit
    counted: Bools  # the units that bear on the value


def jackknife(
    cells: Partition, tallies: Iterable[Floats], scale: Scale, counted: Bools | None = None
) -> Jackknife:
    """Estimate from each run's tally. Units outside `counted` do not count as clusters."""
    total, values = np.zeros(cells.cell_count + len(cells.unit_cell)), []
    for tally in tallies:
        total += tally
        values.append(cells.totals(tally).copy())
    runs = np.array(values)
    value, without = cells.totals(total) / len(runs), cells.without(total) / len(runs)
    counted = np.ones(len(without), dtype=bool) if counted is None else counted
    clusters = cells.per_cell(counted)
    # Centring on the value first keeps the sums of squares free of cancellation.
    shift = np.where(counted, without - value[cells.unit_cell], 0)
    squares = cells.per_cell(shift**2) - ratio(cells.per_cell(shift) ** 2, clusters)
    estimates = Estimates(
        np.clip(value, 0, 1) if scale == "proportion" else value,
        np.maximum(squares, 0) * ratio(clusters - 1, clusters),
        clusters,
        variance_of_mean(runs),
        np.full(cells.cell_count, max(len(runs) - 1.0, 1)),
        scale,
    )
    return Jackknife(estimates, runs, without, counted)


def variance_of_mean(runs: Floats) -> Floats:
    """The variance of the mean along the first axis; zero for a single run."""
    if len(runs) < 2:
        return np.zeros(runs.shape[1:])
    return np.asarray(runs.var(axis=0, ddof=1) / len(runs))


def welch_freedom(first: Floats, first_df: Floats, second: Floats, second_df: Floats) -> Floats:
    """Satterthwaite's degrees of freedom for the sum of two variances."""
    return ratio((first + second) ** 2, first**2 / first_df + second**2 / second_df, np.inf)


def wilson(share: Floats, count: Floats, z: float) -> tuple[Floats, Floats]:
    """Wilson's score interval for a share of `count` observations."""
    centre = (count * share + z**2 / 2) / (count + z**2)
    half = z * np.sqrt(count * share * (1 - share) + z**2 / 4) / (count + z**2)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)
