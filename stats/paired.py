"""Paired differences between entries, from their leave-one-cluster-out values."""

from dataclasses import dataclass

import numpy as np

from earbench.stats.arrays import Floats, Ints
from earbench.stats.jackknife import ALPHA, Estimates, welch_freedom


@dataclass(frozen=True, eq=False)
class Paired:
    """Several entries' values in one cell. `without` has a column for each cluster."""

    value: Floats
    without: Floats
    run_variance: Floats
    run_freedom: Floats

    def deviations(self) -> Floats:
        """Each cluster's pull on each value, scaled so that products sum to covariances."""
        count = self.without.shape[1]
        centred = self.without - self.without.mean(axis=1, keepdims=True)
        return np.asarray(centred * np.sqrt((count - 1) / count))

    def differences(self, first: Ints, second: Ints) -> Estimates:
        """`first` minus `second`, for each pair of positions."""
        deviations = self.deviations()
        products = deviations @ deviations.T
        apart = products[first, first] + products[second, second]
        variance = apart - 2 * products[first, second]
        spread, freedom = self.run_variance, self.run_freedom
        return Estimates(
            self.value[first] - self.value[second],
            np.where(variance > 1e-12 * apart, variance, 0),
            np.full(len(first), float(self.without.shape[1])),
            spread[first] + spread[second],
            welch_freedom(spread[first], freedom[first], spread[second], freedom[second]),
            "difference",
        )


def rank_ranges(entries: Paired, higher_is_better: bool) -> tuple[Ints, Ints]:
    """Each entry's best and worst possible rank, by paired t with Bonferroni over its rivals."""
    count = len(entries.value)
    first, second = np.triu_indices(count, 1)
    differences = entries.differences(first, second)
    clear = differences.measured & (differences.p_value() < ALPHA / max(count - 1, 1))
    first_wins = (differences.value > 0) == higher_is_better
    winners = np.where(first_wins, first, second)[clear]
    losers = np.where(first_wins, second, first)[clear]
    return 1 + np.bincount(losers, minlength=count), count - np.bincount(winners, minlength=count)


def holm(p_values: Floats) -> Floats:
    """Holm's adjusted p-values. NaN stays NaN and does not count as a test.

    >>> holm(np.array([0.01, np.nan, 0.04, 0.03]))
    array([0.03,  nan, 0.06, 0.06])
    """
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    stepped = p_values[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(stepped), 1)
    return adjusted


def empirical_p_value(value: float, rivals: Floats, higher_is_better: bool = True) -> float:
    """The share of `rivals` at least as good as `value`, counting `value` among them.

    >>> empirical_p_value(0.8, np.array([0.4, 0.5, 0.9]))
    0.5
    """
    as_good = rivals >= value if higher_is_better else rivals <= value
    return float((as_good.sum() + 1) / (len(rivals) + 1))


def contrasts(levels: list[tuple[Paired, Ints]]) -> tuple[Ints, Ints, Estimates]:
    """For each pair of levels, the difference between one entry's gains over another.

    Each level brings the two entries and its clusters' numbers, so that levels which share
    clusters, as devices share locations, stay paired.
    """
    gains = [entries.differences(np.array([0]), np.array([1])) for entries, _ in levels]
    value, clusters, spread, run_freedom = np.array(
        [(g.value, g.clusters, g.run_variance, g.run_freedom) for g in gains]
    )[:, :, 0].T
    everyone = np.unique(np.concatenate([numbers for _, numbers in levels]))
    deviations = np.zeros((len(levels), len(everyone)))
    for row, (entries, numbers) in enumerate(levels):
        deviations[row, everyone.searchsorted(numbers)] = np.subtract(*entries.deviations())
    products = deviations @ deviations.T
    own, (first, second) = products.diagonal(), np.triu_indices(len(levels), 1)
    apart = welch_freedom(own[first], clusters[first] - 1, own[second], clusters[second] - 1) + 1
    shared = (products[first, second] != 0) | np.isinf(apart)
    found = Estimates(
        value[first] - value[second],
        np.maximum(own[first] + own[second] - 2 * products[first, second], 0),
        np.where(shared, np.minimum(clusters[first], clusters[second]), apart + 1e-9),
        spread[first] + spread[second],
        welch_freedom(spread[first], run_freedom[first], spread[second], run_freedom[second]),
        "difference",
    )
    return first, second, found
