"""Tests of whether outputs follow a grouping, among items of one stratum, with clusters as units.

A stratum is usually a true class. All codes start at 0. Random draws have a fixed seed, so the same
input gives the same p-value.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
lazy from scipy import sparse
lazy from scipy.special import chdtrc

from earbench.stats.arrays import Floats, Ints, compress, ratio, sums

MAX_LEVELS = 1000
_CONFIRM_BELOW = 0.1
_DRAWS = 999
_MOST_PERMUTED = 300
_FLIP_BLOCKS = 200

Table = Any  # a NumPy array, or a SciPy sparse one where that would be mostly zeros


class Grouped(NamedTuple):
    """Each item's level, stratum and cluster."""

    levels: Ints
    strata: Ints
    clusters: Ints


class Outputs(NamedTuple):
    """The non-zero elements of a matrix with a row for each item. No element appears twice."""

    items: Ints
    columns: Ints
    values: Floats

    def summed(self, groups: Ints, count: int = 0) -> Table:
        """The sum of each group's rows."""
        return crosstab(groups[self.items], self.columns, self.values, count)


def crosstab(rows: Ints, columns: Ints, values: Floats | None = None, height: int = 0) -> Table:
    """A table of the sums of `values`, or of counts."""
    shape = (max(height, int(rows.max()) + 1), int(columns.max()) + 1)
    values = np.ones(len(rows)) if values is None else values
    if shape[0] * shape[1] <= 8 * len(rows) + 2**17:
        return sums(rows * shape[1] + columns, values, shape[0] * shape[1]).reshape(shape)
    return sparse.csr_array((values, (rows, columns)), shape)


def variety(groups: Ints, codes: Ints) -> Ints:
    """How many different codes each group has."""
    size = int(codes.max()) + 1
    return np.bincount(compress(groups * size + codes, (int(groups.max()) + 1) * size)[0] // size)


def score_test(values: Floats, items: Grouped) -> float:
    """The p-value of a cluster-robust score test that levels have one mean within each stratum.

    Each cluster contributes u = sum of (level indicator - level share)(value - mean). NaN if no
    stratum holds two levels; 1 if the values never vary within a stratum.
    """
    levels, strata, clusters = items
    shares = _dense(_row_shares(crosstab(strata, levels)))
    if (shares > 0).sum(axis=1).max() < 2:
        return np.nan
    sizes = np.bincount(strata)
    residuals = values - ratio(sums(strata, values), sizes, 0)[strata]
    residuals[np.abs(residuals) <= 1e-12 * np.abs(values).max()] = 0
    total = sums(levels, residuals)

    def test(units: Ints, weights: Floats) -> tuple[float, int]:
        # u = by_level - by_stratum @ shares, which is never formed: it is dense.
        by_level, by_stratum = (crosstab(units, codes, weights) for codes in (levels, strata))
        own, cross = _dense(by_level.T @ by_level), _dense(by_level.T @ by_stratum) @ shares
        products = own - cross - cross.T + shares.T @ _dense(by_stratum.T @ by_stratum) @ shares
        inverse, rank = _pseudo_inverse(products, own.trace())
        statistic = max(float(total @ inverse @ total), 0.0)
        return _steady(chdtrc(rank, statistic)) if rank else 1.0, rank

    p_value, rank = test(clusters, residuals)
    if p_value >= _CONFIRM_BELOW:
        return p_value
    # A small level whose clusters all happen to do well shows too little variance, and so does a
    # stratum of few clusters. So a finding must also hold with each stratum's variance pooled.
    keys, units = compress(clusters * len(sizes) + strata, (int(clusters.max()) + 1) * len(sizes))
    stratum, counts = keys % len(sizes), np.bincount(units)
    weight = sums(stratum, counts**2 * (1 - counts / sizes[stratum]))
    spread = np.sqrt(ratio(sums(stratum, sums(units, residuals) ** 2), weight, 0))
    pooled, pooled_rank = test(units, spread[strata])
    # Levels that are balanced within every cluster have no variance between clusters to pool.
    return max(p_value, pooled) if pooled_rank == rank else p_value


def partial_correlation(outputs: Outputs, items: Grouped) -> float:
    """The multiple correlation of outputs with levels, within strata."""
    counts = _dense(crosstab(items.strata, items.levels))
    spread = np.diag(counts.sum(axis=0)) - counts.T @ _row_shares(counts)
    stratum_sums = _dense(outputs.summed(items.strata))
    means = ratio(stratum_sums, counts.sum(axis=1, keepdims=True), 0)
    residuals = _dense(outputs.summed(items.levels)) - counts.T @ means
    squares = (outputs.values**2).sum()
    variance = squares - (stratum_sums * means).sum()
    explained = (residuals * (_pseudo_inverse(spread, len(items.levels))[0] @ residuals)).sum()
    if variance <= 1e-12 * squares:
        return 0.0
    return _steady(np.sqrt(np.clip(explained / variance, 0, 1)))


def randomisation_test(outputs: Outputs, items: Grouped) -> float:
    """The p-value that outputs have one mean at all levels of a stratum.

    Where levels vary within most clusters, outputs are centred within cluster and signs are
    flipped by cluster. Where each cluster has one level, clusters are permuted within their
    stratum. Any other design, or a great many clusters, flips signs without that centring.
    """
    levels, strata, clusters = items
    if variety(strata, levels).max() < 2:
        return np.nan
    count, stratum_count = int(clusters.max()) + 1, int(strata.max()) + 1
    if count <= _MOST_PERMUTED and variety(clusters, levels).max() == 1:
        return _permute_clusters(outputs, items)
    blocks, block_count = clusters % _FLIP_BLOCKS, min(count, _FLIP_BLOCKS)

    def by_block(codes: Ints, centred_within: Ints) -> Floats:
        size = int(codes.max()) + 1
        found = _residual_sums(outputs, centred_within, blocks * size + codes, block_count * size)
        return found.reshape(block_count, size, -1)

    within = compress(clusters * stratum_count + strata, count * stratum_count)[1]
    if (variety(within, levels) > 1).mean() >= 0.5:
        pulls = by_block(levels, within)
    else:
        # Centring the levels too gives each block's sum a mean of zero.
        shares = _dense(_row_shares(crosstab(strata, levels)))
        pulls = by_block(levels, strata) - shares.T @ by_block(strata, strata)
    flat = (pulls / np.sqrt(np.maximum(np.bincount(levels), 1))[:, None]).reshape(block_count, -1)
    signs = np.where(_uniform(block_count) < 0.5, -1.0, 1.0)
    signs[0] = 1
    return _share_as_extreme(((signs @ (flat @ flat.T)) * signs).sum(axis=1))


def _permute_clusters(outputs: Outputs, items: Grouped) -> float:
    levels, strata, clusters = items
    residuals = _residual_sums(outputs, strata, clusters) / np.bincount(clusters)[:, None]
    level, stratum = np.zeros((2, len(residuals)), dtype=np.intp)
    level[clusters], stratum[clusters] = levels, strata
    stratum[variety(clusters, strata) > 1] = -1
    draws = np.tile(level, (_DRAWS + 1, 1))
    for members in (np.flatnonzero(stratum == code) for code in np.unique(stratum)):
        draws[1:, members] = level[members][_uniform(len(level))[1:, members].argsort(axis=1)]
    statistic = sum(
        (((draws == code).astype(np.float64) @ residuals) ** 2).sum(axis=1) / (level == code).sum()
        for code in np.unique(level)
    )
    return _share_as_extreme(np.asarray(statistic))


@lru_cache(4)
def _uniform(columns: int) -> Floats:
    return np.random.RandomState(0).rand(_DRAWS + 1, columns)


def _share_as_extreme(statistics: Floats) -> float:
    """The share of draws that reach the first, observed one."""
    return float(np.mean(statistics >= statistics[0] * (1 - 1e-9) - 1e-18))


def _residual_sums(outputs: Outputs, strata: Ints, groups: Ints, count: int = 0) -> Floats:
    """Each group's sum of outputs, after centring them within strata."""
    weights = 1 / np.bincount(strata)[strata]
    expected = crosstab(groups, strata, weights, count) @ outputs.summed(strata)
    return _dense(outputs.summed(groups, count)) - _dense(expected)


def _steady(value: float) -> float:
    """A figure without the last digits, which differ between builds of the linear algebra."""
    return float(f"{value:.10g}")


def _row_shares(counts: Table) -> Table:
    return counts * ratio(1, counts.sum(axis=1), 0)[:, None]


def _dense(table: Table) -> Floats:
    return table if isinstance(table, np.ndarray) else table.toarray()


def _pseudo_inverse(symmetric: Floats, magnitude: float) -> tuple[Floats, int]:
    """The inverse and rank, taking as zero what is tiny beside the terms that were subtracted."""
    values, vectors = np.linalg.eigh(symmetric)
    kept = values > 1e-11 * magnitude
    return (vectors[:, kept] / values[kept]) @ vectors[:, kept].T, int(kept.sum())
